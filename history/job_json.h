#pragma once

#include "history/json_fwd.h"
#include "history/names.h"
#include "schemas/job_generated.h"

namespace retick {

// A job's definition under its public keys, which can be posted back unchanged. Keys that do not apply are left out.
// `action` is null if it was redacted.
JsonObject job_json(const JobSpec& spec, const Action* action, bool paused, const Names& names);

}  // namespace retick
