#include "server/failed_mode.h"

#include <spdlog/spdlog.h>

#include <csignal>

#include "server/storage/budget.h"
#include "transport/http/server.h"
#include "transport/timer.h"
#include "transport/watch.h"

namespace retick {
namespace {

constexpr std::uintmax_t kRoomNeeded = 1 << 20;
constexpr Millis kRoomCheck{1'000};

std::string failure_detail(const Error& cause) {
  return "the journal has failed, so nothing is dispatched or changed: " + cause.message;
}

}  // namespace

http::Response failure_response(const Error& cause) {
  http::Response refusal = http::problem_response(503, failure_detail(cause));
  refusal.headers.emplace_back("Retry-After", "5");
  return refusal;
}

bool wait_out_failure(const Address& address, const std::filesystem::path& data, const Error& cause, Millis rest) {
  spdlog::error("{}; the server goes on by itself once it can write again", failure_detail(cause));
  Loop loop;
  const http::Response refusal = failure_response(cause);
  const auto listening = http::Server::listen(
      loop, {.address = address,
             .handler = [&](const http::Request&, const http::Responder& to) { to.respond(refusal); },
             .screen = [&](const http::Request&) { return std::optional(refusal); }});
  if (!listening) spdlog::error("{}", listening.error().message);

  bool go_on = false;
  const Signal terminate(loop, SIGTERM, [&] { loop.stop(); });
  const Signal interrupt(loop, SIGINT, [&] { loop.stop(); });
  Timer check(loop, [&] {
    go_on = free_bytes(data) >= kRoomNeeded;
    go_on ? loop.stop() : check.arm(kRoomCheck);
  });
  check.arm(rest);
  loop.run();
  return go_on;
}

}  // namespace retick
