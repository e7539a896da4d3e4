#include <set>

#include "base/time_text.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

constexpr Option kCalendarArgument{.name = "NAME", .help = "The calendar", .required = true, .field = "name"};
constexpr std::int32_t kRangeDaysMax = 3'660;

// "2027-01-01", or "2027-02-06..2027-02-12" with both ends included.
Result<> add_range(std::set<std::int32_t>& days, std::string_view text) {
  const std::size_t dots = text.find("..");
  RETICK_LET(first, parse_date(text.substr(0, dots)));
  RETICK_LET(last, dots == std::string_view::npos ? first : parse_date(text.substr(dots + 2)));
  if (last < first) return fail("{} ends before it begins", quote(text));
  if (last - first >= kRangeDaysMax) return fail("{} spans more than {} days", quote(text), kRangeDaysMax);
  for (std::int32_t day = first; day <= last; ++day) days.insert(day);
  return {};
}

Outcome<json::array> read_dates(const Arguments& arguments, std::string_view option) {
  std::set<std::int32_t> days;
  for (std::string_view rest : arguments.list(option)) {
    for (std::size_t comma = 0; comma != std::string_view::npos; rest.remove_prefix(comma + 1)) {
      comma = rest.find(',');
      RETICK_TRY(as_option(option, add_range(days, rest.substr(0, comma))));
    }
  }
  json::array dates;
  for (const std::int32_t day : days) dates.emplace_back(format_date(day));
  return dates;
}

Outcome<> set(const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  RETICK_LET(exclude, read_dates(arguments, "exclude"));
  RETICK_LET(extra, read_dates(arguments, "extra"));
  if (exclude.empty() && extra.empty()) return misuse("", "give days with --exclude or --extra");
  RETICK_LET(calendar, call_once(arguments, "PUT", api_path({"calendars", name}),
                                 {{"name", name}, {"exclude", exclude}, {"extra", extra}}));
  return confirm(
      arguments, calendar,
      fmt::format("Calendar {} now has {} and {}. A job follows it with --calendar {}.", name,
                  count_of(exclude.size(), "excluded day"), count_of(extra.size(), "extra day"), shell_word(name)));
}

Outcome<> list_calendars(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const auto row = [](const Object& calendar) -> Row {
    return {text_at(calendar, "name"), std::to_string(list_at(calendar, "exclude").size()),
            std::to_string(list_at(calendar, "extra").size())};
  };
  return print_list(arguments, api_pages(client, "calendars"),
                    {{"NAME", "EXCLUDED DAYS", "EXTRA DAYS"}, row, "There are no calendars."});
}

Outcome<> show_calendar(const Arguments& arguments) {
  RETICK_LET(calendar, call_once(arguments, "GET", api_path({"calendars", arguments.text("NAME")})));
  return print_item(arguments, calendar, arguments.zone());
}

Outcome<> remove_calendar(const Arguments& arguments) {
  return remove_item(arguments, "calendars", fmt::format("Removed calendar {}.", arguments.text("NAME")));
}

}  // namespace

Command calendar_command() {
  constexpr std::string_view kExample =
      "retick calendar set holidays --exclude 2027-01-01,2027-02-06..2027-02-12 --extra 2027-02-14\n"
      "retick job edit payroll --calendar holidays";
  return {.name = "calendar",
          .summary = "Manage calendars of holidays and extra working days",
          .examples = kExample,
          .commands = {
              {.name = "set",
               .summary = "Make a calendar, or replace all of its days",
               .details = "DAYS is dates and FIRST..LAST ranges, with commas. Each job reads them in its zone.",
               .examples = kExample,
               .options = {kCalendarArgument,
                           {"exclude", "DAYS", "No slot falls on these; repeatable", Type::list},
                           {"extra", "DAYS", "A cron for Monday to Friday fires on these too; repeatable", Type::list}},
               .run = set},
              {.name = "list",
               .summary = "List the calendars",
               .examples = "retick calendar list",
               .options = {kLimitOption},
               .run = list_calendars},
              {.name = "show",
               .summary = "Show a calendar's days",
               .examples = "retick calendar show holidays",
               .options = {kCalendarArgument},
               .run = show_calendar},
              {.name = "remove",
               .summary = "Remove a calendar that no job follows",
               .examples = "retick calendar remove holidays",
               .options = {kCalendarArgument},
               .run = remove_calendar}}};
}

}  // namespace retick::cli
