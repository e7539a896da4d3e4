#include "server/api/json_input.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <algorithm>
#include <limits>

#include "base/utf8.h"

namespace retick::api {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::size_t kDepthMax = 16;

// The parser keeps the last of two members with one key, which would hide a mistake. `text` is valid JSON.
std::optional<std::string_view> find_repeated_key(std::string_view text) {
  std::vector<std::string_view> keys;
  std::vector<std::ptrdiff_t> objects;  // Where the keys of each open object begin.
  std::string_view last_string;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      const std::size_t first = ++at;
      while (text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      last_string = text.substr(first, at - first);
    } else if (text[at] == ':') {
      keys.push_back(last_string);
    } else if (text[at] == '{') {
      objects.push_back(std::ssize(keys));
    } else if (text[at] == '}') {
      const auto own = keys.begin() + objects.back();
      std::sort(own, keys.end());
      if (const auto twice = std::adjacent_find(own, keys.end()); twice != keys.end()) return *twice;
      keys.erase(own, keys.end());
      objects.pop_back();
    }
  }
  return std::nullopt;
}

std::string_view describe(const json::value& value) {
  if (value.is_null()) return "null";
  if (value.is_bool()) return value.get_bool() ? "true" : "false";
  if (value.is_double()) return "a number with a fraction or an exponent";
  if (value.is_number()) return "a number";
  if (value.is_string()) return "a string";
  return value.is_array() ? "an array" : "an object";
}

}  // namespace

Result<json::value> parse_body(std::string_view body) {
  if (body.starts_with(kByteOrderMark)) body.remove_prefix(kByteOrderMark.size());
  if (body.empty()) return json::value(json::object());

  json::parser parser({}, {.max_depth = kDepthMax});
  parser.reset(json::make_shared_resource<json::monotonic_resource>());  // A large document is then quick to free.
  json::error_code error;
  const std::size_t read = parser.write(body.data(), body.size(), error);
  if (error) {
    if (!is_utf8(body)) return fail("the body is not UTF-8");
    if (error == json::error::too_deep) return fail("the body is nested more than {} levels deep", kDepthMax);
    return fail("the body is not JSON: {} at byte {}", error.message(), read);
  }
  if (const auto key = find_repeated_key(body)) return fail("the body has the key {} twice in one object", quote(*key));
  return parser.release();
}

std::unexpected<Refusal> wrong_type(std::string_view field, std::string_view wanted, const json::value& value) {
  return invalid(field, "must be {}, not {}", wanted, describe(value));
}

Admitted<bool> read_flag(std::string_view field, const json::value& value) {
  if (!value.is_bool()) return wrong_type(field, "true or false", value);
  return value.get_bool();
}

Admitted<std::int64_t> read_number(std::string_view field, const json::value& value) {
  if (value.is_uint64()) return std::numeric_limits<std::int64_t>::max();  // Past every limit.
  if (!value.is_int64()) return wrong_type(field, "a whole number", value);
  return value.get_int64();
}

Admitted<std::string> read_text(std::string_view field, const json::value& value) {
  if (!value.is_string()) return wrong_type(field, "a string", value);
  return std::string(value.get_string());
}

Admitted<std::vector<std::string>> read_texts(std::string_view field, const json::value& value) {
  if (!value.is_array()) return wrong_type(field, "an array of strings", value);
  std::vector<std::string> texts;
  for (const json::value& element : value.get_array()) {
    if (!element.is_string()) return invalid(field, "must hold only strings, not {}", describe(element));
    texts.emplace_back(element.get_string());
  }
  return texts;
}

Admitted<Fields> Fields::of(const json::value& value, std::span<const std::string_view> keys, std::string_view prefix) {
  if (!value.is_object()) return invalid("", "the body must be an object, not {}", describe(value));
  for (const auto& member : value.get_object()) {
    const std::string_view key = member.key();
    if (std::ranges::find(keys, key) != keys.end()) continue;
    auto refusal = unknown_key(key, keys);
    refusal.error().field.insert(0, prefix);
    return refusal;
  }
  return Fields(value.get_object(), prefix);
}

const json::value* Fields::find(std::string_view key) const {
  const json::value* value = object_->if_contains(key);
  return value != nullptr && !value->is_null() ? value : nullptr;
}

}  // namespace retick::api
