// Reads request bodies. Each refusal names the field, and says what would be right.
#pragma once

#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/commands/refusal.h"

namespace retick::api {

namespace json = boost::json;

// An empty body is an empty object.
Result<json::value> parse_body(std::string_view body);

// `wanted` is "a string", for one.
std::unexpected<Refusal> wrong_type(std::string_view field, std::string_view wanted, const json::value& value);

Admitted<bool> read_flag(std::string_view field, const json::value& value);
Admitted<std::int64_t> read_number(std::string_view field, const json::value& value);
Admitted<std::string> read_text(std::string_view field, const json::value& value);
Admitted<std::vector<std::string>> read_texts(std::string_view field, const json::value& value);

// An object with known keys, in which null is the same as no key. It must not outlive the value.
class Fields {
 public:
  // `prefix` comes before each key in a refusal, as "http." does.
  static Admitted<Fields> of(const json::value& value, std::span<const std::string_view> keys,
                             std::string_view prefix = {});

  const json::value* find(std::string_view key) const;

  // `read` is one of the functions above.
  template <typename T>
  using Read = Admitted<T> (*)(std::string_view, const json::value&);

  template <typename T>
  Admitted<std::optional<T>> optional(std::string_view key, Read<T> read) const {
    const json::value* value = find(key);
    if (value == nullptr) return std::optional<T>();
    RETICK_LET(found, read(field(key), *value));
    return std::optional<T>(std::move(found));
  }

  template <typename T>
  Admitted<T> or_empty(std::string_view key, Read<T> read) const {
    const json::value* value = find(key);
    return value != nullptr ? read(field(key), *value) : T{};
  }

  template <typename T>
  Admitted<T> required(std::string_view key, Read<T> read) const {
    const json::value* value = find(key);
    return value != nullptr ? read(field(key), *value) : invalid(field(key), "is required");
  }

 private:
  Fields(const json::object& object, std::string_view prefix) : object_(&object), prefix_(prefix) {}

  std::string field(std::string_view key) const { return std::string(prefix_).append(key); }

  const json::object* object_;
  std::string_view prefix_;
};

}  // namespace retick::api
