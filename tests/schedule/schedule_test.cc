#include "engine/schedule/schedule.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "tests/schedule/fixtures.h"

namespace retick {
namespace {

using namespace std::chrono_literals;

std::int32_t day(std::string_view text) { return parse_date(text).value(); }

TEST(Schedule, EveryKeepsToItsAnchorOnBothSides) {
  const Schedule every{.kind = ScheduleKind::every,
                       .period = 7h,
                       .anchor = utc("2027-01-02"),
                       .start = utc("2027-01-01T10:00:00Z"),
                       .end = utc("2027-01-02T07:00:00Z")};
  EXPECT_EQ(slots_after(every, "2026-01-01", 9),
            "2027-01-01T10:00:00Z,2027-01-01T17:00:00Z,2027-01-02T00:00:00Z,2027-01-02T07:00:00Z");
}

TEST(Schedule, AtHasOneSlotUnlessItsLocalDayIsExcluded) {
  Calendar calendar{.excluded = {day("2027-01-01")}};
  const Instant time = utc("2027-01-01T20:00:00Z");
  const Schedule at{
      .kind = ScheduleKind::at, .anchor = time, .zone = &zone_named("Asia/Shanghai"), .calendar = &calendar};
  EXPECT_EQ(slots_after(at, "2026-01-01", 2), "2027-01-01T20:00:00Z");
  EXPECT_EQ(at.latest(kNever), time);
  EXPECT_EQ(at.latest(time - 1ms), std::nullopt);
  EXPECT_EQ(at.count(time, time), 1U);
  calendar.excluded = {day("2027-01-02")};
  EXPECT_EQ(at.next({}), kNever);
  EXPECT_EQ(at.count({}, kNever), 0U);
}

TEST(Schedule, DelayCountsFromThePreviousEndAndWaitsOutExcludedDays) {
  const Calendar calendar{.excluded = {day("2027-09-03"), day("2027-09-04")}};
  const Schedule delay{.kind = ScheduleKind::delay,
                       .period = 1h,
                       .start = utc("2027-09-01"),
                       .end = utc("2027-09-06"),
                       .zone = &zone_named("America/Santiago"),
                       .calendar = &calendar};
  EXPECT_EQ(delay.next(delay.start - 1ms), delay.start);
  EXPECT_EQ(delay.next(delay.start + 1ms), delay.start + 1h + 1ms);
  // The clocks go forward at midnight, so this day begins at 01:00.
  EXPECT_EQ(delay.next(utc("2027-09-02T23:30:00-04:00")), utc("2027-09-05T01:00:00-03:00"));
  EXPECT_EQ(delay.next(delay.end - 59min), kNever);
  EXPECT_EQ(delay.latest(kNever), std::nullopt);
  EXPECT_EQ(delay.count({}, kNever), 0U);
}

TEST(Schedule, ExtraDaysApplyToACronForWorkingDays) {
  const Calendar calendar{.excluded = {day("2027-02-05")}, .extra = {day("2027-02-07")}};  // A Friday and a Sunday.
  const auto first_slot = [&](std::string_view expression) {
    const Cron cron = Cron::parse(expression).value();
    return slots_after({.kind = ScheduleKind::cron, .cron = &cron, .zone = &zone_named("UTC"), .calendar = &calendar},
                       "2027-02-04", 1);
  };
  EXPECT_EQ(first_slot("0 0 0 ? * MON-FRI"), "2027-02-07T00:00:00Z");
  EXPECT_EQ(first_slot("0 0 0 ? * MON-THU"), "2027-02-08T00:00:00Z");
  EXPECT_EQ(first_slot("0 0 0 ? 3 MON-FRI"), "2027-03-01T00:00:00Z");
  EXPECT_EQ(first_slot("0 0 0 ? * FRI#1"), "2027-03-05T00:00:00Z");
  EXPECT_EQ(first_slot("0 0 0 7W * ?"), "2027-02-08T00:00:00Z");
}

TEST(Schedule, CountsCenturiesOfSlots) {
  const Cron cron = Cron::parse("* * * * * ?").value();
  const Schedule seconds{.kind = ScheduleKind::cron, .cron = &cron, .zone = &zone_named("Europe/Berlin")};
  const Instant end = utc("2200-01-01T00:00:00+01:00");
  EXPECT_EQ(seconds.count(Instant::min(), kNever), to_ms(end) / 1000);
  EXPECT_EQ(seconds.latest(kNever), end - 1s);
  const Schedule every{.kind = ScheduleKind::every, .period = kPeriodMin};
  EXPECT_EQ(every.count({}, end), to_ms(end) / 10 + 1);
}

TEST(Schedule, AgreesWithItselfAtTheEndsOfTime) {
  const Cron cron = Cron::parse("0 0 0 29 2 ?").value();
  const Calendar calendar{.excluded = {0, day("9999-12-31")}};
  const std::array instants{Instant::min(), instant(-1), kNever - 1ms, kNever};
  for (const ScheduleKind kind : EnumValuesScheduleKind()) {
    for (const Millis period : {kPeriodMin, Millis::max()}) {
      for (const Instant anchor : instants) {
        const Schedule schedule{kind,     &cron, period, anchor, Instant::min(), kNever, &zone_named("Asia/Tokyo"),
                                &calendar};
        for (const Instant time : instants) {
          const Instant next = schedule.next(time);
          ASSERT_TRUE(next > time || next == kNever);
          ASSERT_EQ(schedule.latest(time).has_value(), schedule.count(Instant::min(), time) > 0);
        }
      }
    }
  }
}

// Random schedules for the days around a real clock change, checked against a walk along the clock.
class ScheduleProperty : public testing::TestWithParam<const char*> {
 protected:
  static constexpr int kCases = 25;
  static constexpr Millis kReach = 50h;

