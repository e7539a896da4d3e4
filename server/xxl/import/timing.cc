#include "server/xxl/import/timing.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/time_text.h"
#include "engine/schedule/cron_field.h"

namespace retick::xxl_import {
namespace {

using std::chrono::seconds;

// Dates return to the same weekdays after 28 years.
constexpr seconds kHorizon = std::chrono::years{28};

std::string clock_reading(std::int64_t at_s, std::int32_t offset_s) {
  return format_instant(Instant{seconds{at_s}}, seconds{offset_s});
}

// The first instant in [first_s, last_s] at which a clock with that offset matches.
std::optional<std::int64_t> first_match(const Cron& cron, std::int32_t offset_s, std::int64_t first_s,
                                        std::int64_t last_s) {
  return cron.first(first_s, last_s, Zone({{0, offset_s}}), nullptr);
}

// XXL-JOB drops a time that the clocks skip, and fires one that they repeat at its second pass only.
std::optional<std::string> difference_at(const ZonedCron& job, const Zone::Stretch& stretch) {
  const std::int64_t change_s = stretch.first_s;
  const std::int64_t jump_s = stretch.offset_s - stretch.offset_before_s;
  if (jump_s > 0) {
    if (!job.cron.first(change_s, change_s, job.zone, nullptr)) return std::nullopt;
    if (first_match(job.cron, stretch.offset_s, change_s, change_s)) return std::nullopt;
    return fmt::format(
        "when the clocks skip its time, XXL-JOB does not fire it, and retick fires it as the gap ends; "
        "first at {}",
        clock_reading(change_s, stretch.offset_s));
  }
  const auto first_pass = job.cron.first(change_s + jump_s, change_s - 1, job.zone, nullptr);
  if (!first_pass) return std::nullopt;
  const bool twice = job.cron.first(change_s, change_s - jump_s - 1, job.zone, nullptr).has_value();
  return fmt::format(
      "when the clocks repeat its time, XXL-JOB fires it at the second pass, and retick at {}; "
      "first at {}",
      twice ? "both" : "the first", clock_reading(*first_pass, stretch.offset_before_s));
}

void compare_clock_changes(const ZonedCron& job, Instant now, Reporter& report) {
  const std::int64_t now_s = std::chrono::floor<seconds>(now).time_since_epoch().count();
  for (const OffsetChange& change : job.zone.changes()) {
    if (change.at_s <= now_s) continue;
    if (change.at_s > now_s + kHorizon.count()) return;
    if (auto difference = difference_at(job, job.zone.stretch_at(change.at_s))) {
      return report.add(Level::warning, "daylight_saving", std::move(*difference));
    }
  }
}

void compare_day_field(std::string_view expression, Reporter& report) {
  std::string day(split_cron(expression, " \t\r\n").at(3));
  for (char& letter : day) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (day.contains(',') && day.find_first_of("LW") != std::string::npos) {
    report.add(Level::warning, "cron_differs",
               "its day of the month is a list with L or W: retick fires on each day of it, and XXL-JOB, by version, "
               "on each, on the first only, or not at all");
  } else if (day == "29W" || day == "30W" || day == "31W") {
    report.add(Level::warning, "cron_differs",
               fmt::format("retick skips a month that is too short for {}; XXL-JOB may fire on its last day, if that "
                           "is a Friday",
                           day));
  }
}

}  // namespace

void compare_firing_times(const ZonedCron& job, Instant now, Reporter& report) {
  compare_clock_changes(job, now, report);
  compare_day_field(job.expression, report);
}

bool matches_clock(const ZonedCron& job, Instant time) {
  const std::int64_t at_s = std::chrono::floor<seconds>(time).time_since_epoch().count();
  return first_match(job.cron, job.zone.stretch_at(at_s).offset_s, at_s, at_s).has_value();
}

}  // namespace retick::xxl_import
