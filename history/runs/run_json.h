#pragma once

#include <string>

#include "history/catalog.h"
#include "history/json_fwd.h"
#include "history/runs/story.h"

namespace retick::history {

JsonObject run_json(const TriggerStory& trigger, const RunStory& run, Catalog& catalog);

// Why the run waits or ended as it did, to follow "because". Empty if it has no reason.
std::string explain_reason(Reason reason, RunId blocker);

}  // namespace retick::history
