#include "engine/schedule/cron_pattern.h"

#include <bit>
#include <chrono>

#include "engine/schedule/arithmetic.h"

namespace retick {
namespace {

constexpr int kSunday = 0;
constexpr int kSaturday = 6;
constexpr std::uint64_t kMondayToFriday = 0b0111110;
constexpr std::int64_t kLastDay =
    std::chrono::sys_days{std::chrono::year{CronDays::kLastYear} / 12 / 31}.time_since_epoch().count();

// The first set bit at or above `position`, or 64.
std::int64_t first_bit(std::uint64_t bits, std::int64_t position) {
  return std::countr_zero(bits & ~bits_below(position));
}

// Sets of its days are bits, with bit 0 for the 1st.
struct Month {
  int year;
  int index;  // January is 0.
  std::int64_t first_day;
  int length;

  static Month of(std::int64_t day) {
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day}}};
    return {.year = int{date.year()},
            .index = static_cast<int>(unsigned{date.month()}) - 1,
            .first_day = day - unsigned{date.day()} + 1,
            .length = static_cast<int>(unsigned{(date.year() / date.month() / std::chrono::last).day()})};
  }

  int weekday(int date) const { return static_cast<int>((first_day + date + 4) % 7); }  // Day 0 was a Thursday.

  std::uint64_t listed(std::span<const std::int32_t> days) const {
    std::uint64_t bits = 0;
    for (const std::int32_t day : days_within(days, first_day, first_day + length - 1)) bits |= bit(day - first_day);
    return bits;
  }

  std::uint64_t counted_from_end(std::uint64_t offsets) const {
    std::uint64_t bits = 0;
    for (offsets &= bits_below(length); offsets != 0; offsets &= offsets - 1)
      bits |= bit(length - 1 - std::countr_zero(offsets));
    return bits;
  }

  // Moves each date that is on a weekend to the nearest weekday of the same month.
  std::uint64_t nearest_weekdays(std::uint64_t dates) const {
    std::uint64_t bits = 0;
    for (dates &= bits_below(length); dates != 0; dates &= dates - 1) {
      const int date = std::countr_zero(dates);
      int move = 0;
      if (weekday(date) == kSaturday) move = date == 0 ? 2 : -1;
      if (weekday(date) == kSunday) move = date == length - 1 ? -2 : 1;
      bits |= bit(date + move);
    }
    return bits;
  }
};

std::uint64_t match_date_field(const CronDays& days, const Month& month) {
  return days.dates | month.counted_from_end(days.dates_from_end) |
         month.nearest_weekdays(days.weekday_near | month.counted_from_end(days.weekday_near_from_end));
}

std::uint64_t match_weekday_field(const CronDays& days, const Month& month, const Calendar* calendar) {
  constexpr std::uint64_t kSixWeeks = bit(0) | bit(7) | bit(14) | bit(21) | bit(28) | bit(35);
  const std::uint64_t bits = days.weekdays * kSixWeeks >> month.weekday(0);
  if (days.week != 0) {
    return bits & bits_below(7) << (days.week == CronDays::kLastWeek ? month.length - 7 : (days.week - 1) * 7);
  }
  const bool takes_extra_days = calendar != nullptr && (days.weekdays & kMondayToFriday) == kMondayToFriday;
  return takes_extra_days ? bits | month.listed(calendar->extra) : bits;
}

std::uint64_t match(const CronDays& days, const Month& month, const Calendar* calendar) {
  if (!has_bit(days.months, month.index)) return 0;
  const std::uint64_t by_date = match_date_field(days, month);
  const std::uint64_t by_weekday = match_weekday_field(days, month, calendar);
  const std::uint64_t bits = days.either_field ? by_date | by_weekday : by_date & by_weekday;
  return calendar != nullptr ? bits & ~month.listed(calendar->excluded) : bits;
}

// Calls `visit(day, bits)` for each month's matches in [day, last_day], with bit 0 for `day`, while it returns true.
template <typename Visit>
void for_each_month(const CronDays& days, std::int64_t day, std::int64_t last_day, const Calendar* calendar,
                    Visit visit) {
  last_day = std::min(last_day, kLastDay);
  for (day = std::max<std::int64_t>(day, 0); day <= last_day;) {
    const Month month = Month::of(day);
    if (!days.years[month.year - CronDays::kFirstYear]) {
      day = std::chrono::sys_days{std::chrono::year{month.year + 1} / 1 / 1}.time_since_epoch().count();
      continue;
    }
    const std::int64_t end = std::min(month.first_day + month.length, last_day + 1);
    if (!visit(day, match(days, month, calendar) >> (day - month.first_day) & bits_below(end - day))) return;
    day = end;
  }
}

}  // namespace

bool CronTimes::covers_every_hour() const { return hours == bits_below(24); }

std::int64_t CronTimes::first(std::int64_t second) const {
  const std::int64_t hour = second / 3600;
  const std::int64_t minute = second / 60 % 60;
  if (has_bit(hours, hour)) {
    if (const auto later = first_bit(seconds, second % 60); later < 60 && has_bit(minutes, minute)) {
      return hour * 3600 + minute * 60 + later;
    }
    if (const auto later = first_bit(minutes, minute + 1); later < 60)
      return hour * 3600 + later * 60 + first_bit(seconds, 0);
  }
  const std::int64_t later = first_bit(hours, hour + 1);
  return later < 24 ? later * 3600 + first_bit(minutes, 0) * 60 + first_bit(seconds, 0) : kSecondsPerDay;
}

std::int64_t CronTimes::count_before(std::int64_t second) const {
  const std::int64_t hour = second / 3600;
  const std::int64_t minute = second / 60 % 60;
  std::int64_t whole_minutes = std::popcount(hours & bits_below(hour)) * std::popcount(minutes);
  if (has_bit(hours, hour)) whole_minutes += std::popcount(minutes & bits_below(minute));
  const bool in_matching_minute = has_bit(hours, hour) && has_bit(minutes, minute);
  return whole_minutes * std::popcount(seconds) +
         (in_matching_minute ? std::popcount(seconds & bits_below(second % 60)) : 0);
}

std::optional<std::int64_t> CronDays::first(std::int64_t first_day, std::int64_t last_day,
                                            const Calendar* calendar) const {
  std::optional<std::int64_t> found;
  for_each_month(*this, first_day, last_day, calendar, [&](std::int64_t day, std::uint64_t bits) {
    if (bits != 0) found = day + std::countr_zero(bits);
    return !found;
  });
  return found;
}

std::int64_t CronDays::count(std::int64_t first_day, std::int64_t last_day, const Calendar* calendar) const {
  std::int64_t total = 0;
  for_each_month(*this, first_day, last_day, calendar, [&](std::int64_t, std::uint64_t bits) {
    total += std::popcount(bits);
    return true;
  });
  return total;
}

}  // namespace retick
