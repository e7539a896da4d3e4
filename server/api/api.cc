#include "server/api/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "server/api/handlers.h"
#include "server/replay/desk.h"
#include "transport/executor_endpoint.h"

namespace retick {
namespace api {
namespace {

constexpr std::array kManagingRoutes{
    Route{"GET", "/healthz", get_health, kAnyQuery, !kBody, Access::anyone},
    Route{"GET", "/readyz", get_health, kAnyQuery, !kBody, Access::anyone},
    Route{"GET", kExecutorPath, get_connect, "", !kBody, Access::any_token},
    Route{"GET", "/api/v1/status", get_status},
    Route{"POST", "/api/v1/release", post_release},

    Route{"GET", "/api/v1/jobs", get_jobs, "group search limit cursor"},
    Route{"POST", "/api/v1/jobs", post_jobs, "", kBody},
    Route{"GET", "/api/v1/jobs/*", get_job},
    Route{"PATCH", "/api/v1/jobs/*", patch_job, "", kBody},
    Route{"DELETE", "/api/v1/jobs/*", delete_job},
    Route{"POST", "/api/v1/jobs/*/pause", post_job_pause},
    Route{"POST", "/api/v1/jobs/*/resume", post_job_resume},
    Route{"POST", "/api/v1/jobs/*/run", post_job_run, "", kBody},
    Route{"POST", "/api/v1/jobs/*/backfill", post_job_backfill, "", kBody},
    Route{"GET", "/api/v1/jobs/*/scripts", get_job_scripts, "limit cursor"},
    Route{"POST", "/api/v1/jobs/*/rollback", post_job_rollback, "", kBody},

    Route{"GET", "/api/v1/groups", get_groups, "limit cursor"},
    Route{"POST", "/api/v1/groups", post_groups, "", kBody},
    Route{"GET", "/api/v1/groups/*", get_group},
    Route{"PATCH", "/api/v1/groups/*", patch_group, "", kBody},
    Route{"DELETE", "/api/v1/groups/*", delete_group},
    Route{"POST", "/api/v1/groups/*/pause", post_group_pause},
    Route{"POST", "/api/v1/groups/*/resume", post_group_resume},
    Route{"POST", "/api/v1/groups/*/token", post_group_token},
    Route{"GET", "/api/v1/executors", get_executors, "group limit cursor"},
    Route{"POST", "/api/v1/groups/*/executors/*/drain", post_executor_drain},
    Route{"POST", "/api/v1/groups/*/executors/*/undrain", post_executor_undrain},

    Route{"GET", "/api/v1/calendars", get_calendars, "limit cursor"},
    Route{"GET", "/api/v1/calendars/*", get_calendar},
    Route{"PUT", "/api/v1/calendars/*", put_calendar, "", kBody},
    Route{"DELETE", "/api/v1/calendars/*", delete_calendar},

    Route{"GET", "/api/v1/tokens", get_tokens, "limit cursor"},
    Route{"POST", "/api/v1/tokens", post_tokens, "", kBody},
    Route{"DELETE", "/api/v1/tokens/*", delete_token},
};

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const std::span<const Route> part :
         {std::span<const Route>(kManagingRoutes), history_routes(), replay_routes()}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return routes;
}

// Takes the text up to the next `separator` off `rest`.
std::string_view take_word(std::string_view& rest, char separator) {
  const std::string_view word = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), word.size() + 1));
  return word;
}

// The names at the wildcards, if the path fits.
std::optional<std::vector<std::string>> match(std::string_view pattern, std::span<const std::string> path) {
  std::vector<std::string> names;
  pattern.remove_prefix(1);
  for (const std::string& segment : path) {
    const std::string_view wanted = take_word(pattern, '/');
    if (segment.empty() || (wanted != "*" && wanted != segment)) return std::nullopt;
    if (wanted == "*") names.push_back(segment);
  }
  return pattern.empty() ? std::optional(std::move(names)) : std::nullopt;
}

