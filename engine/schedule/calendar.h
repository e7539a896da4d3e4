#pragma once

#include <cstdint>
#include <vector>

namespace retick {

// Days are counted from 1970-01-01 and judged in each job's own zone. Both lists are sorted and share no day.
struct Calendar {
  std::vector<std::int32_t> excluded;  // No slot falls on these.
  std::vector<std::int32_t> extra;     // Working days: a cron that covers Monday to Friday fires on these too.
};

}  // namespace retick
