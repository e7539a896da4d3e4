#include <thread>

#include "history/audit/format.h"
#include "tools/cli/history/common.h"

namespace retick::cli {
namespace {

constexpr Millis kFollowInterval{200};
constexpr std::initializer_list<const char*> kFilters{"job", "run", "kind", "account", "executor"};

Outcome<AuditFormat> format_of(const Arguments& arguments) {
  const std::string name = arguments.text("format", arguments.json() ? "jsonl" : "text");
  const std::optional<AuditFormat> format = audit_format_named(name);
  if (!format) return misuse("format", "{} is not a format; use text, jsonl or csv", quote(name));
  if (arguments.json() && format != AuditFormat::jsonl)
    return misuse("format", "--json means jsonl; give only one of them");
  return *format;
}

// Goes on until it has written --limit events, or is interrupted. It waits for a server that has gone away.
Outcome<> follow(const Arguments& arguments, const Pages& pages, const std::function<void(const Object&)>& write) {
  std::string cursor = arguments.has("since") || arguments.has("run") ? "" : "end";
  std::uint64_t left = arguments.number("limit") != 0 ? arguments.number("limit") : kIdMax;
  bool is_reached = false;
  for (bool is_lost = false; left > 0 && std::ferror(stdout) == 0;) {
    const Outcome<Object> page =
        pages({{"limit", std::to_string(std::min<std::uint64_t>(left, 1'000))}, {"cursor", cursor}});
    if (!page && (!is_reached || page.error().kind != Failure::Kind::unreachable)) return std::unexpected(page.error());
    if (!page && !is_lost) note("{}; waiting for it to come back", page.error().message);
    is_lost = !page;
    if (page) {
      if (!std::exchange(is_reached, true)) note("Following; Ctrl-C ends it.");
      for (const json::value& event : list_at(*page, "items")) write(event.as_object());
      left -= list_at(*page, "items").size();
      cursor = text_at(*page, "follow");
    }
    if (left > 0 && (!page || text_at(*page, "next").empty())) std::this_thread::sleep_for(kFollowInterval);
  }
  return {};
}

Outcome<> audit(const Arguments& arguments) {
  RETICK_LET(format, format_of(arguments));
  if (arguments.flag("follow") && arguments.has("until"))
    return misuse("until", "following has no end; leave it out, or -f");
  RETICK_LET(source, HistorySource::open(arguments));
  const std::string zone = zone_for(arguments, source);
  RETICK_LET(filter, filter_of(arguments, kFilters, zone));
  const Pages pages = pages_of(source, &HistorySource::audit, filter);
  if (!arguments.flag("follow") && (arguments.json() || format == AuditFormat::text)) {
    return print_history(arguments, pages, zone,
                         {.headings = event_headings(zone),
                          .row = [&](const Object& event) { return event_row(event, zone); },
                          .if_empty = "No event matches."});
  }
  // Not before the query is known to be sound.
  std::string opening = audit_opening(format);
  const auto write = [&](const Object& event) {
    write_out(std::exchange(opening, {}) + audit_line(format, event, zone));
  };
  if (arguments.flag("follow")) return follow(arguments, pages, write);
  RETICK_TRY(visit_items(pages, arguments.number("limit"), write));
  write_out(opening);
  return {};
}

Outcome<> digest(const Arguments& arguments) {
  for (const char* filter : kFilters) {
    if (arguments.has(filter)) return misuse(filter, "a digest covers every event in its range; leave it out");
  }
  RETICK_LET(source, HistorySource::open(arguments));
  RETICK_LET(filter, filter_of(arguments, {"check"}, arguments.zone()));
  if (arguments.has("check") && arguments.text("check").empty())
    return misuse("check", "is empty; give the digest's line");
  RETICK_LET(answer, source.digest(filter));
  const std::string range = fmt::format("{} to {}", text_at(answer, "first"), text_at(answer, "last"));
  const bool differs = arguments.has("check") && !flag_at(answer, "matches");
  if (arguments.json()) {
    print_json(answer);
  } else if (arguments.has("check") && !differs) {
    say("The digest matches: events {} are as they were.", range);
  } else {
    say_line(text_at(answer, "line"));
  }
  if (differs)
    return fail("the digest does not match: events {} have changed, or the line has, or it is another journal's",
                range);
  return {};
}

Command digest_command() {
  Command command{.name = "digest",
                  .summary = "Print a SHA-256 of a range of events to keep elsewhere, or check one",
                  .details = "It is the same for the data folder, a backup and an export, even a redacted one.",
                  .examples =
                      "retick audit digest --since 2027-01-01 --until 2027-01-02 > january-1.digest\n"
                      "retick audit digest --check \"$(cat january-1.digest)\"",
                  .options = {{"since", "TIME", "From then on (default: where the history begins)"},
                              {"until", "TIME", "Up to then (default: where it ends)"},
                              {"check", "LINE", "Compute this earlier digest again; exit 1 unless it matches"},
                              kZoneOption},
                  .run = digest};
  // Hidden, so that one that is given before the word `digest` is refused and not ignored.
  for (const char* filter : kFilters) command.options.push_back({.name = filter});
  return command;
}

}  // namespace

Command audit_command() {
  return {.name = "audit",
          .summary = "List the journal's events, oldest first",
          .details = kWhere,
          .examples =
              "retick audit --since '10m ago'\n"
              "retick audit --job backup --kind save_job,pause_job\n"
              "retick audit --account deploy --format csv > deploy.csv\n"
              "retick audit -f --kind command",
          .options = {{"job", "NAME", "Only those of this job"},
                      {"run", "ID", "Only those of this run"},
                      {"executor", "NAME", "Only those of this executor"},
                      {"account", "NAME", "Only what was done with this token"},
                      {"kind", "LIST", "Only these kinds, with commas"},
                      {"since", "TIME", "Only from then on"},
                      {"until", "TIME", "Only up to then"},
                      {.name = "follow",
                       .help = "Go on with new events, from now or from --since",
                       .type = Type::flag,
                       .letter = 'f'},
                      {"format", "FORMAT", "text, jsonl or csv; the last two list all unless --limit is given"},
                      kZoneOption,
                      kLimitOption},
          .run = audit,
          .commands = {digest_command()}};
}

}  // namespace retick::cli
