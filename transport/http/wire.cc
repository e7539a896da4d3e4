#include "transport/http/wire.h"

#include <boost/url/pct_string_view.hpp>
#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <iterator>
#include <utility>

#include "transport/http/form.h"

namespace retick::http {
namespace {

namespace urls = boost::urls;

const std::string& date_text() {
  thread_local std::time_t formatted_at = -1;
  thread_local std::string text;
  if (const std::time_t now = std::time(nullptr); std::exchange(formatted_at, now) != now) {
    text = fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(now));
  }
  return text;
}

// No text can end its line: control characters become spaces.
void append_header(std::string& head, std::string_view name, std::string_view value) {
  const auto start = std::ssize(head);
  head.append(name).append(": ").append(value);
  std::replace_if(head.begin() + start, head.end(), is_control, ' ');
  head.append("\r\n");
}

Result<std::string> unescape(std::string_view text, bool plus_is_space) {
  const auto escaped = urls::make_pct_string_view(text);
  if (!escaped) return fail("a % is not followed by two hexadecimal digits; write a percent sign as %25");
  urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return escaped->decode(options);
}

}  // namespace

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view before = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(before.size() + separator.size(), text.size()));
  return before;
}

Result<> check_room(const Pairs& fields) {
  if (fields.size() >= kFormFieldsMax) return fail("there are more fields than the limit of {}", kFormFieldsMax);
  return {};
}

Result<Pairs> decode_pairs(std::string_view text) {
  Pairs pairs;
  while (!text.empty()) {
    std::string_view pair = take_until(text, "&");
    if (pair.empty()) continue;
    RETICK_TRY(check_room(pairs));
    RETICK_LET(name, unescape(take_until(pair, "="), /*plus_is_space=*/true));
    RETICK_LET(value, unescape(pair, /*plus_is_space=*/true));
    pairs.emplace_back(std::move(name), std::move(value));
  }
  return pairs;
}

Result<> decode_target(std::string_view target, Request& request) {
  if (target.contains('#')) return fail("the request target holds a #; write it as %23");
  std::string_view path = take_until(target, "?");
  if (!path.starts_with('/')) {
    const std::string_view scheme = take_until(path, "://");
    if (path.empty() || (!same_token(scheme, "http") && !same_token(scheme, "https"))) {
      return fail("the request target is not a valid /path?query");
    }
  }
  take_until(path, "/");
  const bool ends_with_slash = path.ends_with('/');
  while (!path.empty()) {
    RETICK_LET(segment, unescape(take_until(path, "/"), /*plus_is_space=*/false));
    request.path.push_back(std::move(segment));
  }
  if (ends_with_slash) request.path.emplace_back();
  RETICK_LET(query, decode_pairs(target));
  request.query = std::move(query);
  return {};
}

bool has_body(int status) { return status >= 200 && status != 204 && status != 304; }

std::string format_head(const Response& response, std::string_view connection) {
  std::string head;
  head.reserve(256);
  fmt::format_to(std::back_inserter(head), "HTTP/1.1 {} {}\r\n", response.status, reason_phrase(response.status));
  append_header(head, "Date", date_text());
  if (!response.content_type.empty()) append_header(head, "Content-Type", response.content_type);
  if (has_body(response.status)) append_header(head, "Content-Length", std::to_string(response.body.size()));
  if (!connection.empty()) append_header(head, "Connection", connection);
  for (const auto& [name, value] : response.headers) append_header(head, name, value);
  head.append("\r\n");
  return head;
}

}  // namespace retick::http
