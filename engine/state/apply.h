#pragma once

#include "engine/state/state.h"
#include "schemas/event.h"

namespace retick {

// Makes the change that the event records, and holds no policy: recovery calls this alone, and so never decides again.
// Throws BrokenInvariant if the event cannot follow from the state.
void apply(State& state, const Event& event);

}  // namespace retick
