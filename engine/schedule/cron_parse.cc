#include <algorithm>
#include <array>
#include <string>

#include "base/utf8.h"
#include "engine/schedule/arithmetic.h"
#include "engine/schedule/cron.h"
#include "engine/schedule/cron_field.h"

namespace retick {
namespace {

using Kind = CronField::Kind;
using Words = std::vector<std::string_view>;

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::array<std::string_view, 12> kMonthNames{"JANUARY",   "FEBRUARY", "MARCH",    "APRIL",
                                                       "MAY",       "JUNE",     "JULY",     "AUGUST",
                                                       "SEPTEMBER", "OCTOBER",  "NOVEMBER", "DECEMBER"};
constexpr std::array<std::string_view, 7> kDayNames{"SUNDAY",   "MONDAY", "TUESDAY", "WEDNESDAY",
                                                    "THURSDAY", "FRIDAY", "SATURDAY"};

enum Position { kSecond, kMinute, kHour, kDate, kMonth, kWeekday, kYear, kPositions };

constexpr std::array<CronField, kPositions> kQuartzFields{{
    {"second", Kind::time, 0, 59},
    {"minute", Kind::time, 0, 59},
    {"hour", Kind::time, 0, 23},
    {"day-of-month", Kind::date, 1, 31},
    {"month", Kind::month, 1, 12, kMonthNames},
    {"day-of-week", Kind::weekday, 1, 7, kDayNames},
    {"year", Kind::year, CronDays::kFirstYear, CronDays::kLastYear},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kMacros{{
    {"@YEARLY", "0 0 1 1 *"},
    {"@ANNUALLY", "0 0 1 1 *"},
    {"@MONTHLY", "0 0 1 * *"},
    {"@WEEKLY", "0 0 * * 0"},
    {"@DAILY", "0 0 * * *"},
    {"@MIDNIGHT", "0 0 * * *"},
    {"@HOURLY", "0 * * * *"},
}};

std::string shown(std::string_view text) { return printable(cut_utf8(text, 64)); }

CronField field_at(int position, bool quartz) {
  CronField field = kQuartzFields[position];
  field.quartz = quartz;
  if (!quartz && position == kWeekday) field.min = 0;
  return field;
}

Result<Words> split_fields(std::string_view expression) {
  Words words = split_cron(expression, kBlanks);
  if (!words.empty() && words.front().starts_with('@')) {
    const auto* macro = std::ranges::find_if(kMacros, [&](const auto& known) { return known.first == words.front(); });
    if (macro == kMacros.end() || words.size() > 1) {
      return fail(
          "a macro stands alone and is one of @yearly, @annually, @monthly, @weekly, @daily, @midnight and @hourly");
    }
    return split_cron(macro->second, kBlanks);
  }
  if (words.size() < 5 || words.size() > 7) {
    return fail(
        "expected 5 fields (minute hour day-of-month month day-of-week), or 6 or 7 with the second first and the year "
        "last, but found {}{}",
        words.size(), words.size() > 7 ? " (Quartz ignores those after the seventh)" : "");
  }
  return words;
}

// Quartz wants ? in exactly one day field, and Spring lets a bare * stand for it. Both become *.
Result<> settle_day_fields(std::string_view& date, std::string_view& weekday) {
  if (date == "?" && weekday == "?") return fail("the day-of-month and day-of-week fields are both ?; write * in one");
  if (date == "?" || weekday == "?") {
    (date == "?" ? date : weekday) = "*";
  } else if (date != "*" && weekday != "*") {
    return fail("the day-of-month and day-of-week fields both hold a value; with 6 or 7 fields, one must be ?");
  } else if (weekday != "*" && !std::ranges::all_of(split_cron(weekday, ","), starts_with_name)) {
    return fail(
        "day-of-week field \"{}\": day 1 is Sunday in Quartz but Monday in Spring; use names such as MON, or write ? "
        "in the day-of-month field to count as Quartz does",
        shown(weekday));
  }
  return {};
}

template <typename Bits>
Result<> add_list(const CronField& field, std::string_view text, Bits& bits) {
  const Result<CronField::Values> values = field.parse_list(text);
  RETICK_TRY(values);
  bits |= values->to_ullong();
  return {};
}

// L or L-n, with any W removed.
Result<int> parse_days_before_end(std::string_view text) {
  if (text == "L") return 0;
  if (text.starts_with("L-")) {
    if (const Result<int> offset = CronField{.min = 0, .max = 30}.parse_value(text.substr(2))) return *offset;
  }
  return fail("the last day is written L, LW, L-2 or L-2W, with an offset up to 30");
}

Result<> add_date(const CronField& field, std::string_view item, CronDays& days) {
  const bool near = item.ends_with('W');
  if (near) item.remove_suffix(1);
  if (item.contains('L')) {
    const Result<int> offset = parse_days_before_end(item);
    RETICK_TRY(offset);
    (near ? days.weekday_near_from_end : days.dates_from_end) |= bit(*offset);
    return {};
  }
  if (!near) return add_list(field, item, days.dates);
  const Result<int> date = field.parse_value(item);
  if (!date) {
    return fail("W must follow one day from 1 to 31, as in 15W{}",
                item.contains('-') ? " (Quartz drops it after a range)" : "");
  }
  days.weekday_near |= bit(*date - 1);
  return {};
}

Result<> parse_dates(const CronField& field, std::string_view text, CronDays& days) {
  if (text.find_first_of("LW") == std::string_view::npos) return add_list(field, text, days.dates);
  if (!field.quartz) return fail("L and W need 6 fields, as in \"0 0 12 L * ?\"");
  for (const std::string_view item : split_cron(text, ",")) RETICK_TRY(add_date(field, item, days));
  return {};
}

Result<> parse_weekdays(const CronField& field, std::string_view text, CronDays& days) {
  if (text.find_first_of("L#") == std::string_view::npos) return add_list(field, text, days.weekdays);
  if (!field.quartz) return fail("L and # need 6 fields, as in \"0 0 12 ? * FRI#3\"");
  const Words items = split_cron(text, ",");
  if (items.size() > 1) {
    return fail("L and # cannot be in a list; use a job for each day{}",
                text.contains('#') ? " (Quartz applies # to the lowest day only)" : "");
  }
  const std::string_view item = items.front();
  if (item == "L") return add_list(field, "SAT", days.weekdays);

  const std::string_view day = item.substr(0, item.find_first_of("L#"));
  const std::string_view suffix = item.substr(day.size());
  if (day.contains('-') || (starts_with_name(day) && day.size() > 3)) {
    return fail("L and # must follow one number or three-letter name, as in 6L or FRI#3 (Quartz drops them here)");
  }
  const Result<int> weekday = field.parse_value(day);
  RETICK_TRY(weekday);
  const Result<int> week = CronField{.min = 1, .max = 5}.parse_value(suffix.substr(1));
  if (suffix != "L" && !(suffix.starts_with('#') && week))
    return fail("a day must end in L or in #1 to #5, as in FRI#3");
  days.weekdays = bit(*weekday - field.min);
  days.week = week.value_or(CronDays::kLastWeek);
  return {};
}

Result<> parse_years(const CronField& field, std::string_view text, CronDays& days) {
  const Result<CronField::Values> years = field.parse_list(text);
  RETICK_TRY(years);
  for (std::size_t year = 0; year < days.years.size(); ++year) days.years[year] = (*years)[year];
  return {};
}

Result<> parse_field(int position, bool quartz, std::string_view text, CronTimes& times, CronDays& days) {
  if (text.contains('?'))
    return fail("? belongs alone in a day field, with 6 or 7 fields; write *, or add the seconds in front");
  const CronField field = field_at(position, quartz);
  switch (position) {
    case kSecond:
      return add_list(field, text, times.seconds);
    case kMinute:
      return add_list(field, text, times.minutes);
    case kHour:
      return add_list(field, text, times.hours);
    case kDate:
      return parse_dates(field, text, days);
    case kMonth:
      return add_list(field, text, days.months);
    case kWeekday:
      return parse_weekdays(field, text, days);
    default:
      return parse_years(field, text, days);
  }
}

}  // namespace

Result<Cron> Cron::parse(std::string_view expression) {
  if (expression.size() > kSizeMax) return fail("an expression has at most {} bytes", kSizeMax);
  std::string capitals(expression);
  for (char& letter : capitals) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  Result<Words> split = split_fields(capitals);
  RETICK_TRY(split);
  Words& words = *split;

  const bool quartz = words.size() > 5;
  if (!quartz) words.insert(words.begin(), "0");
  if (words.size() < kPositions) {
    if (words[kWeekday] == "?*") words[kWeekday] = "?";  // A blank is missing before the year.
    words.emplace_back("*");
  }
  // A misplaced ? shows that a field is missing, which its own error says better than any about the day fields.
  const bool misplaced = words[kHour] == "?" || words[kMonth] == "?";
  if (quartz && !misplaced) RETICK_TRY(settle_day_fields(words[kDate], words[kWeekday]));

  Cron cron;
  cron.days_.either_field = !quartz && !words[kDate].starts_with('*') && !words[kWeekday].starts_with('*');
  for (int position = kSecond; position < kPositions; ++position) {
    if (const Result<> parsed = parse_field(position, quartz, words[position], cron.times_, cron.days_); !parsed) {
      return fail("{} field \"{}\": {}", kQuartzFields[position].label, shown(words[position]), parsed.error().message);
    }
  }
  return cron;
}

}  // namespace retick
