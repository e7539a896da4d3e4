#pragma once

#include "history/recovery.h"
#include "history/replay/replay.h"

namespace retick {

// Up to and including the place, and up to just before it.
Until through(const std::optional<Place>& place);
Until before(const Place& place);

bool is_before_start(const Until& until, const JournalStart& start);

// The latest sound snapshot up to `until`, or else the journal's base, with no event applied to it.
Result<Recovered> nearest_start(const Journal& journal, const Until& until);

// A State cannot be copied, and an Engine never gives its own up.
State copy_of(const State& state);

}  // namespace retick
