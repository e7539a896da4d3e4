// Where retick would fire a cron job at other times than XXL-JOB does. Any thread may call it.
#pragma once

#include <string_view>

#include "engine/schedule/cron.h"
#include "server/xxl/import/report.h"

namespace retick::xxl_import {

struct ZonedCron {
  std::string_view expression;
  const Cron& cron;
  const Zone& zone;
};

// Reports the first change of the clocks after `now` that matters, and day fields that the two read differently.
void compare_firing_times(const ZonedCron& job, Instant now, Reporter& report);

// Whether the old centre's stored next time is one at which the clock in this zone matches the expression.
bool matches_clock(const ZonedCron& job, Instant time);

}  // namespace retick::xxl_import
