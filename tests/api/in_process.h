// The API in this process, over a disk that the test can stall.
#pragma once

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

class ApiInProcess : public testing::Test {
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

}  // namespace retick
