#include "history/record_json.h"

#include <boost/json/value.hpp>

#include <set>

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

// "+2027-01-05 -2027-01-06"
std::string days_changed(const json::value& change) {
  std::string text;
  for (const auto& [sign, in, not_in] : {std::tuple('+', "new", "old"), std::tuple('-', "old", "new")}) {
    const json::array& others = change.at(not_in).as_array();
    const std::set<std::string_view> known = [&] {
      std::set<std::string_view> days;
      for (const json::value& day : others) days.insert(day.as_string());
      return days;
    }();
    for (const json::value& day : change.at(in).as_array()) {
      if (!known.contains(day.as_string())) text += fmt::format(" {}{}", sign, std::string_view(day.as_string()));
    }
  }
  return shown_in_line(json::value(text));
}

JsonObject days_json(const Event& event) {
  JsonObject fields = describe_event(event);
  const auto days = [&](const char* key) { return fields.contains(key) ? std::move(fields[key]) : json::array(); };
  return {{"exclude", days("exclude")}, {"extra", days("extra")}};
}

void tell_calendar(JsonObject& out, const Record& record, Catalog& catalog) {
  const CalendarVersion* before = last_until(catalog.calendar_versions(name_of(record.event)), record.seq - 1);
  if (before == nullptr || before->days == nullptr) return;
  JsonObject changes = changes_between(days_json(before->event), days_json(record.event));
  const char* separator = ": ";
  for (const auto& [key, change] : changes) {
    out["message"].as_string() +=
        fmt::format("{}{}{}", std::exchange(separator, ", "), std::string_view(key), days_changed(change));
  }
  out["changes"] = std::move(changes);
}

}  // namespace

JsonObject record_json(const Record& record, Catalog& catalog, const json::storage_ptr& memory) {
  JsonObject fields = describe_event(record.event, catalog.names_at(record.seq));
  JsonObject out({{"seq", record.seq}, {"time", format_instant(record.time)}}, fields.size() + 2, memory);
  for (auto& field : fields) out.emplace(field.key(), std::move(field.value()));
  if (const auto* save = record.event.as<command::SaveJob>())
    tell_save(out, catalog.job(save->job()), record.seq, catalog);
  if ((trait(record.event) & kTraits<command::SetCalendar, command::RemoveCalendar>) != 0) {
    tell_calendar(out, record, catalog);
  }
  if (!record.event.text.empty() && record.event.text.bytes().empty()) out["redacted"] = true;
  return out;
}

}  // namespace retick::history
