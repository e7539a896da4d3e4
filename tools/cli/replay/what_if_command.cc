#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "server/replay/spec_change.h"
#include "tools/cli/commands/job_keys.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/replay/asking.h"
#include "tools/cli/replay/replay_commands.h"

namespace retick::cli {
namespace {

std::string fate_text(const Object& item, std::string_view side, const std::string& zone) {
  const Object& fate = object_at(item, side);
  if (fate.empty()) return text_at(item, "cause") == "slot" ? "no slot" : "not triggered";
  std::string text = text_at(fate, "status");
  if (fate.contains("reason")) text += fmt::format(" ({})", text_at(fate, "reason"));
  if (fate.contains("started")) {
    constexpr std::size_t kDateSize = 11;
    std::string time = time_at(fate, "started", zone);
    if (time.starts_with(time_at(item, "due", zone).substr(0, kDateSize))) time.erase(0, kDateSize);
    text += fmt::format(", sent {} to {}", time, text_at(fate, "executor"));
  }
  for (const char* count : {"attempts", "shards"}) {
    if (fate.contains(count)) text += fmt::format(", {} {}", number_at(fate, count), count);
  }
  return text;
}

void print_tallies(const Object& answer) {
  const Object& was = object_at(answer, "was");
  const Object& would_be = object_at(answer, "would_be");
  std::vector<Row> rows{{"OUTCOME", "WAS", "WOULD BE"}};
  for (const Status status : EnumValuesStatus()) {
    const char* name = EnumNameStatus(status);
    if (!was.contains(name) && !would_be.contains(name)) continue;
    rows.push_back({name, std::to_string(number_at(was, name)), std::to_string(number_at(would_be, name))});
  }
  if (rows.size() == 1) return;
  say_line("");
  print_table(rows);
}

void print_changed_slots(const Object& answer, const std::string& zone) {
  say_line("");
  if (number_at(answer, "total") == 0) return say_line("No slot changes.");
  say("{} would change:", count_of(number_at(answer, "total"), "slot"));
  std::vector<Row> rows{{"JOB", "DUE", "WAS", "WOULD BE"}};
  for (const json::value& value : list_at(answer, "items")) {
    const Object& item = value.as_object();
    const std::string cause = text_at(item, "cause");
    rows.push_back({text_at(item, "job"), time_at(item, "due", zone) + (cause == "slot" ? "" : " (" + cause + ")"),
                    fate_text(item, "was", zone),
                    fate_text(item, "would_be", zone) + (flag_at(item, "assumed") ? " [assumed]" : "")});
  }
  print_table(rows);
  say_rest(answer);
}

void print_other_jobs(const Object& others) {
  if (number_at(others, "total") == 0) return;
  std::vector<Row> rows{{"OTHER JOB", "SLOTS THAT CHANGE"}};
  for (const json::value& item : list_at(others, "items")) {
    rows.push_back({text_at(item.as_object(), "job"), text_at(item.as_object(), "total")});
  }
  say_line("");
  print_table(rows);
  say_rest(others);
}

void print_what_if(const Object& answer, const std::string& zone) {
  const std::vector<std::string> changes = change_lines(list_at(answer, "changes"), zone);
  say("{} from {} to {} {}, with {}", text_at(answer, "job"), time_at(answer, "since", zone),
      time_at(answer, "until", zone), zone, changes.empty() ? "no change at its start." : "these changes:");
  for (const std::string& line : changes) say("  {}", line);
  print_tallies(answer);
  print_changed_slots(answer, zone);
  print_other_jobs(object_at(answer, "other_jobs"));
  say_line("");
  say_line("Assumptions:");
  for (const json::value& line : list_at(answer, "assumptions")) say("- {}", text_of(line));
}

Outcome<Object> ask_what_if(const Arguments& arguments, const std::string& job, const std::string& zone) {
  RETICK_LET(keys, job_keys(arguments, {{"zone", zone}}));
  QueryFields fields = fields_of(arguments, {"since", "until", "assume-duration", "assume-result", "limit"}, zone);
  if (asks_server(arguments)) return call_once(arguments, "POST", api_path({"jobs", job, "what-if"}, fields), keys);
  // Through text, as to a server, so that numbers have the types that the checks expect.
  const Admitted<SpecChange> change = read_spec_change(json::parse(json::serialize(keys)), now());
  if (!change) return misuse(change.error().field, "{}", change.error().message);
  fields.emplace_back("job", job);
  return ask_journal(arguments, fields, [&](const ReplayQuery& query) { return replay_what_if(query, *change); });
}

}  // namespace

Outcome<> show_what_if(const Arguments& arguments) {
  const std::string job = arguments.text("JOB");
  const std::string zone = zone_for_replay(arguments, job);
  RETICK_LET(answer, ask_what_if(arguments, job, zone));
  if (arguments.json()) {
    print_json(answer);
  } else {
    print_what_if(answer, zone);
  }
  return {};
}

}  // namespace retick::cli
