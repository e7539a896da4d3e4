#include "server/commands/http_call.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/url/parse.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "server/commands/limits.h"
#include "server/commands/values.h"

namespace retick {
namespace {

// As RFC 9110 has it for methods and the names of headers.
bool is_token(std::string_view text) {
  return !text.empty() && text.size() <= kHttpLineSizeMax && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("!#$%&'*+-.^_`|~").contains(static_cast<char>(letter));
  });
}

Admitted<> check_line(std::string_view field, std::string_view text) {
  if (text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos) {
    return invalid(field, "must not hold a line break or a NUL character");
  }
  return check_size(field, text, kHttpLineSizeMax);
}

Admitted<> check_url(std::string_view text) {
  namespace urls = boost::urls;
  RETICK_TRY(check_line("http.url", text));
  const auto url = urls::parse_uri(text);
  if (!url || (url->scheme_id() != urls::scheme::http && url->scheme_id() != urls::scheme::https) ||
      url->encoded_host().empty()) {
    return invalid("http.url",
                   "must be an http:// or https:// URL with a host, in which spaces and other special "
                   "characters are percent-encoded");
  }
  const std::string_view digits = url->port();  // port_number() would wrap round.
  std::uint16_t port = 0;
  std::from_chars(digits.begin(), digits.end(), port);
  if (!digits.empty() && port == 0) return invalid("http.url", "its port must be from 1 to 65535");
  return {};
}

Admitted<> check_headers(const HttpCallT& call) {
  if (call.headers.size() > kHttpHeadersMax) return invalid("http.headers", "the limit is {}", kHttpHeadersMax);
  for (const auto& header : call.headers) {
    if (!is_token(header->name)) {
      return invalid("http.headers", "{} is not the name of a header, such as X-Api-Key", quote(header->name));
    }
    // A wrong one would cut the body short, or leave both sides waiting.
    if (boost::iequals(header->name, "Content-Length") || boost::iequals(header->name, "Transfer-Encoding")) {
      return invalid("http.headers", "leave out {}: the executor sends the body's length", header->name);
    }
    RETICK_TRY(check_line("http.headers." + header->name, header->value));
  }
  return {};
}

}  // namespace

Admitted<> complete_http_call(HttpCallT& call) {
  RETICK_TRY(check_url(call.url));
  if (call.method.empty()) call.method = call.body.empty() ? "GET" : "POST";
  if (!is_token(call.method)) return invalid("http.method", "{} is not a method, such as POST", quote(call.method));
  for (char& letter : call.method) letter = static_cast<char>(std::toupper(letter));
  RETICK_TRY(check_headers(call));
  if (call.method == "HEAD" && !call.body.empty()) return invalid("http.body", "a HEAD request has no body");
  RETICK_TRY(check_size("http.body", call.body, kHttpBodySizeMax));
  for (const std::uint16_t status : call.accept) RETICK_TRY(check_range("http.accept", status, 100, 599));
  std::ranges::sort(call.accept);
  call.accept.erase(std::unique(call.accept.begin(), call.accept.end()), call.accept.end());
  if (call.insecure && !call.ca_file.empty()) return invalid("http.ca_file", "has no use together with insecure");
  return check_line("http.ca_file", call.ca_file);
}

Admitted<> check_sends_param(std::string_view method, std::string_view body, std::string_view param) {
  if (param.empty() || (body.empty() && (method == "POST" || method == "PUT" || method == "PATCH"))) return {};
  return invalid("param", "would not be sent: only a POST, PUT or PATCH with no body of its own sends it, as its body");
}

}  // namespace retick
