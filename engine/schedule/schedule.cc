#include "engine/schedule/schedule.h"

#include <algorithm>

#include "base/result.h"
#include "engine/schedule/arithmetic.h"

namespace retick {
namespace {

using namespace std::chrono_literals;

// Between these, no sum or difference of instants overflows.
constexpr Instant kFirstInstant = instant(-62'167'219'200'000);  // 0000-01-01T00:00:00Z
constexpr Instant kLastInstant = instant(253'402'300'799'999);   // 9999-12-31T23:59:59.999Z

// Both ends are included.
struct Range {
  Instant first;
  Instant last;

  bool empty() const { return first > last; }
  std::int64_t first_whole_second() const { return ceil_div(to_ms(first), 1000); }
  std::int64_t last_whole_second() const { return floor_div(to_ms(last), 1000); }
};

Range limited(const Schedule& schedule, Instant first, Instant last) {
  return {std::max({first, schedule.start, kFirstInstant}), std::min({last, schedule.end, kLastInstant})};
}

const Zone& zone_of(const Schedule& schedule) {
  RETICK_CHECK(schedule.zone != nullptr);
  return *schedule.zone;
}

const Cron& cron_of(const Schedule& schedule) {
  RETICK_CHECK(schedule.cron != nullptr);
  return *schedule.cron;
}

// The first part of `range` that lies on excluded days in a row and has one offset.
std::optional<Range> first_excluded(const Schedule& schedule, Range range) {
  if (schedule.calendar == nullptr) return std::nullopt;
  while (!range.empty()) {
    const Zone::Stretch stretch = zone_of(schedule).stretch_at(floor_div(to_ms(range.first), 1000));
    const std::int64_t last_s = std::min(stretch.last_s, range.last_whole_second());
    const Instant last = std::min(range.last, instant(last_s * 1000 + 999));
    const auto day_of = [&](Instant time) {
      return floor_div(to_ms(time) + stretch.offset_s * 1000L, kSecondsPerDay * 1000);
    };

    if (const auto days = days_within(schedule.calendar->excluded, day_of(range.first), day_of(last)); !days.empty()) {
      const Instant midnight = instant((days.front() * kSecondsPerDay - stretch.offset_s) * 1000);
      const auto in_a_row = std::ranges::partition_point(
          days, [&](const std::int32_t& day) { return day - days.front() == &day - days.data(); });
      return Range{std::max(range.first, midnight), std::min(last, midnight + (in_a_row - days.begin()) * 24h - 1ms)};
    }
    range.first = last + 1ms;
  }
  return std::nullopt;
}

bool is_excluded(const Schedule& schedule, Instant time) { return first_excluded(schedule, {time, time}).has_value(); }

// The first of the instants that `first_candidate(Range)` offers which the calendar does not exclude.
template <typename FirstCandidate>
Instant first_allowed(const Schedule& schedule, Range range, FirstCandidate first_candidate) {
  while (!range.empty()) {
    const Instant candidate = first_candidate(range);
    if (candidate == kNever || !is_excluded(schedule, candidate)) return candidate;
    range.first = first_excluded(schedule, {candidate, range.last})->last + 1ms;
  }
  return kNever;
}

// The first instant in `range` that is a whole number of periods from the anchor.
Instant first_beat(const Schedule& schedule, Range range) {
  RETICK_CHECK(schedule.period >= kPeriodMin);
  const std::int64_t period = schedule.period.count();
  Millis wait{floor_mod(to_ms(schedule.anchor), period) - floor_mod(to_ms(range.first), period)};
  if (wait < 0ms) wait += schedule.period;
  return wait <= range.last - range.first ? range.first + wait : kNever;
}

std::int64_t count_beats(const Schedule& schedule, Range range) {
  const Instant first = first_beat(schedule, range);
  return first == kNever ? 0 : (range.last - first) / schedule.period + 1;
}

std::int64_t count_allowed_beats(const Schedule& schedule, Range range) {
  std::int64_t total = count_beats(schedule, range);
  while (const auto excluded = first_excluded(schedule, range)) {
    total -= count_beats(schedule, *excluded);
    range.first = excluded->last + 1ms;
  }
  return total;
}

// `range` is already limited to the schedule's start and end.
Instant first_slot(const Schedule& schedule, Range range) {
  if (range.empty()) return kNever;
  switch (schedule.kind) {
    case ScheduleKind::cron: {
      const auto second = cron_of(schedule).first(range.first_whole_second(), range.last_whole_second(),
                                                  zone_of(schedule), schedule.calendar);
      return second ? instant(*second * 1000) : kNever;
    }
    case ScheduleKind::every:
      return first_allowed(schedule, range, [&](Range rest) { return first_beat(schedule, rest); });
    case ScheduleKind::at: {
      const bool in_range = range.first <= schedule.anchor && schedule.anchor <= range.last;
      return in_range && !is_excluded(schedule, schedule.anchor) ? schedule.anchor : kNever;
    }
    default:
      return kNever;
  }
}

Instant after_delay(const Schedule& schedule, Instant previous_end) {
  Instant due = schedule.start;
  if (previous_end >= schedule.start) {
    previous_end = std::max(previous_end, kFirstInstant);
    if (schedule.period > kLastInstant - previous_end) return kNever;
    due = previous_end + schedule.period;
  }
  return first_allowed(schedule, limited(schedule, due, kNever), [](Range rest) { return rest.first; });
}

// The last slot in `range`, which begins with one. Each step halves the range.
Instant last_slot(const Schedule& schedule, Range range) {
  while (true) {
    const Instant following = first_slot(schedule, {range.first + 1ms, range.last});
    if (following == kNever) return range.first;
    const Instant middle = following + (range.last - following) / 2;
    const Instant late = first_slot(schedule, {middle, range.last});
    range = late == kNever ? Range{following, middle} : Range{late, range.last};
  }
}

}  // namespace

Instant Schedule::next(Instant time) const {
  if (time >= kLastInstant) return kNever;
  if (kind == ScheduleKind::delay) return after_delay(*this, time);
  return first_slot(*this, limited(*this, time + 1ms, kNever));
}

// Searching forwards over ever earlier ranges keeps each rule written once, in one direction.
std::optional<Instant> Schedule::latest(Instant time) const {
  Range unsearched = limited(*this, Instant::min(), time);
  for (Millis reach = kind == ScheduleKind::every ? period : 1s; !unsearched.empty(); reach *= 8) {
    reach = std::min(reach, unsearched.last - unsearched.first);
    const Range recent{unsearched.last - reach, unsearched.last};
    if (const Instant slot = first_slot(*this, recent); slot != kNever) return last_slot(*this, {slot, recent.last});
    unsearched.last = recent.first - 1ms;
  }
  return std::nullopt;
}

std::uint64_t Schedule::count(Instant first, Instant last) const {
  const Range range = limited(*this, first, last);
  if (range.empty()) return 0;
  switch (kind) {
    case ScheduleKind::cron:
      return cron_of(*this).count(range.first_whole_second(), range.last_whole_second(), zone_of(*this), calendar);
    case ScheduleKind::every:
      return count_allowed_beats(*this, range);
    default:
      return first_slot(*this, range) == kNever ? 0 : 1;
  }
}

}  // namespace retick
