#include "server/api/xxl_front.h"

#include <boost/algorithm/string/trim.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/utf8.h"
#include "server/api/page.h"
#include "server/commands/values.h"
#include "transport/http/form.h"

namespace retick::api::xxl {
namespace {

constexpr std::int64_t kNumberMax = std::numeric_limits<std::int64_t>::max();

Result<http::Pairs> members_as_text(std::string_view body) {
  RETICK_LET(value, parse_body(body));
  if (!value.is_object()) return fail("the body must be a JSON object");
  http::Pairs members;
  for (const auto& [key, member] : value.get_object()) {
    if (member.is_null()) continue;
    members.emplace_back(key, member.is_string() ? std::string(member.get_string()) : json::serialize(member));
  }
  return members;
}

// Under whichever of its two names was sent.
Admitted<std::int64_t> paging_number(const Call& call, std::string_view newer, std::string_view older,
                                     std::size_t fallback, std::int64_t cut_to) {
  const std::string_view name = field(call, newer) ? newer : older;
  RETICK_LET(value, number(call, name, static_cast<std::int64_t>(fallback)));
  const std::int64_t cut = std::min(value, cut_to);
  RETICK_TRY(check_range(name, cut, 0, cut_to));
  return cut;
}

// The segments before those of the route, each of which is a known context path's.
std::string context_path(std::string_view route_path, const http::Request& request) {
  std::vector<std::string> segments = request.path;
  std::erase(segments, "");
  segments.resize(segments.size() - static_cast<std::size_t>(std::ranges::count(route_path, '/')));
  return segments.empty() ? "" : fmt::format("/{}", fmt::join(segments, "/"));
}

}  // namespace

Result<http::Pairs> read_fields(Front front, const http::Request& request) {
  if (front == Front::xxl_job_api) return members_as_text(request.body);
  RETICK_LET(form, http::read_form(request));
  form.insert(form.begin(), request.query.begin(), request.query.end());
  return form;
}

std::optional<std::string_view> field(const Call& call, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(call.form, name, &http::Pairs::value_type::first);
    if (found != call.form.end()) return found->second;
  }
  return std::nullopt;
}

Admitted<std::int64_t> number(const Call& call, std::string_view name, std::optional<std::int64_t> fallback) {
  const std::string text = boost::algorithm::trim_copy(std::string(field(call, name).value_or("")));
  if (!text.empty()) return read_whole_number(name, text, -kNumberMax, kNumberMax);
  if (!fallback) return invalid(name, "is required");
  return *fallback;
}

Admitted<std::int64_t> id(const Call& call) {
  const auto listed = std::ranges::count(call.form, "ids[]", &http::Pairs::value_type::first);
  if (listed > 1) return invalid("ids[]", "must hold exactly one id");
  return number(call, listed == 1 && !field(call, "id") ? "ids[]" : "id");
}

bool contains(std::string_view text, std::string_view part) {
  const auto fold = [](unsigned char letter) { return std::tolower(letter); };
  return part.empty() || !std::ranges::search(text, part, {}, fold, fold).empty();
}

http::Response envelope(int code, const json::value& message, const json::value& payload) {
  const std::string text = json::serialize(payload);
  return json_response(200, fmt::format(R"({{"code":{},"msg":{},"content":{},"data":{},"success":{}}})", code,
                                        json::serialize(message), text, text, code == 200));
}

Admitted<> reply(Call& call, const json::value& payload, http::Pairs headers) {
  http::Response response = envelope(200, nullptr, payload);
  response.headers = std::move(headers);
  return call.reply(std::move(response));
}

Admitted<Paging> paging(const Call& call) {
  const Paging usual;
  RETICK_LET(offset, paging_number(call, "offset", "start", usual.offset, kNumberMax));
  RETICK_LET(size, paging_number(call, "pagesize", "length", usual.size, std::int64_t{Paging::kSizeMax}));
  return Paging{static_cast<std::size_t>(offset), static_cast<std::size_t>(size)};
}

Admitted<> reply_page(Call& call, std::vector<Shown> items, std::size_t total) {
  if (!field(call, {"offset", "pagesize"}) && !http::read_cookie(call.request, kNewCookie)) {
    return call.reply(200, fmt::format(R"({{"recordsTotal":{0},"recordsFiltered":{0},"data":[)", total),
                      std::move(items), "]}");
  }
  RETICK_LET(page, paging(call));
  return call.reply(200,
                    fmt::format(R"({{"code":200,"msg":null,"success":true,"data":)"
                                R"({{"offset":{},"pagesize":{},"total":{},"data":[)",
                                page.offset, page.size, total),
                    std::move(items), "]}}");
}

http::Response not_logged_in(std::string_view route_path, const http::Request& request) {
  http::Response response = envelope(500, json::string(fmt::format("not login for path:{}", route_path)));
  const bool is_newer = http::read_cookie(request, kNewCookie) || route_path.starts_with("/auth/") ||
                        route_path.ends_with("/insert") || route_path.ends_with("/delete");
  if (is_newer) return response;
  response.status = 302;
  response.headers.emplace_back("Location", context_path(route_path, request) + "/toLogin");
  return response;
}

}  // namespace retick::api::xxl
