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

}  // namespace

bool wait_out_failure(const Address& address, const std::filesystem::path& data, const Error& cause, Millis rest) {
  const std::string detail = "the journal has failed, so nothing is dispatched or changed: " + cause.message;
  spdlog::error("{}; the server goes on by itself once it can write again", detail);
  Loop loop;
  http::Response refusal = http::problem_response(503, detail);
  refusal.headers.emplace_back("Retry-After", "5");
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
