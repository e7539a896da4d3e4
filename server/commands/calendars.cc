#include "server/commands/calendars.h"

#include "base/time_text.h"
#include "server/commands/limits.h"
#include "server/commands/values.h"

namespace retick {
namespace {

Admitted<std::vector<std::int32_t>> read_days(std::string_view field, std::span<const std::string> dates) {
  if (dates.size() > kCalendarDaysMax) {
    return invalid(field, "has {} dates, and the limit is {}", dates.size(), kCalendarDaysMax);
  }
  std::vector<std::int32_t> days;
  for (const std::string& date : dates) {
    RETICK_LET(day, read_date(field, date));
    days.push_back(day);
  }
  std::ranges::sort(days);
  days.erase(std::unique(days.begin(), days.end()), days.end());
  return days;
}

}  // namespace

Admitted<Calendar> read_calendar(std::span<const std::string> exclude, std::span<const std::string> extra) {
  RETICK_LET(excluded_days, read_days("exclude", exclude));
  RETICK_LET(extra_days, read_days("extra", extra));
  for (const std::int32_t day : extra_days) {
    if (std::ranges::binary_search(excluded_days, day)) {
      return invalid("extra", "{} is also in exclude; a day can be in only one list", format_date(day));
    }
  }
  return Calendar{std::move(excluded_days), std::move(extra_days)};
}

Admitted<> set_calendar(Admission& admission, std::string_view name, const Calendar& calendar) {
  RETICK_TRY(check_name("name", name));
  const auto stored = calendar_named(admission.state(), name);
  if (stored && (*stored)->excluded == calendar.excluded && (*stored)->extra == calendar.extra) return {};
  admission.submit([&](auto& builder) {
    return command::CreateSetCalendarDirect(builder, std::string(name).c_str(), &calendar.excluded, &calendar.extra);
  });
  return {};
}

Admitted<> remove_calendar(Admission& admission, std::string_view name) {
  const State& state = admission.state();
  RETICK_TRY(calendar_named(state, name));
  const auto users =
      state.jobs.ids([&](const Job& job) { return !job.removed && view(job.spec().calendar()) == name; });
  if (!users.empty()) {
    return conflict("", "calendar {} is used by jobs ({}), such as {}; edit or remove them first", quote(name),
                    users.size(), quote(state.jobs[users.front()].name()));
  }
  admission.submit([&](auto& builder) { return command::CreateRemoveCalendar(builder, builder.CreateString(name)); });
  return {};
}

}  // namespace retick
