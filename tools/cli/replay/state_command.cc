#include <algorithm>

#include "tools/cli/framework/output.h"
#include "tools/cli/replay/asking.h"
#include "tools/cli/replay/replay_commands.h"

namespace retick::cli {
namespace {

using Columns = std::initializer_list<std::string_view>;

std::string heading_of(std::string_view key) {
  std::string heading(key);
  for (char& letter : heading) letter = letter == '_' ? ' ' : static_cast<char>(std::toupper(letter));
  return heading;
}

// Leaves out the columns that no item has.
void print_items(const json::array& items, Columns keys, const std::string& zone) {
  std::vector<Row> rows(items.size() + 1);
  for (const std::string_view key : keys) {
    if (std::ranges::none_of(items, [&](const json::value& item) { return item.as_object().contains(key); })) continue;
    rows[0].push_back(heading_of(key));
    for (std::size_t i = 0; i < items.size(); ++i) {
      rows[i + 1].push_back(with_local_times(text_at(items[i].as_object(), key), zone));
    }
  }
  if (!items.empty()) print_table(rows);
}

void print_section(std::string_view title, const Object& section, Columns keys, const std::string& zone) {
  say_line("");
  say("{}: {}", title, number_at(section, "total"));
  print_items(list_at(section, "items"), keys, zone);
  say_rest(section);
}

void print_moment(std::string_view lead, const Object& moment, const std::string& zone) {
  say("{} {} {}, after event {}.", lead, time_at(moment, "time", zone), zone, number_at(moment, "seq"));
  if (moment.contains("note")) say_line(with_local_times(text_at(moment, "note"), zone));
}

void print_pools(json::array pools, const std::string& zone) {
  for (json::value& pool : pools) {
    json::array waiting;
    for (const auto& [reason, count] : object_at(pool.as_object(), "waiting")) {
      waiting.emplace_back(fmt::format("{} {}", text_of(count), std::string_view(reason)));
    }
    pool.as_object()["waiting"] = std::move(waiting);
  }
  say_line("");
  say_line("Pools");
  print_items(pools, {"name", "size", "unanswered", "waiting"}, zone);
}

void print_state(const Object& state, const std::string& zone) {
  print_moment("State at", state, zone);
  if (flag_at(state, "held")) say_line("All jobs were held, after a restore.");
  print_section("Jobs", object_at(state, "jobs"),
                {"name", "group", "schedule", "state", "next", "open_triggers", "pool", "backlog"}, zone);
  print_section("Executors", object_at(state, "executors"),
                {"name", "group", "presence", "active", "capacity", "drained", "leaving"}, zone);
  print_section("Ring (due within 5s)", object_at(state, "ring"), {"job", "due", "fires"}, zone);
  print_pools(list_at(state, "pools"), zone);
  print_section("Open runs", object_at(state, "runs"),
                {"id", "job", "due", "cause", "attempt", "shard", "status", "executor", "waits_for", "stopping"}, zone);
}

// A row for each line; only the first has the `lead`.
void add_rows(std::vector<Row>& rows, Row lead, std::vector<std::string> lines) {
  if (lines.empty()) lines.emplace_back();
  for (std::string& line : lines) {
    rows.push_back(lead);
    rows.back().push_back(std::move(line));
    std::ranges::fill(lead, " ");
  }
}

void print_differences(std::string_view noun, const Object& section, const std::string& zone) {
  if (number_at(section, "total") == 0) return;
  std::vector<Row> rows{{heading_of(noun), "CHANGE", "WHAT"}};
  for (const json::value& value : list_at(section, "items")) {
    const Object& item = value.as_object();
    const bool is_run = item.contains("id");
    const std::string name =
        is_run ? fmt::format("{} ({})", text_at(item, "id"), text_at(item, "job")) : text_at(item, "name");
    std::string change = text_at(item, "change");
    if (is_run && change != "changed") change = change == "added" ? "opened" : "closed";
    std::vector<std::string> lines = change_lines(list_at(item, "changes"), zone);
    if (change == "opened" || change == "added") lines = {text_at(item, is_run ? "status" : "schedule")};
    add_rows(rows, {name, change}, std::move(lines));
  }
  say_line("");
  print_table(rows);
  say_rest(section);
}

void print_diff(const Object& diff, const std::string& zone) {
  print_moment("From", object_at(diff, "from"), zone);
  print_moment("To  ", object_at(diff, "to"), zone);
  std::uint64_t total = 0;
  for (const std::string noun : {"group", "job", "executor", "run"}) {
    print_differences(noun, object_at(diff, noun + "s"), zone);
    total += number_at(object_at(diff, noun + "s"), "total");
  }
  if (total == 0) say_line("Nothing differs.");
}

void print_steps(const Object& steps, const std::string& zone) {
  if (list_at(steps, "items").empty()) return say_line("The job has no event in that range.");
  std::vector<Row> rows{{"EVENT", fmt::format("TIME ({})", zone), "KIND", "WHAT"}};
  for (const json::value& value : list_at(steps, "items")) {
    const Object& step = value.as_object();
    std::vector<std::string> lines{with_local_times(text_at(step, "message"), zone)};
    for (const std::string& line : change_lines(list_at(step, "changes"), zone)) lines.push_back("  " + line);
    add_rows(rows, {text_at(step, "seq"), time_at(step, "time", zone), text_at(step, "kind")}, std::move(lines));
  }
  print_table(rows);
  if (number_at(steps, "next") != 0) say("There is more; go on with --from {}", number_at(steps, "next"));
}

// Which of the options that mean the same was given, or else the first.
Outcome<std::string_view> one_of(const Arguments& arguments, Columns options) {
  std::string_view given;
  for (const std::string_view option : options) {
    if (!arguments.has(option)) continue;
    if (!given.empty()) return misuse("", "give --{} or --{}, not both", given, option);
    given = option;
  }
  return given.empty() ? *options.begin() : given;
}

}  // namespace

Outcome<> show_state(const Arguments& arguments) {
  RETICK_LET(first, one_of(arguments, {"from", "at", "seq"}));
  RETICK_LET(last, one_of(arguments, {"to", "diff"}));
  RETICK_TRY(one_of(arguments, {"step", "diff"}));
  RETICK_TRY(one_of(arguments, {"step", "group"}));
  const bool steps = arguments.flag("step");
  const bool compares = !steps && (arguments.has("from") || arguments.has(last));

  const std::string zone = zone_for_replay(arguments, arguments.text("job"));
  QueryFields fields = fields_of(arguments, {"job", "group", "limit"}, zone);
  // --diff alone compares that time with now.
  if (compares && !arguments.has(first) && last == "diff") std::swap(first, last);
  fields.emplace_back(steps || compares ? "from" : "at", arguments.text(first));
  if (steps || compares) fields.emplace_back("to", arguments.text(last));

  Outcome<Object> answer = steps      ? ask_replay(arguments, "steps", fields, replay_steps)
                           : compares ? ask_replay(arguments, "diff", fields, replay_diff)
                                      : ask_replay(arguments, "state", fields, replay_state);
  if (!answer) {
    std::string& field = answer.error().field;
    if (field == "from" || field == "at" || field == "to") field = field == "to" ? last : first;
    return std::unexpected(answer.error());
  }
  if (arguments.json()) {
    print_json(*answer);
  } else {
    (steps ? print_steps : compares ? print_diff : print_state)(*answer, zone);
  }
  return {};
}

}  // namespace retick::cli
