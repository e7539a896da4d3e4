#include "base/time_text.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/host_zones.h"
#include "base/utf8.h"

namespace retick {
namespace {

using namespace std::chrono_literals;
using SystemTime = cctz::time_point<Millis>;

constexpr std::size_t kTextSizeMax = 64;
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kDigits = "0123456789";
constexpr cctz::civil_second kEpoch(1970);

struct Unit {
  Millis length;
  std::array<std::string_view, 5> names;  // The first is the one that we write.
};

constexpr std::array<Unit, 5> kUnits{{
    {24h, {"d", "day", "days"}},
    {1h, {"h", "hr", "hrs", "hour", "hours"}},
    {1min, {"m", "min", "mins", "minute", "minutes"}},
    {1s, {"s", "sec", "secs", "second", "seconds"}},
    {1ms, {"ms", "millisecond", "milliseconds"}},
}};

std::string shown(std::string_view text) { return printable(cut_utf8(text, kTextSizeMax)); }

// Removes the leading characters that are among `characters`, and returns them.
std::string_view take(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view trim(std::string_view text) {
  take(text, kBlanks);
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes one number and its unit from `text`. An error completes a sentence about the whole duration.
Result<Millis> take_term(std::string_view& text) {
  std::string digits(take(text, kDigits));
  const std::size_t whole_digits = digits.size();
  if (text.starts_with('.')) text.remove_prefix(1);
  digits += take(text, kDigits);
  take(text, kBlanks);
  const std::string_view name = take(text, "abcdefghijklmnopqrstuvwxyz");
  const bool at_end = text.empty();
  take(text, kBlanks);

  if (!digits.empty() && name.empty() && at_end) return fail("lacks a unit; add ms, s, m, h or d, as in 90s or 1h30m");
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& u) { return std::ranges::count(u.names, name) > 0; });
  if (digits.empty() || name.empty() || unit == kUnits.end()) {
    return fail("is not a duration; write numbers with the units ms, s, m, h or d, as in 250ms, 90s or 1h30m");
  }

  std::uint64_t number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc{}) {
    return fail("has too many digits; a duration is at most {}, in whole milliseconds", format_duration(kDurationMax));
  }
  __int128 total = __int128{number} * unit->length.count();
  for (std::size_t decimals = digits.size() - whole_digits; decimals > 0; --decimals, total /= 10) {
    if (total % 10 != 0) return fail("is not a whole number of milliseconds; round it");
  }
  return Millis{static_cast<std::int64_t>(std::min<__int128>(total, kDurationMax.count() + 1))};
}

// cctz stops reading at a NUL, and takes years of any size.
std::optional<SystemTime> parse_in_utc(const std::string& text, std::initializer_list<const char*> formats) {
  if (text.size() > kTextSizeMax || text.contains('\0')) return std::nullopt;
  for (const char* format : formats) {
    const bool has_year = std::string_view(format).starts_with("%Y");
    if (has_year && (text.find_first_not_of(kDigits) != 4 || text < "1970")) continue;
    if (SystemTime time; cctz::parse(format, text, cctz::utc_time_zone(), &time)) return time;
  }
  return std::nullopt;
}

// A clock reading and what it means in a zone.
struct Reading {
  cctz::time_zone zone;
  Millis local;  // As if the zone were UTC.

  cctz::time_zone::civil_lookup look_up() const {
    return zone.lookup(kEpoch + std::chrono::floor<cctz::seconds>(local).count());
  }

  Instant at(cctz::time_point<cctz::seconds> second) const {
    return Instant{second.time_since_epoch() + (local - std::chrono::floor<cctz::seconds>(local))};
  }

  std::string written(cctz::time_point<cctz::seconds> second) const {
    return format_instant(at(second), cctz::seconds{zone.lookup(second).offset});
  }
};

Result<Instant> resolve(const Reading& reading, std::string_view text) {
  const auto found = reading.look_up();
  if (found.kind == cctz::time_zone::civil_lookup::REPEATED) {
    return fail("\"{}\" happens twice in {}, where the clocks go back; write {} for the first or {} for the second",
                shown(text), reading.zone.name(), reading.written(found.pre), reading.written(found.post));
  }
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return fail("\"{}\" is skipped in {}, where the clocks go forward; write {} for the end of the gap", shown(text),
                reading.zone.name(), reading.written(found.trans));
  }
  return reading.at(found.pre);
}

void move_to_latest_day(Reading& time_of_day, Instant now) {
  const Instant local_now = now + host_zone_offset(time_of_day.zone.name(), now);
  time_of_day.local += std::chrono::floor<std::chrono::days>(local_now.time_since_epoch());
  const auto today = time_of_day.look_up();
  if (time_of_day.at(std::min(today.pre, today.trans)) > now) time_of_day.local -= 24h;
}

