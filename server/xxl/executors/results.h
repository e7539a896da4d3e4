// Callbacks. The first result of a run stands, a repeat changes nothing, and one contradiction is put on record.
#pragma once

#include <vector>

#include "server/xxl/executors/registry.h"

namespace retick::xxl {

// Takes a large batch in slices, with a commit between each two.
void take_callbacks(Fleet& fleet, Registry& registry, Sender sender, std::vector<Callback> callbacks,
                    Gateway::Done done);

}  // namespace retick::xxl
