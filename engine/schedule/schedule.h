#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "engine/schedule/calendar.h"
#include "engine/schedule/cron.h"
#include "engine/schedule/zone.h"
#include "schemas/job_generated.h"

namespace retick {

inline constexpr Millis kPeriodMin{10};  // Of `every`.

// A job's slots. It is a view, cheap to make for each question, and owns nothing that it points to.
// The cost of every answer grows with the days that it spans, never with the slots.
// Any Instant is a safe argument; slots lie only in the years that RFC 3339 can write, 0 to 9999.
struct Schedule {
  ScheduleKind kind = ScheduleKind::none;
  const Cron* cron = nullptr;
  Millis period{0};
  Instant anchor{};
  Instant start{};
  Instant end = kNever;
  const Zone* zone = nullptr;  // Needed with a cron or a calendar.
  const Calendar* calendar = nullptr;

  // The first slot strictly after `time`, or kNever. For `delay`, `time` is the end of the previous run: the slot
  // is a period later, or `start` if `time` is before it, moved to the beginning of the next day not excluded.
  Instant next(Instant time) const;

  // The last slot at or before `time`. A `delay` schedule has no fixed slots, here and in count().
  std::optional<Instant> latest(Instant time) const;

  // How many slots lie in [first, last].
  std::uint64_t count(Instant first, Instant last) const;
};

}  // namespace retick