Result<Instant> parse_absolute(std::string_view text, std::string_view zone, Instant now) {
  std::string spaced(text.substr(0, kTextSizeMax + 1));
  std::ranges::replace_if(spaced, [](char letter) { return letter == 'T' || letter == 't'; }, ' ');
  std::ranges::replace(spaced, 'z', 'Z');
  if (const auto time = parse_in_utc(spaced, {"%Y-%m-%d %H:%M:%E*S %Ez", "%Y-%m-%d %H:%M %Ez"})) {
    return Instant{time->time_since_epoch()};
  }

  const auto dated = parse_in_utc(spaced, {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"});
  const auto local = dated ? dated : parse_in_utc(spaced, {"%H:%M:%E*S", "%H:%M"});
  if (!local) {
    return fail(
        "\"{}\" is not a valid time from 1970 on; write it like 2027-01-05T02:00:00Z, \"2027-01-05 02:00\", 02:00, "
        "now, \"2h ago\" or \"in 10m\"",
        shown(text));
  }
  RETICK_TRY(load_host_zone(zone));
  Reading reading{.local = local->time_since_epoch()};
  RETICK_CHECK(cctz::load_time_zone(std::string(zone), &reading.zone));
  if (!dated) move_to_latest_day(reading, now);
  return resolve(reading, text);
}

Result<Instant> shift(Instant now, int direction, std::string_view duration) {
  const Result<Millis> distance = parse_duration(duration);
  RETICK_TRY(distance);
  return now + direction * *distance;
}

// Lists write millions of times, and a format string takes several times as long.
void append_field(std::string& text, char before, std::int64_t number, int width = 2) {
  text += before;
  if (width == 3) text += kDigits[number / 100];
  text += kDigits[number / 10 % 10];
  text += kDigits[number % 10];
}

std::string format_day(const cctz::civil_second& day) {
  std::string text = fmt::format("{:04}", day.year());
  append_field(text, '-', day.month());
  append_field(text, '-', day.day());
  return text;
}

}  // namespace

Result<Millis> parse_duration(std::string_view text) {
  std::string_view rest = trim(text);
  if (rest == "0") return 0ms;
  if (rest.size() > kTextSizeMax) return fail("a duration has at most {} characters, as in 1h30m", kTextSizeMax);
  Millis total{0};
  do {
    const Result<Millis> term = take_term(rest);
    if (!term) return fail("\"{}\" {}", shown(trim(text)), term.error().message);
    total += *term;
  } while (!rest.empty());
  if (total > kDurationMax) {
    return fail("\"{}\" is too long; a duration is at most {}", shown(trim(text)), format_duration(kDurationMax));
  }
  return total;
}

std::string format_duration(Millis duration) {
  if (duration == 0ms) return "0s";
  std::string text = duration < 0ms ? "-" : "";
  for (const Unit& unit : kUnits) {
    if (const auto whole = duration / unit.length; whole != 0)
      text += fmt::format("{}{}", std::abs(whole), unit.names[0]);
    duration %= unit.length;
  }
  return text;
}

Result<Instant> parse_instant(std::string_view text, std::string_view zone, Instant now) {
  constexpr std::string_view kAhead = "in ";
  constexpr std::string_view kBack = " ago";
  text = trim(text);
  if (text == "now") return now;
  if (text.starts_with(kAhead)) return shift(now, 1, text.substr(kAhead.size()));
  if (text.ends_with(kBack)) return shift(now, -1, text.substr(0, text.size() - kBack.size()));
  return parse_absolute(text, zone, now);
}

std::string format_instant(Instant time) { return format_instant(time, 0s); }

std::string format_instant(Instant time, std::chrono::seconds utc_offset) {
  if (utc_offset % 1min != 0s) utc_offset = 0s;  // RFC 3339 cannot write such an offset.
  const std::int64_t millisecond = (to_ms(time) % 1000 + 1000) % 1000;
  const std::int64_t second = to_ms(time) / 1000 - (to_ms(time) % 1000 < 0 ? 1 : 0);
  const cctz::civil_second local = kEpoch + (second + utc_offset.count());

  std::string text = format_day(local);
  append_field(text, 'T', local.hour());
  append_field(text, ':', local.minute());
  append_field(text, ':', local.second());
  if (millisecond != 0) append_field(text, '.', millisecond, 3);
  if (utc_offset == 0s) {
    text += 'Z';
  } else {
    const std::int64_t minutes = std::abs(utc_offset / 1min);
    append_field(text, utc_offset < 0s ? '-' : '+', minutes / 60);
    append_field(text, ':', minutes % 60);
  }
  return text;
}

Result<std::int32_t> parse_date(std::string_view text) {
  const auto midnight = parse_in_utc(std::string(trim(text).substr(0, kTextSizeMax + 1)), {"%Y-%m-%d"});
  if (!midnight) return fail("\"{}\" is not a valid date from 1970 on; write it like 2027-01-05", shown(text));
  return static_cast<std::int32_t>(midnight->time_since_epoch() / 24h);
}

std::string format_date(std::int32_t day) { return format_day(cctz::civil_day(kEpoch) + day); }

}  // namespace retick
