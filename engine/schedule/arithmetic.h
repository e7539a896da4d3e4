// Whole-number helpers of the schedule code. Times before 1970 are negative, so division rounds down.
#pragma once

#include <cstdint>

namespace retick {

inline constexpr std::int64_t kSecondsPerDay = 86'400;

constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) { return -floor_div(-value, divisor); }

constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

constexpr std::uint64_t bit(std::int64_t position) { return std::uint64_t{1} << position; }
constexpr std::uint64_t bits_below(std::int64_t position) { return bit(position) - 1; }
constexpr bool has_bit(std::uint64_t bits, std::int64_t position) { return (bits & bit(position)) != 0; }

}  // namespace retick
