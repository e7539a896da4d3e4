// Checks drafts against the state, and submits those that have passed.
#pragma once

#include <span>

#include "server/commands/admission.h"
#include "server/commands/job_draft.h"

namespace retick {

// Does for new jobs what JobSaver would otherwise do on the loop. Any thread may call it, with a copy of the state's
// group names; JobSaver does the work again for a job if that has gone stale.
void work_ahead(std::span<NewJob> jobs, const ByName<GroupId>& groups, Instant now);

// Serves one request, and holds the zones that its jobs bring to the journal until the first job is saved.
class JobSaver {
 public:
  explicit JobSaver(Admission& admission) : admission_(admission) {}

  // Checks all but the draft's parents, and fills in its group and anchor. `before` is null for a new job.
  Admitted<> check(JobDraft& draft, const JobSpecT* before);
  Admitted<> check(NewJob& job);

  // The draft has passed check(), and its parents exist.
  void save(JobId id, JobDraft& draft, const Text& action, bool new_script);
  void save(NewJob& job);

 private:
  struct Tables {
    const Zone* zone = nullptr;
    const Calendar* calendar = nullptr;
  };

  Admitted<Tables> check_place(JobDraft& draft, const JobSpecT* before);
  Admitted<> check_timing(JobDraft& draft, const JobSpecT* before, Tables tables) const;
  Admitted<const Zone*> zone_named(const std::string& name);
  Bytes pack_spec(JobDraft& draft) const;
  void submit(JobId id, const Bytes& spec, bool paused, const Text& action, bool new_script);

  Admission& admission_;
  ByName<Zone> new_zones_;
};

}  // namespace retick
