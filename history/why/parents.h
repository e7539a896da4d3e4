#pragma once

#include "history/why/fate.h"

namespace retick::history {

// For a job that runs after others: what came of its parents that ended in the range or were due in it, or else of the
// last one to end before it, if that one did not set it off. None if its parents have nothing to say.
std::optional<Fate> find_fate_after_parents(Inquiry& inquiry, const Setting& setting, SlotRange range);

// Of the job that the ParentEnded was told to.
Fate fate_from(const Inquiry& inquiry, const Kept& kept, Instant asked);

}  // namespace retick::history
