#include "server/api/access.h"

#include <boost/algorithm/string/predicate.hpp>

#include "server/accounts/secrets.h"
#include "server/accounts/users.h"
#include "server/api/xxl_front.h"
#include "server/xxl/executors/routes.h"
#include "server/xxl/options.h"
#include "transport/http/form.h"

namespace retick::api {
namespace {

using Identified = std::expected<Caller, http::Response>;

std::unexpected<http::Response> turn_away(const Route& route, int status, std::string_view detail) {
  return std::unexpected(refusal_in(route.front, status, detail));
}

// Whether a browser sent it for another site's page, or for a link from outside the browser. Other clients send
// neither header.
bool is_cross_site(const Route& route, const http::Request& request) {
  if (const auto site = request.header("Sec-Fetch-Site")) {
    return *site != "same-origin" && (*site != "none" || route.writes());
  }
  const auto origin = request.header("Origin");
  if (!origin) return false;
  const std::size_t scheme = origin->find("://");
  return scheme == std::string_view::npos ||
         !http::same_token(origin->substr(scheme + 3), request.header("Host").value_or("/"));
}

Identified by_bearer_token(const Services& services, const Route& route, const http::Request& request) {
  const Token* token = bearer_token(services.tokens, request);
  if (token == nullptr) return std::unexpected(unauthorised(request));
  if (token->group != GroupId::none && !route.right.for_executors) {
    return turn_away(route, 403,
                     fmt::format("the token {} can only connect executors; use an admin token", quote(token->name)));
  }
  return Caller{.account = token->name, .roles = token->roles, .executors_of = token->group};
}

Identified by_cookie(const Services& services, const Route& route, const http::Request& request) {
  for (const std::string_view name : {xxl::kOldCookie, xxl::kNewCookie}) {
    const auto cookie = http::read_cookie(request, name);
    const User* user = cookie ? services.users.authenticate(*cookie, services.scheduler.state().now()) : nullptr;
    if (user != nullptr) return Caller{.account = account_of(*user), .roles = user->roles, .user = user->id};
  }
  return std::unexpected(xxl::not_logged_in(route.path, request));
}

std::string_view access_token(const http::Request& request) {
  return request.header("XXL-JOB-ACCESS-TOKEN").value_or("");
}

bool is_shared_token(const Services& services, std::string_view secret) {
  return !services.xxl.token.empty() && blind(secret) == blind(services.xxl.token);
}

// Every executor of the fleet knows the shared token, so it creates no scripts even where it is also a group's own.
Identified by_group_token(const Services& services, const Route& route, const http::Request& request) {
  const std::string_view app = request.header("XXL-JOB-APPNAME").value_or("");
  Caller caller;
  if (!is_shared_token(services, access_token(request))) {
    for (const Token* token : services.tokens.authenticate_xxl(access_token(request))) {
      // After a salvage, a token may have outlived its group.
      const Group* group = services.scheduler.state().groups.find(token->group);
      if (group == nullptr || !group->xxl || (!app.empty() && group->xxl->app != app)) continue;
      if (caller.account.empty()) caller.account = token->name;
      caller.roles.grant(Role::operate, token->group);
      caller.xxl_owned.push_back(token->group);
    }
  }
  if (!caller.account.empty()) return caller;
  return turn_away(route, 401,
                   "the access token is wrong: this needs the own token of the group in XXL-JOB-APPNAME, and not the "
                   "shared one; make one with: retick group token GROUP");
}

Identified by_executor_token(const Services& services, const Route& route, const http::Request& request) {
  Caller caller;
  for (const Token* token : services.tokens.authenticate_xxl(access_token(request))) {
    if (caller.account.empty()) caller.account = token->name;
    caller.xxl_owned.push_back(token->group);
  }
  if (is_shared_token(services, access_token(request))) {
    caller.fleet = Caller::Fleet::shared_token;
    caller.account = retick::xxl::kSharedTokenAccount;
  } else if (services.xxl.no_token) {
    caller.fleet = Caller::Fleet::no_token;
    if (caller.account.empty()) caller.account = retick::xxl::kNoTokenAccount;
  }
  if (!caller.account.empty()) return caller;
  log_xxl_refusal(services, route, request,
                  access_token(request).empty()
                      ? "it sent no token; give it one, or start the server with --xxl-no-token"
                      : "its token is neither that of --xxl-token nor a group's own");
  return turn_away(route, 401,
                   "the access token is wrong: send the group's own, from retick group token GROUP, or the one that "
                   "retick serve was given with --xxl-token");
}

Identified identify(const Services& services, const Route& route, const http::Request& request) {
  if (route.front == Front::api) return by_bearer_token(services, route, request);
  if (route.front == Front::xxl_admin) return by_cookie(services, route, request);
  if (route.front == Front::xxl_job_api) return by_group_token(services, route, request);
  return by_executor_token(services, route, request);
}

// Whether the caller can have the right at all, whichever group the request turns out to be about.
Admitted<> check_role(const State& state, const Right& right, const Caller& caller) {
  if (right.for_executors && caller.executors_of != GroupId::none) return {};
  if (right.scope == all_groups) return caller.roles.require(state, right.role, GroupId::none);
  if (caller.roles.highest(state) >= right.role) return {};
  return forbidden("this needs the role {}, which {} has in no group", role_name(right.role), quote(caller.account));
}

}  // namespace

std::expected<Caller, http::Response> admit_caller(const Services& services, const Route& route,
                                                   const http::Request& request) {
  if (route.front != Front::api && is_cross_site(route, request)) {
    http::Response response = turn_away(route, 403, "a request that comes from another site is refused").error();
    response.status = 403;
    return std::unexpected(std::move(response));
  }
  if (!route.right.credential) return Caller();
  RETICK_LET(caller, identify(services, route, request));
  const Admitted<> allowed = check_role(services.scheduler.state(), route.right, caller);
  if (!allowed) return turn_away(route, 403, allowed.error().message);
  return caller;
}

Admitted<> check_right(const Call& call) {
  const Right& right = call.route.right;
  if (right.scope == nullptr || right.scope == all_groups) return {};
  RETICK_LET(group, right.scope(call));
  return group == kSomeGroup ? Admitted<>() : call.caller.roles.require(call.state(), right.role, group);
}

const Token* bearer_token(const Tokens& tokens, const http::Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view header = request.header("Authorization").value_or("");
  if (!boost::algorithm::istarts_with(header, kScheme)) return nullptr;
  return tokens.authenticate(header.substr(std::min(header.size(), header.find_first_not_of(' ', kScheme.size()))));
}

http::Response unauthorised(const http::Request& request) {
  const bool offered = request.header("Authorization").has_value();
  http::Response response = http::problem_response(
      401, offered ? "the bearer token is not valid: it may be mistyped, revoked or another server's"
                   : "send a token as \"Authorization: Bearer TOKEN\"; the first is in admin.token in the data folder");
  response.headers.emplace_back(
      "WWW-Authenticate", offered ? R"(Bearer realm="retick", error="invalid_token")" : R"(Bearer realm="retick")");
  return response;
}

Admitted<GroupId> all_groups(const Call&) { return GroupId::none; }
Admitted<GroupId> some_group(const Call&) { return kSomeGroup; }

Admitted<GroupId> group_in_path(const Call& call) {
  RETICK_LET(group, group_named(call.state(), call.names[0]));
  return group->id;
}

Admitted<GroupId> job_in_path(const Call& call) {
  RETICK_LET(job, job_named(call.state(), call.names[0]));
  return job->spec().group();
}

}  // namespace retick::api
