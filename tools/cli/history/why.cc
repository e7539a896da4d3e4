#include "base/time_text.h"
#include "tools/cli/history/common.h"

namespace retick::cli {
namespace {

constexpr std::size_t kAdviceLinesMax = 5;

// "trigger 1ms, queue 0s, ..."
std::string stages_of(const Object& answer) {
  std::string text;
  for (const json::value& item : list_at(answer, "stages")) {
    const Object& stage = item.as_object();
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", text_at(stage, "stage"),
                        format_duration(Millis(number_at(stage, "ms"))));
  }
  return text;
}

Outcome<> why_at(const Arguments& arguments, HistorySource& source) {
  RETICK_LET(answer,
             source.why(arguments.text("JOB"), {{"at", arguments.text("at")}, {"zone", arguments.text("zone")}}));
  if (arguments.json()) return print_item(arguments, answer, "");
  const std::string zone = text_at(answer, "zone");
  say_line(text_at(answer, "message"));
  say_line("");
  std::vector<Row> rows{{"due", time_at(answer, "due", zone) + ' ' + zone},
                        {"outcome", text_at(answer, "outcome")},
                        {"reason", text_at(answer, "reason")},
                        {"stages", stages_of(answer)},
                        {"what to do", text_at(answer, "advice")}};
  std::erase_if(rows, [](const Row& row) { return row.back().empty(); });
  print_table(rows);
  print_events(list_at(answer, "events"), zone);
  return {};
}

bool is_success(const Object& item) { return text_at(item, "outcome") == "succeeded"; }

// The end of a page may have parted a stretch of successes.
void add_stretch(std::vector<Object>& stretches, const Object& item, bool fold) {
  if (!fold || stretches.empty() || !is_success(stretches.back()) || !is_success(item) ||
      !flag_at(stretches.back(), "ends_page")) {
    return stretches.push_back(item);
  }
  Object& before = stretches.back();
  before["count"] = number_at(before, "count") + number_at(item, "count");
  for (const char* key : {"last", "last_run"}) before[key] = item.at(key);
  before["ends_page"] = flag_at(item, "ends_page");
}

Row stretch_row(const Object& item, const std::string& zone) {
  const bool is_long = text_at(item, "first") != text_at(item, "last");
  const std::string what = is_long && is_success(item) ? fmt::format("All ran and succeeded, from run {} to run {}.",
                                                                     text_at(item, "run"), text_at(item, "last_run"))
                                                       : text_at(item, "message");
  return {time_at(item, "first", zone), is_long ? time_at(item, "last", zone) : "",
          text_at(item, "count"),       text_at(item, "outcome"),
          text_at(item, "reason"),      what};
}

// For the first stretch with each outcome and reason.
void print_advice(const std::vector<Object>& items) {
  std::vector<Row> rows;
  for (const Object& item : items) {
    const std::string label = "  " + text_at(item, text_at(item, "reason") == "ran" ? "outcome" : "reason");
    const bool is_new = std::ranges::none_of(rows, [&](const Row& row) { return row.front() == label; });
    if (is_new && !text_at(item, "advice").empty() && rows.size() < kAdviceLinesMax)
      rows.push_back({label, text_at(item, "advice")});
  }
  if (rows.empty()) return;
  say_line("");
  say_line("What to do:");
  print_table(rows);
}

// Later pages take their range from the first, so that "2h ago" stays the same instant.
Pages slot_pages(const Arguments& arguments, HistorySource& source, const Object& about) {
  return [&](QueryFields fields) {
    for (const char* key : {"since", "until"})
      fields.emplace_back(key, about.empty() ? arguments.text(key) : text_at(about, key));
    fields.emplace_back("zone", arguments.text("zone"));
    fields.emplace_back("fold", arguments.flag("each") ? "false" : "true");
    return source.slots(arguments.text("JOB"), std::move(fields));
  };
}

Outcome<> why_between(const Arguments& arguments, HistorySource& source) {
  Object about;
  const Pages pages = noting_first(slot_pages(arguments, source, about), about);
  if (arguments.json()) {
    RETICK_TRY(visit_items(pages, arguments.number("limit"), [&](Object item) {
      for (const char* key : {"job", "zone"}) item[key] = about[key];
      print_json(item);
    }));
    return {};
  }
  std::vector<Object> stretches;
  ProgressBar bar("Reading the history");
  const Pages marked = [&](QueryFields paging) {
    if (!stretches.empty()) {
      stretches.back()["ends_page"] = true;
      const Instant first = *instant_at(stretches.front(), "first");
      bar.show((*instant_at(stretches.back(), "last") - first).count(), (*instant_at(about, "until") - first).count());
    }
    return pages(std::move(paging));
  };
  const std::uint64_t limit = arguments.number("limit", 100);
  RETICK_LET(more, visit_items(marked, limit,
                               [&](const Object& item) { add_stretch(stretches, item, !arguments.flag("each")); }));
  bar.clear();
  const std::string zone = text_at(about, "zone");
  std::vector<Row> rows{{fmt::format("FIRST ({})", zone), "LAST", "SLOTS", "OUTCOME", "REASON", "WHAT"}};
  for (const Object& item : stretches) rows.push_back(stretch_row(item, zone));
  if (stretches.empty()) {
    say("{} had no slot from {} to {} {}; --at says why a time was not due.", arguments.text("JOB"),
        time_at(about, "since", zone), time_at(about, "until", zone), zone);
  } else {
    print_table(rows);
  }
  print_advice(stretches);
  if (more) note_more(stretches.size());
  if (!arguments.has("since")) note_kept_since(about, zone);
  return {};
}

Outcome<> why(const Arguments& arguments) {
  const bool is_range = !arguments.text("since").empty() || !arguments.text("until").empty();
  if (is_range == arguments.has("at"))
    return misuse("", "`retick why` needs --at TIME for one slot, or else --since and --until for many");
  for (const char* option : {"each", "limit"}) {
    if (!is_range && arguments.has(option)) return misuse(option, "it goes with --since or --until; leave it out");
  }
  RETICK_LET(source, HistorySource::open(arguments));
  return is_range ? why_between(arguments, source) : why_at(arguments, source);
}

// "backup (12), report (3) and 7 more"
std::string jobs_of(const Object& reason) {
  constexpr std::size_t kShownMax = 3;
  std::string text;
  const json::array& jobs = list_at(reason, "jobs");
  for (const json::value& job : std::span(jobs.data(), std::min(jobs.size(), kShownMax))) {
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", text_at(job.as_object(), "job"),
                        text_at(job.as_object(), "count"));
  }
  const std::uint64_t all = number_at(reason, "job_count");
  return all > kShownMax ? fmt::format("{} and {} more", text, all - kShownMax) : text;
}

