#include "base/time_text.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "base/host_zones.h"

namespace retick {
namespace {

using namespace std::chrono_literals;
using Cases = std::map<std::string, std::string>;

constexpr Instant kNow = instant(1'799'150'400'000);  // 2027-01-05T12:00:00Z

template <typename T>
testing::AssertionResult refused_with(const Result<T>& result, std::string_view words) {
  if (result) return testing::AssertionFailure() << "accepted";
  if (!result.error().message.contains(words)) return testing::AssertionFailure() << result.error().message;
  return testing::AssertionSuccess();
}

std::string read_time(std::string_view text, std::string_view zone = "Europe/Berlin", Instant now = kNow) {
  const Result<Instant> time = parse_instant(text, zone, now);
  return time ? format_instant(*time) : time.error().message;
}

TEST(Duration, IsReadAsPeopleTypeIt) {
  const std::map<std::string, Millis> cases{{"0", 0ms},
                                            {"0s", 0ms},
                                            {"250ms", 250ms},
                                            {"90s", 90s},
                                            {"1h30m", 90min},
                                            {"2d", 48h},
                                            {"1.5h", 90min},
                                            {".25s", 250ms},
                                            {"0.001s", 1ms},
                                            {" 1h 30m\n", 90min},
                                            {"1.500s", 1500ms},
                                            {"2 hours 5 min", 125min},
                                            {"36500d", kDurationMax}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(parse_duration(text).value_or(-1ms), expected) << text;
}

TEST(Duration, IsRefusedWithAdvice) {
  const Cases cases{{"", "as in 250ms"},
                    {"30", "lacks a unit"},
                    {"1h30", "lacks a unit"},
                    {"-5s", "not a duration"},
                    {"1M", "not a duration"},
                    {"5 5s", "not a duration"},
                    {"1..5s", "not a duration"},
                    {"1.2.3s", "not a duration"},
                    {"h", "not a duration"},
                    {"1e3s", "not a duration"},
                    {"1\x1b", "\\u{1b}"},
                    {"0.5ms", "whole number of milliseconds"},
                    {"36500d1ms", "at most 36500d"},
                    {"18446744073709551615d", "at most 36500d"},
                    {"99999999999999999999999s", "at most 36500d"},
                    {std::string(100'000, '1'), "at most 64 characters"}};
  for (const auto& [text, words] : cases) EXPECT_TRUE(refused_with(parse_duration(text), words)) << words;
}

TEST(Duration, IsWrittenInItsLargestUnits) {
  EXPECT_EQ(format_duration(0ms), "0s");
  EXPECT_EQ(format_duration(90s), "1m30s");
  EXPECT_EQ(format_duration(25h + 5ms), "1d1h5ms");
  EXPECT_EQ(format_duration(-1500ms), "-1s500ms");
  EXPECT_EQ(format_duration(Millis::min()), "-106751991167d7h12m55s808ms");
}

TEST(Time, IsReadAsPeopleTypeIt) {
  const Cases cases{{"2027-01-05T02:00:00Z", "2027-01-05T02:00:00Z"},
                    {" 2027-01-05t02:00:00.25z ", "2027-01-05T02:00:00.250Z"},
                    {"2027-01-05T02:00:00.123999999Z", "2027-01-05T02:00:00.123Z"},
                    {"2027-03-01T00:00:00+08:00", "2027-02-28T16:00:00Z"},
                    {"2027-03-01 00:00 -0330", "2027-03-01T03:30:00Z"},
                    {"9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"},
                    {"2027-01-05 02:00", "2027-01-05T01:00:00Z"},
                    {"2027-07-05T02:00:03.250", "2027-07-05T00:00:03.250Z"},
                    {"2027-01-05", "2027-01-04T23:00:00Z"},
                    {"2:00", "2027-01-05T01:00:00Z"},
                    {"13:00", "2027-01-05T12:00:00Z"},
                    {"13:00:01", "2027-01-04T12:00:01Z"},
                    {"now", "2027-01-05T12:00:00Z"},
                    {"2h ago", "2027-01-05T10:00:00Z"},
                    {"in 10 minutes", "2027-01-05T12:10:00Z"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(read_time(text), expected) << text;
}

TEST(Time, IsRefusedWithAdvice) {
  for (const char* text : {"", "soon", "1799150400", "27-01-05", "1969-12-31", "2027-02-29", "2027-13-01", "24:00",
                           "2027-01-05 02:60", "2027-01-05 02:00 CET", "2027-01-05T02:00:00+25:00", "10000-01-01"}) {
    EXPECT_TRUE(refused_with(parse_instant(text, "UTC", kNow), "write it like")) << text;
  }
  EXPECT_FALSE(parse_instant(std::string("02:00\0x", 7), "UTC", kNow));
  EXPECT_TRUE(refused_with(parse_instant("in 10", "UTC", kNow), "lacks a unit"));
  EXPECT_TRUE(refused_with(parse_instant("02:00", "berlin", kNow), "Europe/Berlin"));
}

TEST(Time, AtAClockChangeMustBeSpelledOut) {
  const std::string twice = "write 2027-10-31T02:30:00+02:00 for the first or 2027-10-31T02:30:00+01:00 for the second";
  EXPECT_TRUE(refused_with(parse_instant("2027-10-31 02:30", "Europe/Berlin", kNow), twice));
  const Instant second_pass = *parse_instant("2027-10-31T02:10:00+01:00", "UTC", kNow);
  EXPECT_TRUE(refused_with(parse_instant("02:30", "Europe/Berlin", second_pass), twice));
  EXPECT_EQ(read_time("02:30", "Europe/Berlin", second_pass - 1h), "2027-10-30T00:30:00Z");
  EXPECT_TRUE(
      refused_with(parse_instant("2027-03-28 02:30", "Europe/Berlin", kNow), "write 2027-03-28T03:00:00+02:00"));
}

TEST(Time, IsWrittenAsRfc3339) {
  EXPECT_EQ(format_instant(kNow + 7ms, 8h), "2027-01-05T20:00:00.007+08:00");
  EXPECT_EQ(format_instant(kNow, -210min), "2027-01-05T08:30:00-03:30");
  EXPECT_EQ(format_instant(kNow, -2670s), "2027-01-05T12:00:00Z");
  EXPECT_EQ(format_instant(instant(-1)), "1969-12-31T23:59:59.999Z");
  EXPECT_EQ(format_instant(kNever), "292278994-08-17T07:12:55.807Z");
  EXPECT_EQ(format_instant(Instant::min()), "-292275055-05-16T16:47:04.192Z");
}

TEST(Date, IsADayNumber) {
  EXPECT_EQ(parse_date("1970-01-02").value(), 1);
  EXPECT_EQ(format_date(parse_date(" 2028-02-29 ").value()), "2028-02-29");
  for (const char* text : {"", "2027-02-29", "05.01.2027", "2027-01-05 02:00"}) {
    EXPECT_TRUE(refused_with(parse_date(text), "like 2027-01-05")) << text;
  }
}

TEST(HostZone, ListsEveryChangeOfOffset) {
  EXPECT_EQ(load_host_zone("UTC").value(), (std::vector<OffsetChange>{{0, 0}}));
  EXPECT_EQ(load_host_zone("Asia/Calcutta").value(), (std::vector<OffsetChange>{{0, 19'800}}));
  // Lisbon and London have changed their abbreviation without moving their clocks.
  for (const char* name : {"Europe/Lisbon", "Europe/London", "America/New_York", "Australia/Lord_Howe"}) {
    const std::vector<OffsetChange> changes = load_host_zone(name).value();
    for (std::size_t i = 1; i < changes.size(); ++i) {
      const Instant at = instant(changes[i].at_s * 1000);
      ASSERT_NE(changes[i].offset_s, changes[i - 1].offset_s) << name;
      ASSERT_EQ(host_zone_offset(name, at).count(), changes[i].offset_s) << name;
      ASSERT_EQ(host_zone_offset(name, at - 1ms).count(), changes[i - 1].offset_s) << name;
    }
    EXPECT_TRUE(format_instant(instant(changes.back().at_s * 1000)).starts_with("2200-")) << name;
  }
}

TEST(HostZone, SuggestsANearName) {
  const Cases cases{{"europe/berlin", "mean Europe/Berlin?"},
                    {"utc", "mean UTC?"},
                    {"new york", "mean America/New_York?"},
                    {"Asia/Shangai", "mean Asia/Shanghai?"},
                    {"Europe/Tokyo", "mean Asia/Tokyo?"},
                    {"../zoneinfo/UTC", "mean Etc/UTC?"},
                    {"/usr/share/zoneinfo/Asia/Tokyo", "mean Asia/Tokyo?"},
                    {"GMT+8", "use an IANA name"},
                    {"PST", "use an IANA name"},
                    {"localtime", "use an IANA name"},
                    {"", "use an IANA name"}};
  for (const auto& [name, words] : cases) EXPECT_TRUE(refused_with(load_host_zone(name), words)) << name;
  EXPECT_EQ(host_zone_offset("Nowhere", kNow), 0s);
}

TEST(HostZone, OfTheHostFollowsTz) {
  const Cases cases{{"Asia/Tokyo", "Asia/Tokyo"},
                    {":/usr/share/zoneinfo/Europe/Paris", "Europe/Paris"},
                    {"", "UTC"},
                    {"Nowhere", "UTC"}};
  for (const auto& [setting, name] : cases) {
    setenv("TZ", setting.c_str(), 1);
    EXPECT_EQ(host_zone_name(), name);
  }
  unsetenv("TZ");
  EXPECT_TRUE(check_zone_name(host_zone_name()));
}

}  // namespace
}  // namespace retick
