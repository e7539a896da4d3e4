#pragma once

#include <boost/json/storage_ptr.hpp>

#include <string>

#include "history/catalog.h"
#include "history/json_fwd.h"
#include "history/runs/story.h"

namespace retick::history {

JsonObject run_json(const TriggerStory& trigger, const RunStory& run, Catalog& catalog,
                    const boost::json::storage_ptr& memory = {});

// Where to look for the definition that the run was sent with, or would have been.
Seq definition_seq(const RunStory& run);
// Its fields "param" and "message".
std::string param_of(const TriggerStory& trigger, const RunStory& run, Catalog& catalog);
std::string message_of(const RunStory& run);

// Why the run waits or ended as it did, to follow "because". Empty if it has no reason.
std::string explain_reason(Reason reason, RunId blocker);

}  // namespace retick::history