  std::int64_t pick(std::int64_t min, std::int64_t max) {
    return min + static_cast<std::int64_t>(random_() % (max - min + 1));
  }
  Instant pick_time() { return change_ + Millis{pick(-kReach.count(), kReach.count())}; }

  std::set<std::int64_t> pick_set(int min, int max) {
    const std::int64_t percent = std::array{5, 50, 90, 100}[pick(0, 3)];
    std::set<std::int64_t> values{pick(min, max)};
    for (int value = min; value <= max; ++value) {
      if (pick(1, 100) <= percent) values.insert(value);
    }
    return values;
  }

  static std::string list(const std::set<std::int64_t>& values) {
    std::string text;
    for (const std::int64_t value : values) text += std::to_string(value) + ',';
    return text;
  }

  Schedule pick_schedule(ScheduleKind kind) {
    const auto changes = zone_.changes();
    change_ = instant(changes[pick(1, std::min<std::int64_t>(std::ssize(changes) - 1, 130))].at_s * 1000);
    calendar_ = {};
    const auto middle = static_cast<std::int32_t>(change_.time_since_epoch() / 24h);
    for (std::int32_t date = middle - 3; date <= middle + 3; ++date) {
      if (pick(0, 1) == 0) (pick(0, 1) == 0 ? calendar_.excluded : calendar_.extra).push_back(date);
    }
    return {.kind = kind,
            .start = pick(0, 3) == 0 ? pick_time() : change_ - kReach,
            .end = pick(0, 3) == 0 ? pick_time() : change_ + kReach,
            .zone = &zone_,
            .calendar = &calendar_};
  }

  Millis reading(Instant time) const { return time.time_since_epoch() + zone_.offset_at(time); }
  static bool lists(const std::vector<std::int32_t>& days, Millis local) {
    return std::ranges::binary_search(days, local / 24h);
  }

