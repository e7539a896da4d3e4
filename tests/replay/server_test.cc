// Replay on a running server: through its API, and on its folder.
#include <boost/json/serialize.hpp>

#include <future>

#include "base/files.h"
#include "tests/harness/checks.h"
#include "tests/replay/stories.h"

namespace retick {
namespace {

TEST(ReplayOnAServer, GivesTheSameAnswersAsItsFolder) {
  ServerProcess server;
  const auto executor = server.start_executor("one");
  server.must("POST", "jobs", R"({"name": "tick", "every": "200ms", "shell": "false"})");
  ASSERT_TRUE(wait_until([&] { return server.list("runs?status=failed").size() >= 3; }));
  const boost::json::value state = server.must("GET", "replay/state");
  const std::string seq = boost::json::serialize(state.at("seq"));
  const std::string time = string_of(state.at("time"));
  EXPECT_EQ(state.at("executors").at("items").at(0).at("name"), "one");
  // Nothing more can be recorded for that time once a later one is.
  ASSERT_TRUE(wait_until([&] { return server.must("GET", "replay/state").at("time") != state.at("time"); }));

  const Words remote{"--server", server.url()};
  for (const Words& words : {Words{"state", "--seq", seq}, Words{"state", "--from", "5", "--to", seq},
                             Words{"state", "--step", "--job", "tick", "--to", seq}, Words{"verify", "--to", seq},
                             Words{"what-if", "tick", "--retries", "1", "--until", time}}) {
    const Finished local = server.cli(Words{"replay"} + words);
    EXPECT_TRUE(prints(local));
    EXPECT_EQ(run_retick(Words{"replay"} + words + remote, {"RETICK_TOKEN=" + server.admin_token()}).out, local.out);
  }
  EXPECT_EQ(server.must("GET", "replay/verify").at("verified"), true);
  EXPECT_EQ(server.must("POST", "jobs/tick/what-if", "{}").at("total"), 0);

  const std::string file = server.scratch("all.retick");
  EXPECT_TRUE(prints(server.cli(Words{"replay", "export", file, "--redact"} + remote), "It has no parameters"));
  EXPECT_TRUE(prints(run_retick({"replay", "verify", "--data", file}), "it is redacted"));
  EXPECT_FALSE(std::filesystem::exists(server.data() / "outgoing"));
}

TEST(ReplayOnAServer, RefusesBadRequests) {
  const ServerProcess server;
  server.must("POST", "jobs", R"({"name": "job", "every": "1h", "shell": "true"})");
  for (const char* path : {"replay/state?at=soon", "replay/state?limit=10001", "replay/diff", "replay/steps",
                           "replay/verify?from=9&to=3", "replay/export?redact=maybe", "replay/state?when=1"}) {
    EXPECT_EQ(server.call("GET", path).status, 400) << path;
  }
  EXPECT_EQ(server.call("GET", "replay/state?job=nope").status, 404);
  EXPECT_EQ(server.call("GET", "replay/export?from=99999").status, 404);
  EXPECT_EQ(server.call("POST", "jobs/job/what-if", R"({"shell": "x"})").status, 422);
  EXPECT_EQ(server.call("POST", "jobs/job/what-if", R"({"every": "1ms"})").json().at("field"), "every");
  EXPECT_EQ(http_call("GET", server.url() + "/api/v1/replay/export").status, 401);
}

TEST(ReplayOnAServer, LongWorkHoldsUpNeitherShortQueriesNorAStop) {
  ServerProcess server;
  server.stop();
  std::filesystem::remove_all(server.data());
  {
    JournalBuilder builder(server.data());
    builder.start();
    builder.add_executor("one");
    builder.add_job(JournalBuilder::every("job", std::chrono::hours{1}));
    for (int tick = 0; tick < 2'000; ++tick) builder.jump(Millis{4'000}, Millis{4'000});
    builder.commit();
  }
  server.start();
  // Each would rerun 800,000 slots. One is taken up, four wait, and the sixth is turned away.
  std::vector<std::future<ApiReply>> calls;
  calls.reserve(6);
  for (int call = 0; call < 6; ++call) {
    calls.push_back(std::async(std::launch::async,
                               [&] { return server.call("POST", "jobs/job/what-if", R"({"every": "10ms"})"); }));
  }
  const auto is_answered = [](const auto& call) { return call.wait_for(Millis{0}) == std::future_status::ready; };
  ASSERT_TRUE(wait_until([&] { return std::ranges::any_of(calls, is_answered); }));
  EXPECT_EQ(server.call("GET", "replay/state").status, 200);
  EXPECT_EQ(server.call("GET", "runs").status, 200);
  EXPECT_EQ(server.stop().code, 0);
  std::multiset<long> statuses;
  for (auto& call : calls) statuses.insert(call.get().status);
  EXPECT_GE(statuses.count(503), 1U);
  EXPECT_GE(statuses.count(0), 1U);
}

}  // namespace
}  // namespace retick
