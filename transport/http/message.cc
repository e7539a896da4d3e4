#include "transport/http/message.h"

#include <boost/beast/http/rfc7230.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>

#include "base/utf8.h"

namespace retick::http {

namespace beast = boost::beast;
namespace json = boost::json;

bool same_token(std::string_view left, std::string_view right) { return beast::iequals(left, right); }

std::optional<std::string_view> Request::header(std::string_view name) const {
  const auto found = std::ranges::find_if(headers, [&](const auto& pair) { return same_token(pair.first, name); });
  if (found == headers.end()) return std::nullopt;
  return found->second;
}

std::optional<std::string_view> Request::parameter(std::string_view name) const {
  const auto found = std::ranges::find(query, name, &Pairs::value_type::first);
  if (found == query.end()) return std::nullopt;
  return found->second;
}

bool Request::asks_upgrade(std::string_view protocol) const {
  return same_token(header("Upgrade").value_or(""), protocol) &&
         beast::http::token_list(header("Connection").value_or("")).exists("upgrade");
}

Response problem_response(int status, std::string_view detail, const Pairs& members) {
  json::object problem{{"title", reason_phrase(status)}, {"status", status}, {"detail", to_utf8(detail)}};
  for (const auto& [name, value] : members) problem[to_utf8(name)] = to_utf8(value);
  return {.status = status, .content_type = "application/problem+json", .body = json::serialize(problem) + '\n'};
}

std::optional<std::string> problem_detail(std::string_view body) {
  json::error_code error;
  const json::value problem = json::parse(body, error);
  const json::value* detail = problem.is_object() ? problem.get_object().if_contains("detail") : nullptr;
  if (detail == nullptr || !detail->is_string()) return std::nullopt;
  return std::string(detail->get_string());
}

std::string_view reason_phrase(int status) {
  const beast::http::status known = beast::http::int_to_status(static_cast<unsigned>(status));
  return known == beast::http::status::unknown ? "Unknown Status" : beast::http::obsolete_reason(known);
}

}  // namespace retick::http
