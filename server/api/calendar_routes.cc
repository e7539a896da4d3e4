#include "base/time_text.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/commands/calendars.h"

namespace retick::api {
namespace {

json::array dates(std::span<const std::int32_t> days) {
  json::array out;
  for (const std::int32_t day : days) out.emplace_back(format_date(day));
  return out;
}

Shown show(const std::string& name, const std::shared_ptr<const Calendar>& calendar) {
  const auto write = [name, calendar] {
    return json::object{{"name", name}, {"exclude", dates(calendar->excluded)}, {"extra", dates(calendar->extra)}};
  };
  return {write, (calendar->excluded.size() + calendar->extra.size()) * sizeof R"("2030-01-05")"};
}

Admitted<Calendar> read_body(const Call& call) {
  RETICK_LET(fields, call.fields({"name", "exclude", "extra"}));
  RETICK_LET(name, fields.optional("name", read_text));
  if (name && *name != call.names[0]) return invalid("name", "must be {}, as in the path", quote(call.names[0]));
  RETICK_LET(exclude, fields.or_empty("exclude", read_texts));
  RETICK_LET(extra, fields.or_empty("extra", read_texts));
  return read_calendar(exclude, extra);
}

Admitted<> reply_with_calendar(Call& call, int status) {
  RETICK_LET(calendar, calendar_named(call.state(), call.names[0]));
  return call.reply(status, show(call.names[0], calendar));
}

}  // namespace

Admitted<> get_calendars(Call& call) {
  RETICK_LET(page, Page::of(call));
  for (const auto& [name, calendar] : call.state().calendars) {
    if (page.wants(name)) page.add(show(name, calendar));
  }
  return page.reply(call);
}

Admitted<> get_calendar(Call& call) { return reply_with_calendar(call, 200); }

Admitted<> put_calendar(Call& call) {
  return call.prepare(call.has_heavy_body(), [](Call& reading) -> Call::Step {
    return [calendar = read_body(reading)](Call& same) -> Admitted<> {
      RETICK_TRY(calendar);
      const bool is_new = !same.state().calendars.contains(same.names[0]);
      RETICK_TRY(set_calendar(*same.admission, same.names[0], *calendar));
      return reply_with_calendar(same, is_new ? 201 : 200);
    };
  });
}

Admitted<> delete_calendar(Call& call) {
  RETICK_TRY(remove_calendar(*call.admission, call.names[0]));
  return call.reply({.status = 204});
}

}  // namespace retick::api
