#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <sstream>

#include "tests/schedule/fixtures.h"

namespace retick {
namespace {

using Row = std::vector<std::string>;

std::vector<Row> read_table(const std::string& name) {
  std::ifstream file("tests/schedule/data/" + name);
  std::vector<Row> rows;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    Row& row = rows.emplace_back();
    std::istringstream cells(line + '\t');
    for (std::string cell; std::getline(cells, cell, '\t');) row.push_back(cell);
    for (std::size_t tab = 0; (tab = row[0].find("\\t")) != std::string::npos;) row[0].replace(tab, 2, "\t");
  }
  return rows;
}

std::string firings(const std::string& expression, const std::string& zone, const std::string& after, int count) {
  const Result<Cron> cron = Cron::parse(expression);
  if (!cron) return cron.error().message;
  return slots_after({.kind = ScheduleKind::cron, .cron = &*cron, .zone = &zone_named(zone)}, after, count);
}

std::string firings_in_2027(const std::string& expression) { return firings(expression, "UTC", "2027-01-01", 40); }

void expect_table(const std::string& name, std::size_t size) {
  const std::vector<Row> rows = read_table(name);
  ASSERT_EQ(rows.size(), size);
  for (const Row& row : rows) {
    EXPECT_EQ(firings(row[0], row[1], row[2], 5), row[3]) << row[0] << " in " << row[1] << " after " << row[2];
  }
}

TEST(Cron, FiresAsOtherImplementationsDo) { expect_table("next.tsv", 1500); }

TEST(Cron, FollowsTheDaylightSavingPolicy) { expect_table("dst.tsv", 150); }

TEST(Cron, RefusesEveryInvalidExpression) {
  const std::vector<Row> rows = read_table("invalid.tsv");
  ASSERT_EQ(rows.size(), 83U);
  for (const Row& row : rows) {
    const Result<Cron> cron = Cron::parse(row[0]);
    ASSERT_FALSE(cron) << row[0] << ": " << row[1];
    const bool quartz_misreads_it = row[1].contains("(Quartz") && !row[1].contains("hangs");
    EXPECT_TRUE(!quartz_misreads_it || cron.error().message.contains("(Quartz")) << cron.error().message;
  }
}

TEST(Cron, ErrorsNameTheFieldAndTheRemedy) {
  const std::map<std::string, std::string> cases{
      {"0 0 24 * * ?", R"(hour field "24": "24" is not a number from 0 to 23)"},
      {"0 0 * * 8", "from 0 to 7 (0 and 7 are Sunday) or a name from SUN to SAT"},
      {"0 0 * * monday", "a name from SUN to SAT"},
      {"0 */0 * * * ?", R"(minute field "*/0": the step must be at least 1)"},
      {"0 10-20/0 * * * ?", "the step must be at least 1"},
      {"0 0 0 ? * 6-0", "from 1 to 7 (1 is Sunday)"},
      {"0 0 * * 6-0", "is written 6-7"},
      {"0 0 0 ? * 8#1", "from 1 to 7"},
      {"0 0 0 ? * 2-6L", "Quartz drops"},
      {"0 0 0 ? * 2-6#1", "Quartz drops"},
      {"0 0 0 ? * FRIDAY#1", "Quartz drops"},
      {"0 0 0 ? * MON-FRI/2", "as in 2-6/2"},
      {"0 0 0 1 L ?", "month field"},
      {"0 0 0 98 * ?", "Quartz takes it for ?"},
      {"0 0 0 1 1 ? 99", "Quartz takes it for *"},
      {"0 0 12x * * ?", "Quartz reads only the 12"},
      {"0 0 9 * * 1", "Sunday in Quartz but Monday in Spring"},
      {"0 0 9 * * MON,6", "Sunday in Quartz but Monday in Spring"},
      {"0 10 * * ? *", "add the seconds in front"},
      {"0 0 L * *", "need 6 fields"},
      {"0 0 * * 5#3", "need 6 fields"},
      {"0 0 \x1b * * ?", "\\u{1b}"},
      {"0 0 4294967296 * * ?", "from 0 to 23"},
      {std::string(Cron::kSizeMax + 1, '1'), "at most 1024 bytes"}};
  for (const auto& [expression, words] : cases) {
    const Result<Cron> cron = Cron::parse(expression);
    ASSERT_FALSE(cron) << expression;
    EXPECT_TRUE(cron.error().message.contains(words)) << cron.error().message;
  }
}

TEST(Cron, OddSpellingsKeepTheirMeaning) {
  const std::map<std::string, std::string> same{{"0 /15 * * * ?", "0 0,15,30,45 * * * ?"},
                                                {"0 0 1,,2, * * ?*", "0 0 1,2 * * ?"},
                                                {"0 0 0 5C * ?", "0 0 0 5 * ?"},
                                                {"0 0 0 ? sept tues,thurs", "0 0 0 ? 9 3,5"},
                                                {"0 5/0 0-23/90 * * ?", "0 5 0 * * ?"},
                                                {"0 0-59/2147483647 * * * ?", "0 0 * * * ?"},
                                                {"0 0 0 28-3/2 * ?", "0 0 0 1,3,28,30 * ?"},
                                                {"0 0 0 1 1 ? 1902/5", "0 0 0 1 1 ? 1972-9999/5"},
                                                {"0 0 * * FRI-SUN", "0 0 * * 0,5,6"},
                                                {"0 22-2 * * *", "0 0-2,22,23 * * *"},
                                                {"0 0 1-31 * 1", "@Daily\n"}};
  for (const auto& [odd, plain] : same) {
    EXPECT_TRUE(firings_in_2027(plain).starts_with("20")) << plain;
    EXPECT_EQ(firings_in_2027(odd), firings_in_2027(plain)) << odd;
  }
}

TEST(Cron, ListsOfSpecialDaysAreUnions) {
  EXPECT_EQ(firings("0 0 0 1,L * ?", "UTC", "2027-02-02", 2), "2027-02-28T00:00:00Z,2027-03-01T00:00:00Z");
  EXPECT_EQ(firings("0 0 0 L,L-1 * ?", "UTC", "2027-02-02", 2), "2027-02-27T00:00:00Z,2027-02-28T00:00:00Z");
  EXPECT_EQ(firings("0 0 0 1W,15W * ?", "UTC", "2027-04-20", 2), "2027-05-03T00:00:00Z,2027-05-14T00:00:00Z");
}

TEST(Cron, NearestWeekdaySkipsAMonthWithoutThatDay) {
  EXPECT_EQ(firings("0 0 0 31W * ?", "UTC", "2027-04-01", 1), "2027-05-31T00:00:00Z");  // April ends on a Friday.
  EXPECT_EQ(firings("0 0 0 L-30W * ?", "UTC", "2027-03-02", 1), "2027-05-03T00:00:00Z");
}

TEST(Cron, UnixNeedsBothDayFieldsIfEitherBeginsWithAStar) {
  EXPECT_EQ(firings("0 0 */2 * 1", "UTC", "2027-01-01", 2), "2027-01-11T00:00:00Z,2027-01-25T00:00:00Z");
  EXPECT_EQ(firings("0 0 5 * 1", "UTC", "2027-01-01", 2), "2027-01-04T00:00:00Z,2027-01-05T00:00:00Z");
}

TEST(Cron, SearchesUpTo2199) {
  EXPECT_EQ(firings("0 0 0 31 12 ? 2199-2300", "Europe/Berlin", "2027-01-01", 2), "2199-12-30T23:00:00Z");
  EXPECT_EQ(firings("0 0 0 30 2 ?", "Europe/Berlin", "1970-01-01", 1), "");
}

TEST(Cron, ADailyJobRunsOnceOnTheDayOfAClockChange) {
  EXPECT_EQ(firings("0 0 2 * * ?", "America/Los_Angeles", "2027-03-13T12:00:00Z", 2),
            "2027-03-14T10:00:00Z,2027-03-15T09:00:00Z");
  EXPECT_EQ(firings("0 30 2 * * ?", "Europe/Berlin", "2027-10-30T12:00:00Z", 2),
            "2027-10-31T00:30:00Z,2027-11-01T01:30:00Z");
}

TEST(Cron, ADayThatTheZoneSkippedIsCaughtUpOnce) {
  EXPECT_EQ(firings("0 0 9,18 30 12 ? 2011", "Pacific/Apia", "2011-01-01", 2), "2011-12-30T10:00:00Z");
}

TEST(Cron, TheLastDaySkipsNoMonth) {
  EXPECT_EQ(firings("0 37 15 L * ?", "UTC", "2027-08-31T15:37:00Z", 6),
            "2027-09-30T15:37:00Z,2027-10-31T15:37:00Z,2027-11-30T15:37:00Z,"
            "2027-12-31T15:37:00Z,2028-01-31T15:37:00Z,2028-02-29T15:37:00Z");
}

}  // namespace
}  // namespace retick
