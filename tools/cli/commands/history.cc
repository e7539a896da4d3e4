// The commands that read the history.
#include "base/time_text.h"
#include "tools/cli/client/history_source.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"

namespace retick::cli {
namespace {

constexpr std::size_t kMessageSizeMax = 60;
constexpr std::string_view kWhere =
    "It reads the data folder, whether or not a server is running, unless --server is given.";

std::string zone_for(const Arguments& arguments, HistorySource& source) {
  const bool has_times = arguments.has("since") || arguments.has("until") || !arguments.json();
  const bool jobs_own = arguments.has("job") && !arguments.has("zone") && has_times;
  return arguments.zone(jobs_own ? source.zone_of(arguments.text("job")) : "");
}

// Times are read once, so that "2h ago" is the same instant for every page.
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

Row run_headings(const std::string& zone) {
  return {"RUN", "JOB", fmt::format("DUE ({})", zone), "STATUS", "TOOK", "EXECUTOR", "MESSAGE"};
}

Row run_row(const Object& run, const std::string& zone) {
  std::string job = text_at(run, "job");
  if (number_at(run, "shards") > 1) job += fmt::format(" (shard {})", number_at(run, "shard"));
  if (number_at(run, "attempt") > 1) job += fmt::format(" (attempt {})", number_at(run, "attempt"));
  const bool timed = !text_at(run, "duration_ms").empty();
  const std::string message = text_at(run, text_at(run, "message").empty() ? "reason" : "message");
  return {text_at(run, "id"),
          job,
          time_at(run, "due", zone),
          text_at(run, "status"),
          timed ? format_duration(Millis(number_at(run, "duration_ms"))) : "",
          text_at(run, "executor"),
          shortened(message, kMessageSizeMax)};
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

Outcome<> show_run(const Arguments& arguments, HistorySource& source) {
  for (const char* filter : {"job", "status", "trigger", "since", "until"}) {
    if (arguments.has(filter)) return misuse(filter, "it narrows the list of runs; leave it out, or the run's id");
  }
  RETICK_LET(run, source.run(arguments.number("RUN")));
  if (arguments.json()) return print_item(arguments, run, "");
  const std::string zone = arguments.zone(arguments.has("zone") ? "" : source.zone_of(text_at(run, "job")));
  const json::array events = list_at(run, "events");
  run.stable_erase("events");
  RETICK_TRY(print_item(arguments, run, zone));
  print_events(events, zone);
  return {};
}

Outcome<> runs(const Arguments& arguments) {
  RETICK_LET(source, HistorySource::open(arguments));
  if (arguments.has("RUN")) return show_run(arguments, source);
  const std::string zone = zone_for(arguments, source);
  RETICK_LET(filter, filter_of(arguments, {"job", "status", "trigger"}, zone));
  return print_list(arguments, pages_of(source, &HistorySource::runs, filter),
                    {.headings = run_headings(zone),
                     .row = [&](const Object& run) { return run_row(run, zone); },
                     .if_empty = filter.empty() ? "Nothing has run yet." : "No run matches.",
                     .rows = 20});
}

Outcome<> audit(const Arguments& arguments) {
  RETICK_LET(source, HistorySource::open(arguments));
  const std::string zone = zone_for(arguments, source);
  RETICK_LET(filter, filter_of(arguments, {"job", "run", "kind", "account", "executor"}, zone));
  return print_list(arguments, pages_of(source, &HistorySource::audit, filter),
                    {.headings = event_headings(zone),
                     .row = [&](const Object& event) { return event_row(event, zone); },
                     .if_empty = "No event matches."});
}

Outcome<> why(const Arguments& arguments) {
  RETICK_LET(source, HistorySource::open(arguments));
  RETICK_LET(answer,
             source.why(arguments.text("JOB"), {{"at", arguments.text("at")}, {"zone", arguments.text("zone")}}));
  if (arguments.json()) return print_item(arguments, answer, "");
  const std::string zone = text_at(answer, "zone");
  say_line(text_at(answer, "message"));
  say_line("");
  print_table({{"due", time_at(answer, "due", zone) + ' ' + zone},
               {"outcome", text_at(answer, "outcome")},
               {"reason", text_at(answer, "reason")}});
  print_events(list_at(answer, "events"), zone);
  return {};
}

Command runs_command() {
  return {.name = "runs",
          .summary = "List runs, newest first, or show one",
          .details = kWhere,
          .examples =
              "retick runs --job backup\n"
              "retick runs --status failed,timed_out --since '2h ago'\n"
              "retick runs 42",
          .options = {{"RUN", "", "Show this run in detail", Type::number, 1, kIdMax},
                      {"job", "NAME", "Only this job's"},
                      {"status", "LIST",
                       "queued, dispatched, running, unknown, succeeded, failed, timed_out, killed, lost, missed"},
                      {"trigger", "ID", "Only the shards and retries of this trigger"},
                      {"since", "TIME", "Only those opened from then on"},
                      {"until", "TIME", "Only those opened up to then"},
                      kZoneOption,
                      kLimitOption},
          .run = runs};
}

Command audit_command() {
  return {.name = "audit",
          .summary = "List the journal's events, oldest first",
          .details = kWhere,
          .examples =
              "retick audit --since '10m ago'\n"
              "retick audit --job backup --kind save_job,pause_job\n"
              "retick audit --account deploy --json",
          .options = {{"job", "NAME", "Only those of this job"},
                      {"run", "ID", "Only those of this run"},
                      {"executor", "NAME", "Only those of this executor"},
                      {"account", "NAME", "Only what was done with this token"},
                      {"kind", "LIST", "Only these kinds, with commas"},
                      {"since", "TIME", "Only from then on"},
                      {"until", "TIME", "Only up to then"},
                      kZoneOption,
                      kLimitOption},
          .run = audit};
}

Command why_command() {
  return {.name = "why",
          .summary = "Explain what became of a job's slot",
          .details = kWhere,
          .examples = "retick why backup --at '2027-01-05 02:00'\nretick why backup --at 02:00 --json",
          .options = {required_argument("JOB", "The job, even if it has been removed"),
                      {.name = "at",
                       .value = "TIME",
                       .help = "When it was due: '2027-01-05 02:00', 02:00, '2h ago'",
                       .required = true},
                      kZoneOption},
          .run = why};
}

}  // namespace

std::vector<Command> history_commands() { return {runs_command(), why_command(), audit_command()}; }

}  // namespace retick::cli
