// The API in this process, over a disk that the test can stall.
#include <future>

#include "base/files.h"
#include "history/history.h"
#include "journal/writer.h"
#include "server/accounts/tokens.h"
#include "server/accounts/users.h"
#include "server/api/api.h"
#include "server/data_folder.h"
#include "server/sessions/executor_sessions.h"
#include "server/xxl/executors/service.h"
#include "tests/api/fixture.h"
#include "tests/support/manual_clock.h"
#include "tests/support/run_until.h"
#include "transport/http/client.h"
#include "transport/workers.h"

namespace retick {
namespace {

class StallingLog final : public Log {
 public:
  void append(std::uint64_t /*epoch*/, Seq /*expected_seq*/, Commit /*commit*/, Done done) override {
    pending_ = std::move(done);
  }
  void turn() {
    if (pending_ && !stalled) std::exchange(pending_, nullptr)({});
  }

  bool stalled = false;

 private:
  Done pending_;
};

class Durability : public testing::Test {
 protected:
  void SetUp() override {
    scheduler.start({}, {.release = [](auto&, Micros) {}});
    prepare_journal(scheduler);
    tokens = Tokens::open(scheduler, {}, data.path()).value();
    token = read_file(admin_token_file(data.path())).value();
    token.pop_back();
    server =
        http::Server::listen(loop, {.address = {"127.0.0.1", 0},
                                    .handler =
                                        [this](http::Request request, http::Responder responder) {
                                          api.handle(std::move(request), std::move(responder));
                                          ++handled;
                                        },
                                    .screen = [this](const http::Request& request) { return api.screen(request); }})
            .value();
    ASSERT_EQ(await(send("GET", "/api/v1/status")).status, 200);
  }

  std::future<ApiReply> send(const std::string& method, const std::string& path, const std::string& body = {}) {
    return std::async(std::launch::async, http_call, method, "http://" + server->address().text() + path, token, body);
  }
  static bool answered(const std::future<ApiReply>& reply) {
    return reply.wait_for(Millis{0}) == std::future_status::ready;
  }
  ApiReply await(std::future<ApiReply> reply) {
    EXPECT_TRUE(run_until(loop, [&] { return answered(reply); }));
    return reply.get();
  }

  TempFolder data;
  Loop loop;
  ManualClock clock{instant(1'900'000'000'000)};
  StallingLog log;
  Scheduler scheduler{clock, log, {}, {}};
  ExecutorSessions sessions{scheduler, clock, Millis{30'000}};
  Journal journal = JournalWriter::open(data.path()).value().journal();
  History history{journal};
  Tokens tokens;
  Users users;
  xxl::Options xxl_options;
  std::unique_ptr<http::Client> client = http::make_client(loop).value();
  xxl::Service xxl_service{scheduler, *client, tokens, history, workers, xxl_options};
  Api api{scheduler, sessions, xxl_service.gateway(), tokens, users, history, loop, workers, {}, journal, xxl_options};
  Workers workers{loop, 1, 8};
  std::unique_ptr<http::Server> server;
  std::string token;
  int handled = 0;
  BeforeSleep turn{loop, [this] {
                     scheduler.end_turn();
                     log.turn();
                   }};
};

TEST_F(Durability, NothingIsShownBeforeItIsSyncedAndAStallRefusesChanges) {
  log.stalled = true;
  auto write = send("POST", "/api/v1/groups", R"({"name":"g"})");
  ASSERT_TRUE(run_until(loop, [&] { return handled == 2; }));
  auto read = send("GET", "/api/v1/groups/g");
  ASSERT_TRUE(run_until(loop, [&] { return handled == 3; }));
  EXPECT_EQ(await(send("GET", "/healthz")).status, 200);

  clock.advance(Millis{2'001});
  expect_problem(await(send("GET", "/healthz")), 503, "", "stalled");
  expect_problem(await(send("GET", "/readyz")), 503, "", "stalled");
  ApiReply refused = await(send("POST", "/api/v1/groups", R"({"name":"h"})"));
  expect_problem(refused, 503, "", "nothing was changed");
  EXPECT_EQ(refused.headers["retry-after"], "1");
  EXPECT_FALSE(answered(write));
  EXPECT_FALSE(answered(read));

  log.stalled = false;
  EXPECT_EQ(await(std::move(write)).status, 201);
  EXPECT_EQ(await(std::move(read)).status, 200);
  EXPECT_EQ(await(send("GET", "/api/v1/groups/h")).status, 404);
  EXPECT_EQ(await(send("GET", "/healthz")).status, 200);
}

TEST_F(Durability, ARequestWithoutATokenNeverReachesTheHandler) {
  token = "wrong";
  EXPECT_EQ(await(send("POST", "/api/v1/jobs", std::string(2 << 20, ' '))).status, 401);
  EXPECT_EQ(handled, 1);
}

}  // namespace
}  // namespace retick