  void expect_slots(const Schedule& schedule, const std::vector<Instant>& slots) {
    std::vector<Instant> iterated;
    for (Instant slot = Instant::min(); (slot = schedule.next(slot)) != kNever;) iterated.push_back(slot);
    ASSERT_EQ(iterated, slots);

    std::vector<Instant> probes{Instant::min(), kNever, change_ - 1ms, change_, change_ + 1ms, change_ + 20min};
    for (int i = 0; i < 8; ++i) probes.push_back(pick_time());
    for (int i = 0; i < 6 && !slots.empty(); ++i)
      probes.push_back(slots[pick(0, std::ssize(slots) - 1)] + Millis{i % 3 - 1});
    for (const Instant time : probes) {
      const auto later = std::ranges::upper_bound(slots, time);
      ASSERT_EQ(schedule.next(time), later == slots.end() ? kNever : *later) << format_instant(time);
      ASSERT_EQ(schedule.latest(time), later == slots.begin() ? std::nullopt : std::optional{later[-1]})
          << format_instant(time);
      for (const Instant first : probes) {
        const std::int64_t count = std::max<std::int64_t>(later - std::ranges::lower_bound(slots, first), 0);
        ASSERT_EQ(schedule.count(first, time), count) << format_instant(first) << " to " << format_instant(time);
      }
    }
  }

  std::mt19937_64 random_{1};
  const Zone& zone_ = zone_named(GetParam());
  Instant change_;
  Calendar calendar_;
};

TEST_P(ScheduleProperty, CronAgreesWithBruteForce) {
  for (int i = 0; i < kCases; ++i) {
    const auto seconds = pick(0, 1) == 0 ? std::set<std::int64_t>{0} : std::set<std::int64_t>{pick(0, 1) * 30, 30};
    const auto minutes = pick_set(0, 59);
    const auto hours = pick_set(0, 23);
    const auto weekdays = pick_set(1, 7);
    const std::string expression =
        fmt::format("{} {} {} ? * {}", list(seconds), list(minutes), list(hours), list(weekdays));
    const Cron cron = Cron::parse(expression).value();
    Schedule schedule = pick_schedule(ScheduleKind::cron);
    schedule.cron = &cron;
    SCOPED_TRACE(expression + " around " + format_instant(change_));

    const bool works_all_week = std::ranges::includes(weekdays, std::array{2, 3, 4, 5, 6});
    const auto matches = [&](Millis local) {
      return seconds.contains(local / 1s % 60) && minutes.contains(local / 1min % 60) &&
             hours.contains(local / 1h % 24) && !lists(calendar_.excluded, local) &&
             (weekdays.contains((local / 24h + 4) % 7 + 1) || (works_all_week && lists(calendar_.extra, local)));
    };
    std::vector<Instant> slots;
    Millis unseen = reading(change_ - kReach);  // The earliest reading that the clock has neither shown nor passed.
    for (Instant time = change_ - kReach; time <= schedule.end; time += 30s) {
      const Millis local = reading(time);
      bool fires = false;
      for (; unseen <= local; unseen += 30s) fires = fires || matches(unseen);
      if (hours.size() == 24) fires = matches(local);
      if (fires && time >= schedule.start) slots.push_back(time);
    }
    ASSERT_NO_FATAL_FAILURE(expect_slots(schedule, slots));
  }
}

TEST_P(ScheduleProperty, EveryAgreesWithBruteForce) {
  for (int i = 0; i < kCases; ++i) {
    Schedule schedule = pick_schedule(ScheduleKind::every);
    schedule.period = std::array<Millis, 3>{30min, Millis{pick(300'000, 3'000'000)}, pick(1, 60) * 1h}[pick(0, 2)];
    schedule.anchor = pick(0, 1) == 0 ? change_ : pick_time();
    SCOPED_TRACE(format_duration(schedule.period) + " from " + format_instant(schedule.anchor));

    Instant time = schedule.anchor;
    while (time > schedule.start) time -= schedule.period;
    std::vector<Instant> slots;
    for (; time <= schedule.end; time += schedule.period) {
      if (time >= schedule.start && !lists(calendar_.excluded, reading(time))) slots.push_back(time);
    }
    ASSERT_NO_FATAL_FAILURE(expect_slots(schedule, slots));
  }
}

// Besides the usual: changes at midnight, back across midnight, by half an hour, by two hours and by a whole day.
INSTANTIATE_TEST_SUITE_P(Zones, ScheduleProperty,
                         testing::Values("Europe/Berlin", "America/Havana", "America/St_Johns", "Australia/Lord_Howe",
                                         "Antarctica/Troll", "Pacific/Kiritimati"));

}  // namespace
}  // namespace retick
