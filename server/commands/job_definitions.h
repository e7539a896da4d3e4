// Commands that create and change jobs. One that would change nothing succeeds and journals nothing.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/commands/admission.h"
#include "server/commands/job_draft.h"

namespace retick {

// How new jobs stand to each other, by their places among them.
struct Kinship {
  std::vector<std::size_t> parents_first;
  std::vector<std::pair<std::size_t, std::string>> other_parents;  // Those that are not among the new jobs.
};

// Refuses two jobs of one name, and cycles. It reads no state, so any thread may do it.
Admitted<Kinship> kinship_of(std::span<const NewJob> jobs);

// Creates all the jobs or none. They may run after each other in any order. Returns their ids, in the order given.
// A refusal has the index of the job.
Admitted<std::vector<JobId>> create_jobs(Admission& admission, std::span<NewJob> jobs);
Admitted<std::vector<JobId>> create_jobs(Admission& admission, std::span<NewJob> jobs, const Kinship& kinship);

// Keys that are not among the settings keep their values.
Admitted<> edit_job(Admission& admission, const Job& job, JobSettings settings);

// The two ends of edit_job(), for a caller that has more to change between them than settings can say.
JobDraft draft_of(const State& state, const Job& job);
Admitted<> save_edit(Admission& admission, const Job& job, JobDraft& draft);
// Whether save_edit() would refuse, for a caller that changes several jobs or none.
Admitted<> check_edit(Admission& admission, const Job& job, JobDraft& draft);

// Saves an earlier script and its language as a new version.
Admitted<> roll_back_script(Admission& admission, const Job& job, std::int64_t version);

}  // namespace retick
