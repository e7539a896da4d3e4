#include "server/xxl/executors/reading.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <charconv>

#include "base/utf8.h"

namespace retick::xxl {
namespace {

namespace json = boost::json;

// The UTF-16 unit that a \uXXXX at the start of the text stands for, or 0.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  return unit & 0xFC00U;
}

// One message must not cost a batch its other results. Two things in real ones are not JSON: a GBK character whose
// second byte is a backslash, and half of a surrogate pair, from Python's undecodable bytes or a cut string.
std::string mended(std::string_view body) {
  constexpr unsigned kHigh = 0xD800;
  constexpr unsigned kLow = 0xDC00;
  const bool is_double_byte = !is_utf8(body);
  std::string out;
  out.reserve(body.size());
  while (!body.empty()) {
    const unsigned unit = escaped_unit(body);
    const bool is_pair = unit == kHigh && escaped_unit(body.substr(6)) == kLow;
    const bool is_half = !is_pair && (unit == kHigh || unit == kLow);
    const bool is_wide = is_double_byte && body.size() > 1 && static_cast<unsigned char>(body[0]) > 0x80 &&
                         static_cast<unsigned char>(body[1]) >= '@';
    std::size_t size = is_wide || body[0] == '\\' ? 2 : 1;
    if (is_pair || is_half) size = is_pair ? 12 : 6;
    out.append(is_half || is_wide ? "\uFFFD" : body.substr(0, size));
    body.remove_prefix(std::min(size, body.size()));
  }
  return out;
}

Result<json::value> parse_json(std::string_view body, const json::storage_ptr& memory = {}) {
  json::parse_options options;
  options.max_depth = 128;
  options.allow_invalid_utf8 = true;
  json::error_code error;
  json::value value = json::parse(body, error, memory, options);
  if (error) value = json::parse(mended(body), error, memory, options);
  if (error) return fail("the body is not JSON: {}", error.message());
  return value;
}

// Null if it is missing, or if `value` is no object.
const json::value& member(const json::value& value, std::string_view key) {
  static const json::value kMissing;
  const json::value* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : kMissing;
}

// 0 unless it is a whole number, or the text of one.
std::int64_t number_in(const json::value& value) {
  if (const json::string* text = value.if_string()) {
    std::int64_t number = 0;
    return std::from_chars(text->begin(), text->end(), number).ptr == text->end() ? number : 0;
  }
  json::error_code error;
  const std::int64_t number = value.to_number<std::int64_t>(error);
  return error ? 0 : number;
}

std::string_view text_in(const json::value& value) { return value.is_string() ? value.get_string().subview() : ""; }

std::string message_in(const json::value& value) {
  if (value.is_null()) return {};
  return std::string(cut_utf8(value.is_string() ? text_in(value) : json::serialize(value), kMessageSizeMax));
}

Callback callback_in(const json::value& entry) {
  const RunId run{static_cast<std::uint64_t>(std::max<std::int64_t>(number_in(member(entry, "logId")), 0))};
  const std::int64_t code = number_in(member(entry, "handleCode"));
  const json::value& message = member(entry, "handleMsg");
  if (code != 0 && !message.is_null()) return {run, code, message_in(message)};
  const json::value& nested = member(entry, "executeResult");
  const json::value& nested_message = member(nested, "msg");
  return {run, code != 0 ? code : number_in(member(nested, "code")),
          message_in(nested_message.is_null() ? message : nested_message)};
}

bool is_plain_success(std::string_view body) {
  constexpr std::string_view kOpening = R"({"code":)";
  if (!body.starts_with(kOpening) || !body.ends_with('}')) return false;
  body.remove_prefix(kOpening.size() + (body[kOpening.size()] == ' ' ? 1 : 0));
  return body == "200}" || body.starts_with("200,");
}

Reply::Kind kind_of_refusal(std::string_view message) {
  const auto says = [&](std::string_view part) { return boost::algorithm::icontains(message, part); };
  // These two quote a user's words, in which anything may occur.
  if (says("handler") || says("request error")) return Reply::Kind::refused;
  if (says("uri-mapping(")) return Reply::Kind::no_such_path;
  if (says("access token") || says("access-token") || says("accessToken")) return Reply::Kind::wrong_token;
  return says("repeat") && says("logId") ? Reply::Kind::repeat : Reply::Kind::refused;
}

// A proxy may give up with a 5xx or a 408 on a request that it has passed on, and a 302 or 303 can follow the deed.
Reply::Kind kind_of_status(int status) {
  if (status == 401) return Reply::Kind::wrong_token;
  if (status == 404) return Reply::Kind::no_such_path;
  const bool is_redirect = status == 301 || status == 307 || status == 308;
  return is_redirect || (status / 100 == 4 && status != 408) ? Reply::Kind::rejected : Reply::Kind::unclear;
}

const json::value& page_in(const json::value& reply) {
  return member(reply, member(reply, "content").is_object() ? "content" : "data");
}

bool lacks_file(const json::value& page) {
  const std::string_view text = text_in(member(page, "logContent"));
  return (number_in(member(page, "toLineNum")) == 0 && text.starts_with("readLog fail")) ||
         text == "No such logid logs.";
}

}  // namespace

