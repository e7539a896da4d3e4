// Times and durations as people type and read them. An error says what would be right; the caller names the field.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace retick {

// About a century, so that adding a duration to a time cannot overflow.
inline constexpr Millis kDurationMax = std::chrono::days{36'500};

// "250ms", "90s", "1h30m", "2d", "1.5h", "2 hours 5 min"; also "0".
Result<Millis> parse_duration(std::string_view text);
std::string format_duration(Millis duration);

// RFC 3339; or "2027-01-05 02:00[:00[.250]]", "2027-01-05" and "02:00[:00]" (the latest such time up to `now`),
// read in `zone`; or "now", "2h ago", "in 10m".
Result<Instant> parse_instant(std::string_view text, std::string_view zone, Instant now);

// RFC 3339 in UTC, with milliseconds only where there are any.
std::string format_instant(Instant time);
// The same, in a zone with that offset: "2027-03-01T00:00:00+08:00".
std::string format_instant(Instant time, std::chrono::seconds utc_offset);

// Days since 1970-01-01, written "2027-01-05".
Result<std::int32_t> parse_date(std::string_view text);
std::string format_date(std::int32_t day);

}  // namespace retick
