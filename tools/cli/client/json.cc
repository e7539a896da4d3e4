#include "tools/cli/client/json.h"

#include <boost/json/serialize.hpp>

#include <algorithm>
#include <array>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

constexpr auto kTimeKeys =
    std::to_array<std::string_view>({"at", "start", "end", "next", "due", "triggered", "dispatched", "sent",
                                     "acknowledged", "started", "ended", "received"});

void add_fields(std::vector<Row>& rows, const Object& object, const std::string& prefix, std::string_view zone) {
  for (const auto& [key, value] : object) {
    const std::string name = prefix + std::string(key);
    if (value.is_object()) {
      add_fields(rows, value.get_object(), name + '.', zone);
    } else if (std::ranges::count(kTimeKeys, std::string_view(key)) > 0 && instant_at(object, key)) {
      rows.push_back({name, moment_at(object, key, zone)});
    } else if (std::string text = text_of(value); !text.empty()) {
      rows.push_back({name, std::move(text)});
    }
  }
}

}  // namespace

std::string text_of(const json::value& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return std::string(value.get_string());
  if (value.is_bool()) return value.get_bool() ? "yes" : "no";
  if (!value.is_array()) return json::serialize(value);
  std::string text;
  for (const json::value& item : value.get_array()) text += (text.empty() ? "" : ", ") + text_of(item);
  return text;
}

std::string text_at(const Object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value != nullptr ? text_of(*value) : std::string();
}

std::uint64_t number_at(const Object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  json::error_code not_a_number;
  return value != nullptr ? value->to_number<std::uint64_t>(not_a_number) : 0;
}

bool flag_at(const Object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value != nullptr && value->is_bool() && value->get_bool();
}

const json::array& list_at(const Object& object, std::string_view key) {
  static const json::array none;
  const json::value* value = object.if_contains(key);
  return value != nullptr && value->is_array() ? value->get_array() : none;
}

const Object& object_at(const Object& object, std::string_view key) {
  static const Object none;
  const json::value* value = object.if_contains(key);
  return value != nullptr && value->is_object() ? value->get_object() : none;
}

std::optional<Instant> instant_at(const Object& object, std::string_view key) {
  const Result<Instant> time = parse_instant(text_at(object, key), "UTC", now());
  return time ? std::optional(*time) : std::nullopt;
}

std::string time_at(const Object& object, std::string_view key, std::string_view zone) {
  const std::optional<Instant> time = instant_at(object, key);
  return time ? local_time(*time, zone) : std::string();
}

std::string moment_at(const Object& object, std::string_view key, std::string_view zone) {
  const std::optional<Instant> time = instant_at(object, key);
  if (!time) return {};
  const std::string_view known = check_zone_name(zone) ? zone : "UTC";
  return fmt::format("{} {} ({})", local_time(*time, known), known, from_now(*time));
}

void print_json(const Object& object) { write_out(json::serialize(object) + '\n'); }

Outcome<> print_item(const Arguments& arguments, const Object& item, std::string_view zone) {
  if (arguments.json()) {
    print_json(item);
    return {};
  }
  std::vector<Row> rows;
  add_fields(rows, item, "", zone);
  print_table(rows);
  return {};
}

Outcome<> confirm(const Arguments& arguments, const Object& answer, std::string_view sentence) {
  if (arguments.json()) {
    print_json(answer);
  } else {
    say_line(sentence);
  }
  return {};
}

}  // namespace retick::cli
