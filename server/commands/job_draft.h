// Turns settings into a job that is sound in itself. It reads no state, so any thread may do it.
#pragma once

#include <vector>

#include "schemas/text.h"
#include "server/commands/job_keys.h"

namespace retick {

using JobSettings = std::vector<JobSetting>;

// Sets the keys and checks that the result makes sense. A key that no longer has a use is reset, unless these
// settings change it, which is refused.
Admitted<> apply_settings(JobDraft& draft, JobSettings settings, Instant now);

// For an action whose script or command has changed.
void stamp_script(ActionT& action, Instant now);

struct NewJob {
  JobDraft draft;
  Text action;  // draft.action, sealed.
  JobId id{};   // One that no job has had; none takes the next.

  // From work_ahead(), after which the draft must not change.
  Instant ready_until{};  // Until then its schedule is known to fire.
  Bytes spec;             // draft.spec, packed; empty if it needs the ids of parents.
};

Admitted<NewJob> prepare_job(JobSettings settings, Instant now);

}  // namespace retick
