#include "transport/http/form.h"

#include <boost/beast/http/rfc7230.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include "base/quote.h"
#include "transport/http/wire.h"

namespace retick::http {
namespace {

constexpr std::size_t kBoundarySizeMax = 70;
constexpr std::size_t kPartHeaderSizeMax = std::size_t{8} << 10U;

std::string_view trim_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Of a header such as `form-data; name="a"`.
std::optional<std::string> header_parameter(std::string_view header, std::string_view name) {
  const std::string_view parameters = header.substr(std::min(header.find(';'), header.size()));
  for (const auto& [key, value] : boost::beast::http::param_list(parameters)) {
    if (same_token(key, name)) return std::string(value);
  }
  return std::nullopt;
}

// `part` starts with what is left of its boundary's line.
Result<Pairs::value_type> read_part(std::string_view part) {
  const std::size_t end = part.substr(0, kPartHeaderSizeMax).find("\r\n\r\n");
  if (end == std::string_view::npos) {
    return fail("the headers of a part of the form do not end within {} bytes", kPartHeaderSizeMax);
  }
  for (std::string_view lines = part.substr(0, end); !lines.empty();) {
    std::string_view line = take_until(lines, "\r\n");
    if (!same_token(take_until(line, ":"), "Content-Disposition")) continue;
    std::optional<std::string> name = header_parameter(line, "name");
    if (!name) break;
    if (header_parameter(line, "filename")) return fail("the form field {} is a file; send it as text", quote(*name));
    return Pairs::value_type(std::move(*name), part.substr(end + 4));
  }
  return fail("a part of the form has no name; give it Content-Disposition: form-data; name=\"...\"");
}

Result<Pairs> read_multipart(std::string_view body, std::string_view content_type) {
  const std::string boundary = header_parameter(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kBoundarySizeMax) {
    return fail("the Content-Type of a multipart form needs a boundary of 1 to {} characters", kBoundarySizeMax);
  }
  const std::string delimiter = "\r\n--" + boundary;
  // The first one needs no line break before it.
  const std::string_view opening = std::string_view(delimiter).substr(2);
  take_until(body, body.starts_with(opening) ? opening : delimiter);

  Pairs fields;
  while (!body.starts_with("--")) {
    const std::string_view part = take_until(body, delimiter);
    if (body.empty()) return fail("the multipart form ends before its closing boundary");
    RETICK_TRY(check_room(fields));
    RETICK_LET(field, read_part(part));
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace

Result<Pairs> read_form(const Request& request) {
  if (request.body.empty()) return Pairs();
  const std::string_view content_type = request.header("Content-Type").value_or("");
  const std::string_view type = trim_blanks(content_type.substr(0, content_type.find(';')));
  if (same_token(type, "application/x-www-form-urlencoded")) return decode_pairs(request.body);
  if (same_token(type, "multipart/form-data")) return read_multipart(request.body, content_type);
  return fail("the body's Content-Type is {}; send application/x-www-form-urlencoded or multipart/form-data",
              type.empty() ? "missing" : quote(type));
}

std::optional<std::string_view> read_cookie(const Request& request, std::string_view name) {
  for (const auto& [header, cookies] : request.headers) {
    if (!same_token(header, "Cookie")) continue;
    for (std::string_view rest = cookies; !rest.empty();) {
      std::string_view cookie = take_until(rest, ";");
      if (!cookie.contains('=') || trim_blanks(take_until(cookie, "=")) != name) continue;
      const std::string_view value = trim_blanks(cookie);
      const bool in_quotes = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
      return in_quotes ? value.substr(1, value.size() - 2) : value;
    }
  }
  return std::nullopt;
}

}  // namespace retick::http
