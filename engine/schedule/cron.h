#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "engine/schedule/calendar.h"
#include "engine/schedule/cron_pattern.h"
#include "engine/schedule/zone.h"

namespace retick {

// A parsed Quartz (6 or 7 fields) or Unix (5 fields, or a macro) expression.
//
// At a clock change, one that covers all 24 hours fires whenever the clock shows a match. Any other fires once for each
// matching local time: a repeated time at its first occurrence, and all skipped ones together as the gap ends.
class Cron {
 public:
  static constexpr std::size_t kSizeMax = 1024;

  static Result<Cron> parse(std::string_view expression);

  // The first firing, and the number of firings, in [first_s, last_s]: seconds since the epoch. `calendar` may be null.
  std::optional<std::int64_t> first(std::int64_t first_s, std::int64_t last_s, const Zone& zone,
                                    const Calendar* calendar) const;
  std::int64_t count(std::int64_t first_s, std::int64_t last_s, const Zone& zone, const Calendar* calendar) const;

 private:
  CronTimes times_;
  CronDays days_;
};

}  // namespace retick
