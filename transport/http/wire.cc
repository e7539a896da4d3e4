#include "transport/http/wire.h"

#include <boost/url/parse.hpp>
#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <iterator>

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
  std::replace_if(head.begin() + start, head.end(), [](unsigned char c) { return c < 0x20 || c == 0x7F; }, ' ');
  head.append("\r\n");
}

}  // namespace

Result<> decode_target(std::string_view target, Request& request) {
  const auto url = target.starts_with('/') ? urls::parse_origin_form(target) : urls::parse_absolute_uri(target);
  if (!url || (url->has_scheme() && !url->has_authority())) {
    return fail("the request target is not a valid /path?query; percent-encode what is not a letter or digit");
  }
  for (const urls::pct_string_view segment : url->encoded_segments()) request.path.push_back(segment.decode());
  urls::encoding_opts form;
  form.space_as_plus = true;
  for (const urls::param_pct_view pair : url->encoded_params()) {
    if (!pair.key.empty() || pair.has_value) request.query.emplace_back(pair.key.decode(form), pair.value.decode(form));
  }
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
