// What lay behind a slot that did not run, or behind there being no slot.
#pragma once

#include "history/why/fate.h"

namespace retick::history {

// Finds the outage, the command or the executors' departures that the fate's obstacle points to.
void add_causes(const Inquiry& inquiry, Fate& fate);

// Why the job had no slot in the range.
Fate explain_absence(const Inquiry& inquiry, const Setting& setting, SlotRange range);

}  // namespace retick::history