Reply read_reply(int status, std::string_view body) {
  if (status / 100 != 2) {
    return {kind_of_status(status), status, fmt::format("HTTP {}{}", status, body.empty() ? "" : ": " + quote(body))};
  }
  if (is_plain_success(body)) return {Reply::Kind::ok, kSuccessCode};
  const json::value value = parse_json(body).value_or(nullptr);
  const bool is_callback = value.is_array() && !value.get_array().empty();
  Callback said = is_callback ? callback_in(value.get_array().front())
                              : Callback{{}, number_in(member(value, "code")), message_in(member(value, "msg"))};
  if (said.code == 0) return {Reply::Kind::unclear, status, "the reply is not XXL-JOB's: " + quote(body)};
  if (said.code == kSuccessCode) return {Reply::Kind::ok, kSuccessCode};
  if (said.message.empty()) said.message = fmt::format("refused with the code {}", said.code);
  return {kind_of_refusal(said.message), said.code, std::move(said.message)};
}

Result<LogPage> read_log_page(std::string_view body, std::int64_t from_line) {
  RETICK_LET(reply, parse_json(body));
  const json::value& page = page_in(reply);
  if (!page.is_object()) return fail("its executor serves no logs");
  const std::string_view text = text_in(member(page, "logContent"));
  std::int64_t to_line = number_in(member(page, "toLineNum"));
  if (lacks_file(page)) {
    return fail("its executor has no log file for it: the run has not started there, or the file was deleted");
  }
  if (from_line == 1 && to_line < 1) to_line = std::max<std::int64_t>(std::ranges::count(text, '\n'), 1);
  // Past the end, some say where the file ends, some say 0, and some repeat a placeholder.
  if (text.empty() || to_line < from_line) return LogPage{.to_line = from_line - 1};
  return LogPage{std::string(text), std::min<std::int64_t>(to_line, INT32_MAX)};
}

bool says_no_log(std::string_view body) { return lacks_file(page_in(parse_json(body).value_or(nullptr))); }

Result<std::optional<Registration>> read_registration(std::string_view body) {
  RETICK_LET(value, parse_json(body));
  for (const std::string_view key : {"registryGroup", "registryKey", "registryValue"}) {
    if (text_in(member(value, key)).find_first_not_of(" \t\r\n") == std::string_view::npos) {
      return fail("Illegal Argument. {} is missing or blank", key);
    }
  }
  if (text_in(member(value, "registryGroup")) != "EXECUTOR") return std::nullopt;
  return Registration{std::string(text_in(member(value, "registryKey"))),
                      std::string(text_in(member(value, "registryValue")))};
}

Result<std::vector<Callback>> read_callbacks(std::string_view body) {
  json::monotonic_resource memory(2 * body.size());
  RETICK_LET(value, parse_json(body, &memory));
  const json::array* entries = (value.is_object() ? member(value, "callbackList") : value).if_array();
  if (entries == nullptr) return fail("the body is neither an array of results nor an object with a callbackList");
  std::vector<Callback> callbacks;
  callbacks.reserve(std::min(entries->size(), body.size() / 16));
  for (const json::value& entry : *entries) {
    if (Callback callback = callback_in(entry); callback.run != RunId::none) callbacks.push_back(std::move(callback));
  }
  return callbacks;
}

}  // namespace retick::xxl
