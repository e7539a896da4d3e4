// Commands on a job that exists, and on its runs. One that would change nothing succeeds and journals nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/commands/admission.h"

namespace retick {

void pause_job(Admission& admission, const Job& job, bool paused);
Admitted<> remove_job(Admission& admission, const Job& job);

struct ManualRun {
  std::optional<std::string> param;
  std::optional<std::string> executor;
};

// Returns the id of the trigger.
Admitted<RunId> run_job(Admission& admission, const Job& job, const ManualRun& run);

// Both ends are included, and are read in the job's zone. Returns how many slots will run.
Admitted<std::uint64_t> backfill_job(Admission& admission, const Job& job, std::string_view from, std::string_view to);

// `id` is that of an open run or trigger. Returns the name of its job.
Admitted<std::string> kill_run(Admission& admission, RunId id);

}  // namespace retick
