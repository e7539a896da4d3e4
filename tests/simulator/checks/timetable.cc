#include "tests/simulator/checks/timetable.h"

#include <algorithm>

namespace retick::sim {
namespace {

constexpr std::int64_t kDay = 86'400;

// "*/STEP * HOUR * * ?" or "*/STEP * HOUR ? * MON-FRI", where the hour may be a star.
struct Pattern {
  explicit Pattern(const std::string& cron) : working_days(cron.ends_with("MON-FRI")) {
    RETICK_CHECK(std::sscanf(cron.c_str(), "*/%d * %d", &step, &hour) >= 1);
  }

  int step = 1;
  int hour = -1;
  bool working_days;
};

class Timetable {
 public:
  Timetable(const Book& book, const JobSpecT& spec)
      : zone_(book.zones.at(spec.zone)), days_(spec.calendar.empty() ? nullptr : &book.calendars.at(spec.calendar)) {}

  std::int64_t local(std::int64_t second) const { return second + change_at(second)->offset_s; }
  bool excludes(std::int64_t local_s) const { return days_ != nullptr && has_day(days_->excluded, local_s); }

  // The local time that makes the cron fire in that second, if any does.
  std::optional<std::int64_t> match(const Pattern& pattern, std::int64_t second) const {
    const auto change = change_at(second);
    const std::int64_t now = local(second);
    const std::int64_t shift = change == zone_.begin() ? 0 : change->offset_s - std::prev(change)->offset_s;
    const bool fixed_hour = pattern.hour >= 0;
    if (fixed_hour && second < change->at_s - shift) return std::nullopt;  // The second time round.
    const std::int64_t skipped = fixed_hour && second == change->at_s ? shift : 0;
    std::optional<std::int64_t> found;
    for (std::int64_t time = now - skipped; time <= now; ++time) {
      if (matches(pattern, time) && (!found || excludes(*found))) found = time;
    }
    return found;
  }

 private:
  static bool has_day(const std::vector<int>& days, std::int64_t local_s) {
    return std::ranges::count(days, local_s / kDay) > 0;
  }

  std::vector<OffsetChange>::const_iterator change_at(std::int64_t second) const {
    return std::prev(std::ranges::upper_bound(zone_, second, {}, &OffsetChange::at_s));
  }

  bool matches(const Pattern& pattern, std::int64_t local_s) const {
    const bool is_weekday = (local_s / kDay + 3) % 7 < 5;  // Day 0 was a Thursday.
    const bool is_working = is_weekday || (days_ != nullptr && has_day(days_->extra, local_s));
    return local_s % 60 % pattern.step == 0 && (pattern.hour < 0 || local_s % kDay / 3600 == pattern.hour) &&
           (is_working || !pattern.working_days);
  }

  const std::vector<OffsetChange>& zone_;
  const Book::Days* days_;
};

}  // namespace

std::vector<Candidate> candidates(const Book& book, const JobSpecT& spec, std::int64_t first_ms, std::int64_t last_ms) {
  std::vector<Candidate> found;
  const auto add = [&](std::int64_t ms, std::optional<std::int64_t> local_s = {}) {
    const Timetable table(book, spec);
    const char* excuse = table.excludes(local_s.value_or(table.local(ms / 1000))) ? "calendar" : nullptr;
    found.push_back({ms, ms < spec.start_ms ? "before_start" : ms > spec.end_ms ? "after_end" : excuse});
  };
  if (spec.schedule == ScheduleKind::at && first_ms <= spec.anchor_ms && spec.anchor_ms <= last_ms) add(spec.anchor_ms);
  if (spec.schedule == ScheduleKind::every) {
    const std::int64_t wait = ((spec.anchor_ms - first_ms) % spec.period_ms + spec.period_ms) % spec.period_ms;
    for (std::int64_t ms = first_ms + wait; ms <= last_ms; ms += spec.period_ms) add(ms);
  }
  if (spec.schedule == ScheduleKind::cron) {
    for (std::int64_t second = (first_ms + 999) / 1000; second * 1000 <= last_ms; ++second) {
      if (const auto local_s = Timetable(book, spec).match(Pattern(spec.cron), second)) add(second * 1000, local_s);
    }
  }
  return found;
}

}  // namespace retick::sim
