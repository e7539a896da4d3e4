// What lay behind a slot that did not run, or behind there being no slot.
#pragma once

#include "history/why/fate.h"

namespace retick::history {

// The one that the slot fell into. The engine names the last one before its decision, which may be another: that is the
// answer only for a slot that lay in none, but was still waiting when it began.
std::optional<Outage> find_outage(Catalog& catalog, Reason named, Instant slot, Seq decided);

// The engine closes slots that lie among triggered ones when the clock steps back, and records nothing for them.
std::optional<Outage> find_step_back(Catalog& catalog, Instant slot);

// Less lateness than this needs no explaining.
inline constexpr Millis kNotableDelay{250};

// One stage on the way from a trigger's time to its executor.
struct Delay {
  enum class Stage { trigger, queue, journal };

  Stage stage;
  Instant from;
  Instant to;

  Millis length() const { return to - from; }
};

// The longest stage of the trigger's first run, if that left notably late. A catch-up or a backfill is triggered late
// by its nature, so that stage counts only for a slot in its turn.
std::optional<Delay> longest_delay(const TriggerStory& trigger);

// Finds the outage, the command or the executors' departures that the fate's obstacle points to.
void add_causes(const Inquiry& inquiry, Fate& fate);

// Why the job had no slot in the range.
Fate explain_absence(const Inquiry& inquiry, const Setting& setting, SlotRange range);

}  // namespace retick::history
