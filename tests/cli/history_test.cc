// why, missed and audit, from the data folder and through the API.
#include "tests/harness/checks.h"
#include "tests/harness/server_process.h"
#include "tests/harness/wait.h"

namespace retick {
namespace {

class Trail : public testing::Test {
 protected:
  Finished cli(const Words& words) const { return server_.cli(words); }

  ServerProcess server_;
  const Words remote_{"--server", server_.url()};
};

TEST_F(Trail, PausedSlotsAreListedAlikeFromTheFolderAndTheServer) {
  ASSERT_TRUE(
      prints(cli({"job", "add", "sync", "--every", "50ms", "--shell", "true", "--paused", "--zone", "Asia/Tokyo"})));
  ASSERT_TRUE(wait_until([&] { return !server_.list("missed").empty(); }));
  for (const Words& where : {Words{}, remote_}) {
    EXPECT_TRUE(prints(cli(Words{"missed"} + where), "ON PURPOSE"));
    EXPECT_TRUE(prints(cli(Words{"missed", "--reason", "server_down"} + where), "No slot that matches was missed"));
    EXPECT_EQ(objects(cli(Words{"missed", "--summary", "--json"} + where)).at(0).at("fault"), false);
    EXPECT_TRUE(prints(cli(Words{"why", "sync", "--since", "1h ago"} + where), "FIRST (Asia/Tokyo)"));
    EXPECT_TRUE(prints(cli(Words{"why", "sync", "--since", "1h ago"} + where), "retick job resume sync"));
    const auto each =
        objects(cli(Words{"why", "sync", "--until", "in 1h", "--each", "--limit", "3", "--json"} + where));
    ASSERT_EQ(each.size(), 3U);
    EXPECT_EQ(each[2].at("count"), 1);
    EXPECT_TRUE(remarks(cli(Words{"missed", "--reason", "fate"} + where), 2, "--reason: "));
    EXPECT_TRUE(remarks(cli(Words{"why", "sync", "--since", "noonish"} + where), 2, "--since: "));
  }
  EXPECT_TRUE(remarks(cli({"why", "sync", "--at", "now", "--since", "now"}), 2, "needs --at"));
  EXPECT_EQ(server_.call("GET", "jobs/sync/why?at=now&since=now").status, 400);
}

TEST_F(Trail, ItIsFollowedLiveAcrossARestart) {
  std::vector<std::unique_ptr<Process>> followers;
  for (const Words& where : {Words{}, remote_}) {
    followers.push_back(server_.spawn(Words{"audit", "-f", "--kind", "add_group", "--limit", "2"} + where));
    ASSERT_TRUE(wait_until([&] { return followers.back()->err().contains("Following"); }));
  }
  ASSERT_TRUE(prints(cli({"group", "add", "before"})));
  ASSERT_TRUE(wait_until([&] { return followers.back()->out().contains("before"); }));
  server_.kill();
  server_.start();
  ASSERT_TRUE(prints(cli({"group", "add", "after"})));
  for (const auto& follower : followers) {
    const Finished finished = follower->wait();
    EXPECT_TRUE(prints(finished, "group after was added by admin"));
    EXPECT_EQ(finished.lines().size(), 2U) << finished;
  }
}

TEST_F(Trail, TheApiAndTheCommandWriteTheSameCsv) {
  for (const char* name : {"one", "two"}) ASSERT_TRUE(prints(cli({"job", "add", name, "--shell", "echo \"a, b\""})));
  ApiReply first = server_.call("GET", "audit?kind=save_job&format=csv&limit=1");
  ApiReply rest = server_.call("GET", "audit?kind=save_job&format=csv&cursor=" + first.headers["retick-next"]);
  EXPECT_EQ(first.headers["content-type"], "text/csv; charset=utf-8");
  EXPECT_FALSE(rest.headers.contains("retick-next"));
  const Finished written = cli({"audit", "--kind", "save_job", "--format", "csv"});
  EXPECT_EQ(written.out, first.body + rest.body);
  EXPECT_EQ(written.lines().size(), 3U);
  EXPECT_EQ(server_.call("GET", "audit?format=xml").status, 400);
  EXPECT_TRUE(remarks(cli({"audit", "--format", "csv", "--json"}), 2, "--format: "));
}

TEST_F(Trail, ADigestHoldsForTheServerAndItsBackupAndNotWhenItIsAltered) {
  const std::string line = cli({"audit", "digest"}).lines().at(0);
  const std::string backup = server_.scratch("backup").string();
  ASSERT_TRUE(prints(cli({"backup", backup})));
  EXPECT_TRUE(prints(cli(Words{"audit", "digest", "--check", line} + remote_), "matches"));
  EXPECT_TRUE(prints(run_retick({"audit", "digest", "--check", line, "--data", backup}), "matches"));
  EXPECT_TRUE(remarks(cli({"audit", "digest", "--check", line + "0"}), 1, "does not match"));
  EXPECT_TRUE(remarks(cli({"audit", "digest", "--check", "nonsense"}), 2, "--check: "));
  EXPECT_TRUE(remarks(cli({"audit", "--job", "j", "digest"}), 2, "--job: "));
}

}  // namespace
}  // namespace retick
