#include "base/time_text.h"
#include "tools/cli/history/common.h"

namespace retick::cli {
namespace {

constexpr std::size_t kMessageSizeMax = 60;

Row run_headings(const std::string& zone) {
  return {"RUN", "JOB", fmt::format("DUE ({})", zone), "STATUS", "TOOK", "EXECUTOR", "MESSAGE"};
}

Row run_row(const Object& run, const std::string& zone) {
  std::string job = text_at(run, "job");
  if (number_at(run, "shards") > 1) job += fmt::format(" (shard {})", number_at(run, "shard"));
  if (number_at(run, "attempt") > 1) job += fmt::format(" (attempt {})", number_at(run, "attempt"));
  const bool timed = !text_at(run, "duration_ms").empty();
  std::string message = text_at(run, text_at(run, "message").empty() ? "reason" : "message");
  for (const char* key : {"contradiction", "late_result"}) {
    const json::value* later = run.if_contains(key);
    if (later == nullptr || !later->is_object()) continue;
    message = fmt::format("(later reported: {}) {}", text_at(later->get_object(), "status"), message);
  }
  return {text_at(run, "id"),
          job,
          time_at(run, "due", zone),
          text_at(run, "status"),
          timed ? format_duration(Millis(number_at(run, "duration_ms"))) : "",
          text_at(run, "executor"),
          shortened(message, kMessageSizeMax)};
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
  return print_history(arguments, pages_of(source, &HistorySource::runs, filter), zone,
                       {.headings = run_headings(zone),
                        .row = [&](const Object& run) { return run_row(run, zone); },
                        .if_empty = filter.empty() ? "Nothing has run yet." : "No run matches.",
                        .rows = 20});
}

}  // namespace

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

}  // namespace retick::cli
