#include "server/commands/values.h"

#include <algorithm>
#include <array>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"
#include "server/commands/limits.h"

namespace retick {
namespace {

bool has_outer_blank(std::string_view text) {
  constexpr std::array<std::string_view, 3> kBlanks{" ", "\u00a0", "\u3000"};
  return std::ranges::any_of(kBlanks, [&](auto blank) { return text.starts_with(blank) || text.ends_with(blank); });
}

Admitted<> check_years(std::string_view field, std::string_view text, Millis since_epoch) {
  if (since_epoch >= Millis{0} && since_epoch < kDaysEnd) return {};
  return invalid(field, "{} is outside the years 1970 to 2199", quote(text));
}

}  // namespace

Admitted<> check_name(std::string_view field, std::string_view name) {
  if (name.empty()) return invalid(field, "must not be empty");
  RETICK_TRY(check_size(field, name, kNameSizeMax));
  if (!is_utf8(name)) return invalid(field, "must be UTF-8");
  if (printable(name) != name) return invalid(field, "{} must not hold control characters", quote(name));
  if (has_outer_blank(name)) return invalid(field, "{} must not begin or end with a blank", quote(name));
  return {};
}

Admitted<> check_size(std::string_view field, std::string_view text, std::size_t size_max) {
  if (text.size() <= size_max) return {};
  return invalid(field, "has {} bytes, and the limit is {}", text.size(), size_max);
}

Admitted<> check_argument(std::string_view field, std::string_view text) {
  if (text.contains('\0')) return invalid(field, "must not hold a NUL character, which no program can be given");
  return check_size(field, text, kArgumentSizeMax);
}

Admitted<> check_range(std::string_view field, std::int64_t number, std::int64_t min, std::int64_t max) {
  if (number >= min && number <= max) return {};
  return invalid(field, "must be from {} to {}", min, max);
}

Admitted<Millis> read_duration(std::string_view field, std::string_view text, Millis min) {
  RETICK_LET(duration, as_field(field, parse_duration(text)));
  if (duration < min) return invalid(field, "must be at least {}", format_duration(min));
  if (duration > kJobDurationMax)
    return invalid(field, "must be at most ten years ({})", format_duration(kJobDurationMax));
  return duration;
}

Admitted<Instant> read_instant(std::string_view field, std::string_view text, std::string_view zone, Instant now) {
  const Result<Instant> time = parse_instant(text, zone, now);
  if (!time) {
    if (parse_instant(text, "UTC", now)) RETICK_TRY(as_field("zone", load_host_zone(zone)));
    return as_field(field, time);
  }
  RETICK_TRY(check_years(field, text, time->time_since_epoch()));
  return *time;
}

Admitted<std::int32_t> read_date(std::string_view field, std::string_view text) {
  RETICK_LET(day, as_field(field, parse_date(text)));
  RETICK_TRY(check_years(field, text, std::chrono::days{day}));
  return day;
}

}  // namespace retick
