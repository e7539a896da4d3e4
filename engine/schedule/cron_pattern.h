// The clock readings that a cron expression matches, as bit sets. Nothing here knows of time zones.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "engine/schedule/calendar.h"

namespace retick {

struct CronTimes {
  std::uint64_t seconds = 0;
  std::uint64_t minutes = 0;
  std::uint32_t hours = 0;

  bool covers_every_hour() const;
  // The first match at or after a second of the day, or kSecondsPerDay.
  std::int64_t first(std::int64_t second) const;
  // How many matches precede a second of the day, which may be kSecondsPerDay.
  std::int64_t count_before(std::int64_t second) const;
};

// Days are counted from 1970-01-01. A calendar may be null.
struct CronDays {
  static constexpr int kFirstYear = 1970;
  static constexpr int kLastYear = 2199;
  static constexpr std::uint8_t kLastWeek = 6;

  std::bitset<kLastYear - kFirstYear + 1> years;
  std::uint32_t dates = 0;                  // Bit 0 is the 1st.
  std::uint32_t dates_from_end = 0;         // Bit n is L-n.
  std::uint32_t weekday_near = 0;           // Bit 0 is 1W.
  std::uint32_t weekday_near_from_end = 0;  // Bit n is L-nW.
  std::uint16_t months = 0;                 // Bit 0 is January.
  std::uint8_t weekdays = 0;                // Bit 0 is Sunday.
  std::uint8_t week = 0;                    // The n of #n, kLastWeek for L, or 0 for every week.
  bool either_field = false;                // Whether a day needs only one of the two day fields, as in Unix cron.

  std::optional<std::int64_t> first(std::int64_t first_day, std::int64_t last_day, const Calendar* calendar) const;
  std::int64_t count(std::int64_t first_day, std::int64_t last_day, const Calendar* calendar) const;
};

}  // namespace retick