http::Response no_route(const http::Request& request) {
  std::vector<std::string_view> methods;
  for (const Route& route : all_routes()) {
    if (!match(route.path, request.path)) continue;
    methods.push_back(route.method);
    if (route.method == "GET") methods.emplace_back("HEAD");
  }
  const std::string path = quote(fmt::format("/{}", fmt::join(request.path, "/")));
  if (methods.empty()) {
    return http::problem_response(
        404, fmt::format("there is nothing at {}; the API is under /api/v1, and a slash in a name is %2F", path));
  }
  const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
  http::Response response = http::problem_response(405, fmt::format("{} takes only {}", path, allowed));
  response.headers.emplace_back("Allow", allowed);
  return response;
}

struct Grant {
  const Route* route = nullptr;
  const Token* token = nullptr;
};

// The one place that decides who may do what.
std::expected<Grant, http::Response> authorise(const Tokens& tokens, const http::Request& request) {
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  const auto route = std::ranges::find_if(
      all_routes(), [&](const Route& next) { return next.method == method && match(next.path, request.path); });
  const bool found = route != all_routes().end();
  if (found && route->access == Access::anyone) return Grant{&*route};

  const Token* token = authenticate(tokens, request);
  const bool in_api = !request.path.empty() && request.path.front() == "api";
  if (token == nullptr && (found || in_api)) return std::unexpected(unauthorised(request));
  if (!found) return std::unexpected(no_route(request));
  if (route->access == Access::admin && !token->is_admin()) {
    return std::unexpected(http::problem_response(
        403, fmt::format("the token {} can only connect executors; use an admin token", quote(token->name))));
  }
  return Grant{&*route, token};
}

Admitted<> check_query(const Route& route, const http::Pairs& query) {
  if (route.query == kAnyQuery) return {};
  std::vector<std::string_view> known;
  for (std::string_view rest = route.query; !rest.empty();) known.push_back(take_word(rest, ' '));
  for (const auto& [name, value] : query) {
    if (std::ranges::find(known, name) == known.end()) {
      return invalid(name, "unknown query parameter; {}", suggest(name, known));
    }
    if (std::ranges::count(query, name, &http::Pairs::value_type::first) > 1) return invalid(name, "is given twice");
  }
  return {};
}

Admitted<> begin(const Route& route, Call& call) {
  RETICK_TRY(check_query(route, call.request.query));
  if (!call.writes()) return route.handler(call);
  return call.prepare(call.has_heavy_body(), [&route](Call& reading) -> Call::Step {
    auto body = parse_body(reading.request.body);
    if (!body) return [error = body.error()](Call& same) { return same.refuse(400, error.message); };
    reading.body.emplace(std::move(*body));
    return [&route](Call& same) -> Admitted<> {
      if (!route.body) RETICK_TRY(same.fields({}));
      return route.handler(same);
    };
  });
}

}  // namespace
}  // namespace api

Api::Api(Scheduler& scheduler, ExecutorSessions& sessions, Tokens& tokens, History& history, Loop& loop,
         Workers& workers, ZoneNames missing_zones, const Journal& journal)
    : replay_(std::make_unique<ReplayDesk>(loop, journal)),
      services_(new api::Services{scheduler, sessions, tokens, history, loop, workers, *replay_,
                                  std::move(missing_zones), wall_instant(system_clock())}) {}

// Its workers hold calls, which refer to the services.
Api::~Api() { replay_.reset(); }

std::optional<http::Response> Api::screen(const http::Request& request) const {
  auto grant = api::authorise(services_->tokens, request);
  return grant ? std::nullopt : std::optional(std::move(grant.error()));
}

void Api::handle(http::Request request, http::Responder responder) {
  const auto grant = api::authorise(services_->tokens, request);
  if (!grant) return responder.respond(grant.error());
  const auto call = std::make_shared<api::Call>(*services_, std::move(request), std::move(responder));
  if (grant->token != nullptr) call->token = *grant->token;
  call->names = *api::match(grant->route->path, call->request.path);
  call->run([&](api::Call& same) { return api::begin(*grant->route, same); });
}

}  // namespace retick