void print_summary(const Object& about) {
  for (const bool faults : {true, false}) {
    std::vector<Row> rows{{faults ? "FAULT" : "ON PURPOSE", "SLOTS", "JOBS"}};
    for (const json::value& item : list_at(about, "reasons")) {
      const Object& reason = item.as_object();
      if (flag_at(reason, "fault") == faults)
        rows.push_back({text_at(reason, "reason"), text_at(reason, "count"), jobs_of(reason)});
    }
    if (rows.size() == 1) continue;
    print_table(rows);
    say_line("");
  }
}

void print_missed(const std::vector<Object>& stretches, const std::string& zone) {
  std::vector<Row> rows{{"JOB", fmt::format("FIRST ({})", zone), "LAST", "SLOTS", "REASON", "WHAT"}};
  for (const Object& item : stretches) {
    rows.push_back({text_at(item, "job"), time_at(item, "first", zone),
                    number_at(item, "count") > 1 ? time_at(item, "last", zone) : "", text_at(item, "count"),
                    text_at(item, "reason"), text_at(item, "message")});
  }
  print_table(rows);
  print_advice(stretches);
}

Outcome<> missed(const Arguments& arguments) {
  RETICK_LET(source, HistorySource::open(arguments));
  const std::string zone = zone_for(arguments, source);
  RETICK_LET(filter, filter_of(arguments, {"job", "group", "reason"}, zone));
  filter.emplace_back("zone", zone);
  Object about;
  const Pages pages = noting_first(pages_of(source, &HistorySource::missed, filter), about);
  std::vector<Object> stretches;
  const bool summary_only = arguments.flag("summary");
  const std::uint64_t limit = summary_only ? 1 : arguments.number("limit", arguments.json() ? 0 : 20);
  RETICK_LET(more, visit_items(pages, limit, [&](Object item) {
               item["zone"] = zone;
               if (!summary_only) arguments.json() ? print_json(item) : stretches.push_back(std::move(item));
             }));
  if (arguments.json() && summary_only) {
    for (const json::value& reason : list_at(about, "reasons")) print_json(reason.as_object());
  }
  if (!arguments.json()) {
    print_summary(about);
    if (!stretches.empty()) print_missed(stretches, zone);
    if (list_at(about, "reasons").empty())
      say("No slot {} up to {} {}.", filter.size() > 1 ? "that matches was missed" : "was missed",
          time_at(about, "until", zone), zone);
    if (more && !summary_only) note_more(limit);
  }
  note_kept_since(about, zone);
  return {};
}

}  // namespace

Command why_command() {
  return {.name = "why",
          .summary = "Explain what became of a job's slot, or of all its slots in a range",
          .details = kWhere,
          .examples =
              "retick why backup --at '2027-01-05 02:00'\n"
              "retick why backup --at 02:00 --json\n"
              "retick why sync --since '2h ago'",
          .options = {required_argument("JOB", "The job, even if it has been removed"),
                      {"at", "TIME", "When it was due: '2027-01-05 02:00', 02:00, '2h ago'"},
                      {"since", "TIME", "All its slots from then on"},
                      {"until", "TIME", "All its slots up to then (default: now)"},
                      {.name = "each",
                       .help = "A line for each slot, not for each stretch with one fate",
                       .type = Type::flag},
                      kZoneOption,
                      kLimitOption},
          .run = why};
}

Command missed_command() {
  return {.name = "missed",
          .summary = "List the slots that did not run, by reason",
          .details = kWhere,
          .examples =
              "retick missed --since '1d ago'\n"
              "retick missed --group billing --reason server_down,no_executor\n"
              "retick missed --summary --json",
          .options = {{"job", "NAME", "Only this job's"},
                      {"group", "NAME", "Only those of this group's jobs"},
                      {"reason", "LIST", "Only with these reasons, with commas"},
                      {"since", "TIME", "Only slots from then on"},
                      {"until", "TIME", "Only slots up to then"},
                      {.name = "summary", .help = "Only the counts by reason and job", .type = Type::flag},
                      kZoneOption,
                      kLimitOption},
          .run = missed};
}

}  // namespace retick::cli
