#include <charconv>
#include <csignal>
#include <cstdlib>

#include "bench/load/fleets/fleets.h"
#include "transport/http/client.h"
#include "transport/http/server.h"
#include "transport/timer.h"

namespace retick::bench {
namespace {

constexpr Millis kCallbackInterval{20};
constexpr Millis kRegistryInterval{30'000};

// A JSON parser would take as much of the shared cores as the server that is being measured.
std::int64_t number_after(std::string_view body, std::string_view key) {
  const std::string_view rest = body.substr(body.find(key) + key.size());
  std::int64_t number = 0;
  std::from_chars(rest.begin(), rest.end(), number);
  return number;
}

// The fleet's calls to the server.
class Centre final : private http::Pool::Owner {
 public:
  Centre(Loop& loop, http::Client& client, const ServerUrl& url) : loop_(loop), pool_(client.open(url, *this, {})) {
    outcome = pool_->set_headers({{"Content-Type", "application/json"}, {"XXL-JOB-ACCESS-TOKEN", kXxlToken}});
  }

  void post(std::string_view path, std::string body) {
    queue_.emplace_back(path, std::move(body));
    pool_->wake();
  }

  Result<> outcome;

 private:
  std::size_t waiting() const override { return queue_.size(); }
  std::optional<http::Post> take() override {
    if (queue_.empty()) return std::nullopt;
    taken_ = std::move(queue_.front());
    queue_.pop_front();
    return http::Post{.path = taken_.first, .body = taken_.second};
  }
  void on_reply(std::uint64_t /*id*/, int /*status*/, std::string_view body) override {
    if (!body.contains(R"("code":200)")) give_up(body);
  }
  void on_no_answer(std::uint64_t /*id*/, const http::NoAnswer& failure) override { give_up(failure.cause); }
  void on_unreachable(std::string_view cause) override { give_up(cause); }

  void give_up(std::string_view cause) {
    outcome = fail("a call to the server failed: {}", cause);
    loop_.stop();
  }

  Loop& loop_;
  std::deque<std::pair<std::string_view, std::string>> queue_;
  std::pair<std::string_view, std::string> taken_;
  std::unique_ptr<http::Pool> pool_;
};

}  // namespace

Result<> run_xxl_executors(std::int64_t executors, Lateness& lateness) {
  RETICK_LET(url, parse_server_url(std::getenv("RETICK_SERVER")));
  Loop loop;
  RETICK_LET(client, http::make_client(loop));
  Centre centre(loop, *client, url);

  std::string results;
  const http::Response accepted{.content_type = "application/json", .body = R"({"code":200})"};
  const auto answer = [&](const http::Request& request, const http::Responder& responder) {
    if (request.path.back() == "run") {
      lateness.note(instant(number_after(request.body, R"("logDateTime":)")));
      fmt::format_to(std::back_inserter(results), R"({}{{"logId":{},"handleCode":200}})", results.empty() ? '[' : ',',
                     number_after(request.body, R"("logId":)"));
    }
    responder.respond(accepted);
  };
  std::vector<std::unique_ptr<http::Server>> endpoints;
  for (std::int64_t number = 0; number < executors; ++number) {
    RETICK_LET(endpoint, http::Server::listen(loop, {.address = {"127.0.0.1", 0}, .handler = answer}));
    endpoints.push_back(std::move(endpoint));
  }

  Timer registry(loop, [&] {
    for (const auto& endpoint : endpoints) {
      centre.post("/api/registry",
                  fmt::format(R"({{"registryGroup":"EXECUTOR","registryKey":"{}","registryValue":"http://{}/"}})",
                              kXxlGroup, endpoint->address().text()));
    }
    registry.arm(kRegistryInterval);
  });
  Timer callbacks(loop, [&] {
    if (!results.empty()) centre.post("/api/callback", std::exchange(results, {}) + ']');
    callbacks.arm(kCallbackInterval);
  });
  registry.arm(Millis{0});
  callbacks.arm(kCallbackInterval);
  const Signal terminate(loop, SIGTERM, [&] { loop.stop(); });
  loop.run();
  return centre.outcome;
}

}  // namespace retick::bench
