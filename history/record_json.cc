#include "history/record_json.h"

#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "history/describe.h"
#include "history/job_json.h"

namespace retick::history {
namespace {

namespace json = boost::json;

// {key: {"old", "new"}}, with null for a key that one of them lacks.
JsonObject changes_between(const JsonObject& before, const JsonObject& after) {
  const auto value_in = [](const JsonObject& job, std::string_view key) {
    return job.contains(key) ? job.at(key) : json::value();
  };
  JsonObject changes;
  for (const JsonObject* job : {&before, &after}) {
    for (const auto& [key, value] : *job) {
      if (value_in(before, key) == value_in(after, key)) continue;
      changes[key] = JsonObject{{"old", value_in(before, key)}, {"new", value_in(after, key)}};
    }
  }
  return changes;
}

std::string shown_or_unset(const json::value& value) { return value.is_null() ? "unset" : shown_in_line(value); }

// Only the job's story tells its creation from an edit.
void tell_save(JsonObject& out, const JobStory& job, Seq seq, Catalog& catalog) {
  const Definition* before = job.definition_at(seq - 1);
  std::string message = shown_or_unset(out["job"]) + (before == nullptr ? " was created" : " was edited");
  if (out.contains("account")) message += " by " + shown_in_line(out["account"]);
  if (before != nullptr) {
    JsonObject changes = changes_between(
        job_json(before->spec(), before->action(), job.pause_at(seq - 1) != nullptr, catalog.names_at(seq)),
        out["definition"].as_object());
    const char* separator = ": ";
    for (const auto& [key, change] : changes) {
      message += fmt::format("{}{} {} -> {}", std::exchange(separator, ", "), std::string_view(key),
                             shown_or_unset(change.at("old")), shown_or_unset(change.at("new")));
    }
    out["changes"] = std::move(changes);
  }
  out["message"] = message;
}

}  // namespace

JsonObject record_json(const Record& record, Catalog& catalog) {
  JsonObject out{{"seq", record.seq}, {"time", format_instant(record.time)}};
  for (auto& field : describe_event(record.event, catalog.names_at(record.seq))) {
    out.emplace(field.key(), std::move(field.value()));
  }
  if (const auto* save = record.event.as<command::SaveJob>())
    tell_save(out, catalog.job(save->job()), record.seq, catalog);
  return out;
}

}  // namespace retick::history
