#include "server/xxl/executors/routes.h"

#include <array>

#include "server/api/xxl_front.h"
#include "server/xxl/executors/reading.h"

namespace retick::api {
namespace {

using retick::xxl::Gateway;

// A smaller body is parsed in about a millisecond, which is not worth a turn through a worker.
constexpr std::size_t kHeavyBodyBytes = 256 << 10;

std::string_view host_of(const http::Request& request) {
  return std::string_view(request.peer).substr(0, request.peer.rfind(':'));
}

retick::xxl::Sender sender_of(const Call& call) {
  retick::xxl::Sender sender{.host = std::string(host_of(call.request))};
  if (!call.caller.xxl_owned.empty()) {
    for (const Token* token : call.services.tokens.authenticate_xxl(*call.request.header("XXL-JOB-ACCESS-TOKEN"))) {
      sender.passes.push_back({token->name, token->group});
    }
  }
  if (call.caller.fleet != Caller::Fleet::no) {
    const bool is_shared = call.caller.fleet == Caller::Fleet::shared_token;
    sender.passes.push_back({std::string(is_shared ? retick::xxl::kSharedTokenAccount : retick::xxl::kNoTokenAccount)});
  }
  return sender;
}

Admitted<> turn_down(const Call& call, std::string_view cause) {
  log_xxl_refusal(call.services, call.route, call.request, cause);
  return call.refuse(400, cause);
}

Gateway::Done answer_to(Call& call) {
  return [self = call.shared_from_this()](const Admitted<>& outcome) {
    if (!outcome) return void(turn_down(*self, outcome.error().text()));
    self->responder.respond(xxl::envelope(200, nullptr));
  };
}

// Runs `read(body)`, on a worker if the body is large, and then `use(call, value)`.
template <typename Read, typename Use>
Admitted<> with_body(Call& call, Read read, Use use) {
  return call.prepare(call.request.body.size() >= kHeavyBodyBytes, [read, use](Call& reading) -> Call::Step {
    return [value = read(std::exchange(reading.request.body, {})), use](Call& same) mutable {
      return value ? use(same, std::move(*value)) : turn_down(same, value.error().message);
    };
  });
}

template <auto kMethod>
Admitted<> post_registration(Call& call) {
  return with_body(call, retick::xxl::read_registration, [](Call& same, std::optional<retick::xxl::Registration> read) {
    if (!read) return xxl::reply(same);
    read->names_app = !same.request.header("XXL-JOB-APPNAME").value_or("").empty();
    (same.services.gateway.*kMethod)(sender_of(same), *read, answer_to(same));
    return Admitted<>();
  });
}

Admitted<> post_callback(Call& call) {
  return with_body(call, retick::xxl::read_callbacks, [](Call& same, std::vector<retick::xxl::Callback> callbacks) {
    same.services.gateway.report(sender_of(same), std::move(callbacks), answer_to(same));
    return Admitted<>();
  });
}

constexpr Right kAnyExecutor = Right::any_credential();

constexpr std::array kExecutorRoutes{
    Route{Front::xxl_executor, "POST", "/api/registry", post_registration<&Gateway::enrol>, kAnyExecutor},
    Route{Front::xxl_executor, "POST", "/api/registryRemove", post_registration<&Gateway::withdraw>, kAnyExecutor},
    Route{Front::xxl_executor, "POST", "/api/callback", post_callback, kAnyExecutor},
};

}  // namespace

std::span<const Route> xxl_executor_routes() { return kExecutorRoutes; }

void log_xxl_refusal(const Services& services, const Route& route, const http::Request& request,
                     std::string_view cause) {
  services.gateway.log_refusal(host_of(request), route.path, cause);
}

}  // namespace retick::api
