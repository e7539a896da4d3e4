#include "tools/cli/history/common.h"

#include "base/time_text.h"

namespace retick::cli {

std::string zone_for(const Arguments& arguments, HistorySource& source) {
  const bool has_times = arguments.has("since") || arguments.has("until") || !arguments.json();
  const bool jobs_own = arguments.has("job") && !arguments.has("zone") && has_times;
  return arguments.zone(jobs_own ? source.zone_of(arguments.text("job")) : "");
}

Outcome<QueryFields> filter_of(const Arguments& arguments, std::initializer_list<const char*> keys,
                               const std::string& zone) {
  QueryFields fields;
  for (const char* key : keys) {
    if (arguments.has(key)) fields.emplace_back(key, arguments.text(key));
  }
  for (const char* key : {"since", "until"}) {
    if (!arguments.has(key)) continue;
    RETICK_LET(time, arguments.instant(key, zone));
    fields.emplace_back(key, format_instant(time));
  }
  return fields;
}

Pages pages_of(HistorySource& source, Outcome<Object> (HistorySource::*ask)(const QueryFields&), QueryFields filter) {
  return [&source, ask, filter = std::move(filter)](QueryFields fields) {
    fields.insert(fields.end(), filter.begin(), filter.end());
    return (source.*ask)(fields);
  };
}

Row event_headings(const std::string& zone) { return {"EVENT", fmt::format("TIME ({})", zone), "KIND", "WHAT"}; }

Row event_row(const Object& event, const std::string& zone) {
  std::string time = time_at(event, "time", zone);
  if (!time.empty() && !time.contains('.')) time += ".000";
  return {text_at(event, "seq"), time, text_at(event, "kind"), text_at(event, "message")};
}

void print_events(const json::array& events, const std::string& zone) {
  if (events.empty()) return;
  std::vector<Row> rows{event_headings(zone)};
  for (const json::value& event : events) rows.push_back(event_row(event.as_object(), zone));
  say_line("");
  print_table(rows);
}

void note_kept_since(const Object& page, const std::string& zone) {
  const std::optional<Instant> kept = instant_at(page, "kept_since");
  const std::optional<Instant> since = instant_at(page, "since");
  if (kept && (!since || *since <= *kept))
    note("What came before {} {} is no longer kept.", local_time(*kept, zone), zone);
}

Outcome<> print_history(const Arguments& arguments, const Pages& pages, const std::string& zone,
                        const Listing& listing) {
  Object about;
  RETICK_TRY(print_list(arguments, noting_first(pages, about), listing));
  if (arguments.has("since")) about["since"] = format_instant(arguments.instant("since", zone).value_or(Instant()));
  note_kept_since(about, zone);
  return {};
}

Pages noting_first(Pages pages, Object& about) {
  return [pages = std::move(pages), &about](QueryFields paging) -> Outcome<Object> {
    RETICK_LET(page, pages(std::move(paging)));
    if (!about.empty()) return page;
    for (const auto& [key, value] : page) {
      if (key != "items") about[key] = value;
    }
    return page;
  };
}

std::vector<Command> history_commands() { return {runs_command(), why_command(), missed_command(), audit_command()}; }

}  // namespace retick::cli
