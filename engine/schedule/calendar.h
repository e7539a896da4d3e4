#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace retick {

// Days are counted from 1970-01-01 and judged in each job's own zone. Both lists are sorted and share no day.
struct Calendar {
  std::vector<std::int32_t> excluded;  // No slot falls on these.
  std::vector<std::int32_t> extra;     // Working days: a cron that covers Monday to Friday fires on these too.
};

// The part of a calendar's list that lies in [first, last].
inline std::span<const std::int32_t> days_within(std::span<const std::int32_t> days, std::int64_t first,
                                                 std::int64_t last) {
  const auto begin = std::lower_bound(days.begin(), days.end(), first);
  return {begin, std::upper_bound(begin, days.end(), last)};
}

}  // namespace retick
