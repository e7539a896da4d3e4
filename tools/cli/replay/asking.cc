#include "tools/cli/replay/asking.h"

#include <algorithm>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "tools/cli/client/history_source.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/framework/progress.h"

namespace retick::cli {

bool asks_server(const Arguments& arguments) {
  return arguments.typed("server") || (arguments.has("server") && !arguments.typed("data"));
}

std::string zone_for_replay(const Arguments& arguments, const std::string& job) {
  if (job.empty() || arguments.has("zone")) return arguments.zone();
  Outcome<HistorySource> source = HistorySource::open(arguments);
  const std::string zone = source ? source->zone_of(job) : "";
  return arguments.zone(check_zone_name(zone) ? zone : "");
}

QueryFields fields_of(const Arguments& arguments, std::initializer_list<std::string_view> options,
                      const std::string& zone) {
  QueryFields fields{{"zone", zone}};
  for (const std::string_view option : options) {
    if (!arguments.has(option)) continue;
    fields.emplace_back(option, arguments.text(option));
    std::ranges::replace(fields.back().first, '-', '_');
  }
  return fields;
}

Failure failure_of(const QueryError& error) {
  const bool is_usage = error.kind == QueryError::Kind::bad_field;
  return {is_usage ? Failure::Kind::usage : Failure::Kind::failed, error.field, error.message};
}

Outcome<Object> ask_journal(const Arguments& arguments, const QueryFields& fields, const LocalQuestion& question) {
  RETICK_LET(data, data_folder(arguments));
  RETICK_LET(journal, Journal::open(data));
  ProgressBar bar("Replaying");
  Answer<Object> answer = question({journal, fields, now(), [&bar](Seq done, Seq total) {
                                      bar.show(done, total);
                                      return Result<>();
                                    }});
  if (!answer) return std::unexpected(failure_of(answer.error()));
  return std::move(*answer);
}

Outcome<Object> ask_replay(const Arguments& arguments, std::string_view route, const QueryFields& fields,
                           const LocalQuestion& question) {
  if (asks_server(arguments)) return call_once(arguments, "GET", api_path({"replay", route}, fields));
  return ask_journal(arguments, fields, question);
}

std::string with_local_times(std::string_view text, const std::string& zone) {
  constexpr std::size_t kDateSize = 10;
  constexpr std::size_t kTimeSizeMax = 24;
  std::string shown;
  while (!text.empty()) {
    const bool may_be_time = text.size() > kDateSize && text[kDateSize] == 'T' && text[4] == '-';
    const std::size_t size = may_be_time ? text.substr(0, kTimeSizeMax).find('Z') + 1 : 0;
    const Result<Instant> time = size > kDateSize ? parse_instant(text.substr(0, size), "UTC", now()) : fail("");
    shown += time ? local_time(*time, zone) : std::string(1, text.front());
    text.remove_prefix(time ? size : 1);
  }
  return shown;
}

std::vector<std::string> change_lines(const json::array& changes, const std::string& zone) {
  std::vector<std::string> lines;
  for (const json::value& value : changes) {
    const auto side = [&](std::string_view key) {
      const std::string text = text_at(value.as_object(), key);
      return text.empty() ? "none" : with_local_times(text, zone);
    };
    lines.push_back(fmt::format("{}: {} -> {}", text_at(value.as_object(), "key"), side("was"), side("now")));
  }
  return lines;
}

void say_rest(const Object& section) {
  const std::uint64_t rest = number_at(section, "total") - list_at(section, "items").size();
  if (rest > 0) say("... and {} more; --limit N shows more", rest);
}

}  // namespace retick::cli
