#include "server/api/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "server/api/access.h"
#include "server/api/password_desk.h"
#include "server/api/route_table.h"
#include "server/api/xxl_front.h"
#include "server/replay/desk.h"
#include "server/xxl/executors/routes.h"
#include "server/xxl/import/desk.h"
#include "transport/workers.h"

namespace retick {
namespace api {
namespace {

constexpr std::size_t kChoreThreads = 2;
constexpr std::size_t kChoresWaitingMax = 256;

http::Response no_route(const Services& services, const http::Request& request, const Match& match) {
  const Front front = match.at_path.empty() ? Front::api : match.at_path.front()->front;
  const bool in_api = request.path.size() >= 2 && request.path[0] == "api" && request.path[1] == "v1";
  if (in_api && bearer_token(services.tokens, request) == nullptr) return unauthorised(request);
  const std::string path = quote(fmt::format("/{}", fmt::join(request.path, "/")));
  if (match.at_path.empty() && !in_api && !request.path.empty() && request.path.back() == "registry") {
    const std::string detail = fmt::format("{} is under an unknown context path; name it with --xxl-path", path);
    log_xxl_refusal(services, xxl_executor_routes().front(), request, detail);
    return http::problem_response(404, detail);
  }
  if (match.at_path.empty()) {
    return http::problem_response(
        404, fmt::format("there is nothing at {}; the API is under /api/v1, and a slash in a name is %2F", path));
  }
  std::vector<std::string_view> methods;
  for (const Route* route : match.at_path) {
    methods.push_back(route->method);
    if (route->method == "GET") methods.emplace_back("HEAD");
  }
  const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
  http::Response response = refusal_in(front, 405, fmt::format("{} takes only {}", path, allowed));
  response.headers.emplace_back("Allow", allowed);
  return response;
}

Admitted<> check_query(const Route& route, const http::Pairs& query) {
  if (route.query == kAnyQuery) return {};
  std::vector<std::string_view> known;
  for (const auto word : std::views::split(route.query, ' ')) known.emplace_back(word);
  for (const auto& [name, value] : query) {
    if (std::ranges::find(known, name) == known.end()) {
      return invalid(name, "unknown query parameter; {}", suggest(name, known));
    }
    if (std::ranges::count(query, name, &http::Pairs::value_type::first) > 1) return invalid(name, "is given twice");
  }
  return {};
}

Admitted<> enter_handler(Call& call) {
  call.input_read = true;
  RETICK_TRY(check_right(call));
  if (call.body && !call.route.body) RETICK_TRY(call.fields({}));
  return call.route.handler(call);
}

Result<> read_input(Call& call) {
  if (call.route.front == Front::api) {
    RETICK_LET(body, parse_body(call.request.body));
    call.body.emplace(std::move(body));
  } else {
    RETICK_LET(form, xxl::read_fields(call.route.front, call.request));
    call.form = std::move(form);
  }
  return {};
}

Admitted<> begin(Call& call) {
  const Route& route = call.route;
  if (route.front == Front::api) RETICK_TRY(check_query(route, call.request.query));
  if (route.front == Front::xxl_executor || (route.front == Front::api && !route.writes())) return enter_handler(call);
  if (!route.right.credential && call.has_heavy_body()) {
    return call.refuse(413, fmt::format("the body must have less than {} bytes", Call::kLightBytes));
  }
  return call.prepare(call.has_heavy_body(), [](Call& reading) -> Call::Step {
    const Result<> read = read_input(reading);
    if (read) return enter_handler;
    return [error = read.error()](Call& same) { return same.refuse(400, error.message); };
  });
}

}  // namespace
}  // namespace api

Api::Api(Scheduler& scheduler, ExecutorSessions& sessions, xxl::Gateway& gateway, Tokens& tokens, Users& users,
         History& history, Loop& loop, Workers& workers, ZoneNames missing_zones, const Journal& journal,
         const xxl::Options& xxl_options)
    : replay_(std::make_unique<ReplayDesk>(loop, journal)),
      imports_(std::make_unique<xxl_import::Desk>(loop, workers, journal)),
      chores_(std::make_unique<Workers>(loop, api::kChoreThreads, api::kChoresWaitingMax)),
      passwords_(std::make_unique<api::PasswordDesk>(loop, users)),
      services_(new api::Services{.scheduler = scheduler,
                                  .sessions = sessions,
                                  .gateway = gateway,
                                  .tokens = tokens,
                                  .users = users,
                                  .passwords = *passwords_,
                                  .history = history,
                                  .loop = loop,
                                  .workers = workers,
                                  .chores = *chores_,
                                  .replay = *replay_,
                                  .imports = *imports_,
                                  .xxl = xxl_options,
                                  .missing_zones = std::move(missing_zones),
                                  .started = wall_instant(system_clock())}) {}

// Its workers hold calls, which refer to the services.
Api::~Api() {
  passwords_.reset();
  chores_.reset();
  replay_.reset();
}

std::optional<http::Response> Api::screen(const http::Request& request) const {
  const api::Match match = api::find_route(request, services_->xxl);
  if (match.route == nullptr) return api::no_route(*services_, request, match);
  auto caller = api::admit_caller(*services_, *match.route, request);
  return caller ? std::nullopt : std::optional(std::move(caller.error()));
}

void Api::handle(http::Request request, http::Responder responder) {
  api::Match match = api::find_route(request, services_->xxl);
  if (match.route == nullptr) return responder.respond(api::no_route(*services_, request, match));
  const auto call = std::make_shared<api::Call>(*services_, *match.route, std::move(request), std::move(responder));
  call->names = std::move(match.names);
  call->run(api::begin);
}

}  // namespace retick
