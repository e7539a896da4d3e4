// Jobs, groups, calendars and tokens, as a user manages them.
#include <boost/json/serialize.hpp>

#include "base/files.h"
#include "tests/harness/checks.h"
#include "tests/harness/server_process.h"

namespace retick {
namespace {

namespace json = boost::json;

class Definitions : public testing::Test {
 protected:
  Finished cli(const Words& words) const { return server_.cli(words); }
  json::object job(const std::string& name) const { return objects(cli({"job", "show", name, "--json"})).at(0); }

  ServerProcess server_;
};

TEST_F(Definitions, AddingAJobSaysWhatHappensNext) {
  const Finished added =
      cli({"job", "add", "far", "--cron", "0 0 2 1 3 ? 2099", "--zone", "Asia/Tokyo", "--shell", ":"});
  EXPECT_TRUE(prints(added, "Added job far. Next run: 2099-03-01 02:00:00 Asia/Tokyo (in "));
  EXPECT_TRUE(remarks(added, 0, "has no executor to run it. Start one with: retick executor"));
  EXPECT_TRUE(prints(cli({"job", "add", "list", "--shell", ":"}), "run it with `retick job run list`"));
  EXPECT_TRUE(prints(cli({"job", "add", "a b", "--paused", "--shell", ":"}), "`retick job resume 'a b'`"));
  EXPECT_TRUE(prints(cli({"job", "add", "status", "--after", "far", "--shell", ":"}), "It runs after far."));

  const auto executor = server_.start_executor("one");
  EXPECT_EQ(cli({"job", "add", "quiet", "--shell", ":"}).err, "");
}

TEST_F(Definitions, EveryFlagReachesItsKey) {
  ASSERT_TRUE(prints(cli({"group", "add", "g"})));
  ASSERT_TRUE(prints(cli({"calendar", "set", "c", "--exclude", "2099-01-01"})));
  for (const char* parent : {"p", "q"}) ASSERT_TRUE(prints(cli({"job", "add", parent, "--handler", "h"})));
  constexpr std::string_view kKeys = R"json({
    "group": "g", "every": "1h30m", "zone": "Asia/Tokyo", "calendar": "c", "start": "2098-01-01T00:00:00Z",
    "end": "2099-06-01T00:00:00Z", "jitter": "5s", "misfire": "all", "misfire_limit": 7, "after_mode": "all",
    "script": "print(1)", "language": "python", "param": "[a, b]", "route": "broadcast", "shards": 3,
    "overlap": "queue", "overlap_scope": "executor", "queue_depth": 4, "timeout": "1m", "retries": 2,
    "retry_delay": "3s", "retry_backoff": "exponential", "retry_delay_max": "9s"})json";
  const json::object expected = json::parse(kKeys).as_object();
  Words words{"job", "add", "all", "--after", "p", "--after", "q", "--retry-lost", "--paused"};
  for (const auto& [key, value] : expected) {
    std::string flag = "--" + std::string(key);
    std::ranges::replace(flag, '_', '-');
    words = words + Words{flag, value.is_string() ? string_of(value) : json::serialize(value)};
  }
  ASSERT_TRUE(prints(cli(words)));

  const json::object stored = job("all");
  for (const auto& [key, value] : expected) EXPECT_EQ(stored.at(key), value) << key;
  EXPECT_EQ(stored.at("after"), json::parse(R"(["p", "q"])"));
  EXPECT_EQ(stored.at("retry_lost"), true);
  EXPECT_EQ(stored.at("state"), "paused");
  EXPECT_TRUE(prints(cli({"job", "show", "all"}), "2098-01-01 09:00:00 Asia/Tokyo"));
  EXPECT_TRUE(prints(cli({"job", "show", "all"}), "\n\nprint(1)\n"));
}

TEST_F(Definitions, AnEditChangesOnlyWhatItNames) {
  ASSERT_TRUE(prints(cli({"job", "add", "j", "--every", "1d", "--zone", "Asia/Tokyo", "--timeout", "5s", "--param", "x",
                          "--retries", "1", "--retry-lost", "--shell", ":"})));
  EXPECT_TRUE(prints(
      cli({"job", "edit", "j", "--param=", "--retry-lost=false", "--unset", "timeout", "--at", "2099-01-01 09:00"}),
      "Changed job j."));
  const json::object edited = job("j");
  EXPECT_EQ(edited.at("at"), "2099-01-01T00:00:00Z");
  EXPECT_EQ(edited.at("shell"), ":");
  for (const char* key : {"every", "timeout", "param", "retry_lost"}) EXPECT_FALSE(edited.contains(key)) << key;

  EXPECT_TRUE(prints(cli({"job", "edit", "j", "--at", "00:00"}), " 00:00:00 Asia/Tokyo (in "));
  EXPECT_TRUE(remarks(cli({"job", "edit", "j"}), 2, "give a flag to change"));
  EXPECT_TRUE(remarks(cli({"job", "edit", "j", "--unset", "timout"}), 2, "did you mean timeout?"));
  EXPECT_TRUE(prints(cli({"job", "edit", "j", "--name", "k"}), "Changed job k."));
}

TEST_F(Definitions, HttpFlagsChangeOnePartOfTheRequest) {
  const std::string url = server_.url() + "/healthz";
  ASSERT_TRUE(
      prints(cli({"job", "add", "h", "--http", url, "--http-method", "PUT", "--http-header", "A: 1", "--http-header",
                  "B: x: y", "--http-body", "{}", "--http-accept", "204", "--http-insecure"})));
  ASSERT_TRUE(prints(cli({"job", "edit", "h", "--http-header", "A:", "--unset", "http-insecure"})));
  EXPECT_EQ(job("h").at("http"), (json::object{{"url", url},
                                               {"method", "PUT"},
                                               {"headers", json::object{{"B", "x: y"}}},
                                               {"body", "{}"},
                                               {"accept", json::array{204}}}));
  EXPECT_TRUE(remarks(cli({"job", "edit", "h", "--http", "nowhere"}), 2, "retick: --http: "));
  EXPECT_TRUE(remarks(cli({"job", "edit", "h", "--http", url, "--http-accept", "7"}), 2, "retick: --http-accept: "));
}

TEST_F(Definitions, AValueThatTheServerRefusesIsWrongUsageAndNamesTheFlag) {
  const Words add{"job", "add", "j", "--shell", ":"};
  EXPECT_TRUE(remarks(cli(add + Words{"--cron", "0 61 * * * ?"}), 2, "retick: --cron: "));
  EXPECT_TRUE(remarks(cli(add + Words{"--retry-delay", "soon"}), 2, "retick: --retry-delay: \"soon\""));
  EXPECT_TRUE(remarks(cli(add + Words{"--route", "rond"}), 2, "did you mean round?"));
  EXPECT_TRUE(remarks(cli({"job", "add", "j"}), 2, "shell"));
  EXPECT_TRUE(prints(cli({"job", "list"}), "There are no jobs yet."));

  EXPECT_TRUE(prints(cli(add)));
  EXPECT_TRUE(remarks(cli(add), 1, "\"j\""));
  EXPECT_TRUE(remarks(cli({"job", "show", "absent"}), 1, "absent"));
}

TEST_F(Definitions, PauseResumeAndRemoveTakeAnyName) {
  for (const std::string name : {"etl/daily 100%?#", "..", "日报"}) {
    ASSERT_TRUE(prints(cli({"job", "add", name, "--every", "1d", "--shell", ":"})));
    EXPECT_TRUE(prints(cli({"job", "pause", name}), "Paused job " + name));
    EXPECT_EQ(job(name).at("state"), "paused");
    EXPECT_TRUE(prints(cli({"job", "resume", name}), "Next run: "));
    EXPECT_TRUE(prints(cli({"job", "remove", name}), "Removed job " + name));
    EXPECT_EQ(cli({"job", "show", name}).code, 1);
  }
}

TEST_F(Definitions, TablesLineUpByWidthAndShowNoControlCharacters) {
  ASSERT_TRUE(prints(cli({"job", "add", "对账日报", "--shell", "a\x1b[2J\nb"})));
  ASSERT_TRUE(prints(cli({"job", "add", "é", "--shell", ":"})));
  const Words lines = cli({"job", "list"}).lines();
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_TRUE(lines[0].starts_with("NAME      GROUP")) << lines[0];
  EXPECT_TRUE(lines[1].starts_with("对账日报  default")) << lines[1];
  EXPECT_TRUE(lines[2].starts_with("é         default")) << lines[2];
  EXPECT_TRUE(lines[1].ends_with("a\\u{1b}[2J\\nb")) << lines[1];
}

TEST_F(Definitions, AJsonListIsCompleteAndATableSaysThatThereIsMore) {
  json::array jobs;
  for (int i = 0; i < 1'100; ++i) jobs.push_back(json::object{{"name", fmt::format("j{}", i)}, {"handler", "h"}});
  server_.must("POST", "jobs", json::serialize(jobs));

  EXPECT_EQ(objects(cli({"--json", "job", "list"})).size(), 1'100U);
  EXPECT_EQ(objects(cli({"job", "list", "--json", "--limit", "1001"})).size(), 1'001U);
  EXPECT_EQ(objects(cli({"job", "list", "--json", "--search", "j109"})).size(), 11U);
  EXPECT_EQ(objects(cli({"audit", "--json", "--kind", "save_job"})).size(), 1'100U);
  const Finished table = cli({"job", "list"});
  EXPECT_EQ(table.lines().size(), 101U);
  EXPECT_TRUE(remarks(table, 0, "There are more"));
  EXPECT_EQ(cli({"job", "list", "--limit", "1100"}).err, "");
}

TEST_F(Definitions, ScriptsHaveVersionsToCompareAndGoBackTo) {
  const std::string file = server_.scratch("s.sh");
  ASSERT_TRUE(replace_file(file, "same\nold\n"));
  ASSERT_TRUE(prints(cli({"job", "add", "s", "--script-file", file, "--language", "shell"})));
  EXPECT_TRUE(remarks(cli({"job", "diff", "s"}), 0, "only one version"));
  ASSERT_TRUE(prints(cli({"job", "edit", "s", "--script", "same\nnew\n"})));

  EXPECT_EQ(cli({"job", "versions", "s"}).lines().size(), 3U);
  EXPECT_EQ(cli({"job", "diff", "s"}).out, "--- version 1\n+++ version 2\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n");
  EXPECT_TRUE(prints(cli({"job", "diff", "s", "2", "1"}), "-new\n+old\n"));
  EXPECT_TRUE(remarks(cli({"job", "diff", "s", "9"}), 2, "version 9 is not kept"));
  EXPECT_TRUE(prints(cli({"job", "rollback", "s", "1"})));
  EXPECT_EQ(job("s").at("script"), "same\nold\n");
  EXPECT_TRUE(remarks(cli({"job", "diff", "s", "1"}), 0, "Versions 1 and 3 have the same text"));
}

TEST_F(Definitions, AScriptFilesExtensionGivesItsLanguageUnlessOneIsNamed) {
  const std::string file = server_.scratch("Report.PY");
  ASSERT_TRUE(replace_file(file, "import os\n"));
  ASSERT_TRUE(prints(cli({"job", "add", "s", "--script-file", file})));
  EXPECT_EQ(job("s").at("language"), "python");
  ASSERT_TRUE(prints(cli({"job", "edit", "s", "--script-file", file, "--language", "node"})));
  EXPECT_EQ(job("s").at("language"), "node");
}

TEST_F(Definitions, GroupsHaveTheirOwnExecutorsAndTokens) {
  EXPECT_TRUE(prints(cli({"group", "add", "billing"}), "retick executor --group billing"));
  const Finished token = cli({"group", "token", "billing"});
  ASSERT_EQ(token.lines().size(), 1U);
  ASSERT_TRUE(replace_file(server_.scratch("token"), token.out));
  const auto executor = server_.start_executor("b1", {"--group", "billing", "--token-file", server_.scratch("token")});
  EXPECT_TRUE(std::filesystem::exists(server_.data() / "executors/billing/b1"));

  EXPECT_TRUE(prints(cli({"executor", "drain", "b1", "--group", "billing"}), "no new runs"));
  EXPECT_TRUE(prints(cli({"executor", "list"}), "connected, drained"));
  EXPECT_TRUE(prints(cli({"executor", "undrain", "b1", "--group", "billing"})));
  EXPECT_EQ(objects(cli({"executor", "list", "--json"})).at(0).at("drained"), false);
  EXPECT_TRUE(prints(cli({"executor", "list", "--group", "default"}), "There are no executors."));

  EXPECT_TRUE(prints(cli({"group", "pause", "billing"})));
  EXPECT_TRUE(prints(cli({"group", "list"}), "billing  retick  paused"));
  EXPECT_TRUE(prints(cli({"group", "resume", "billing"})));
  EXPECT_TRUE(prints(cli({"group", "show", "billing"}), "paused     no"));
  EXPECT_TRUE(prints(cli({"group", "add", "spare"})));
  EXPECT_TRUE(prints(cli({"group", "remove", "spare"})));
  EXPECT_EQ(objects(cli({"group", "list", "--json"})).size(), 2U);
  EXPECT_EQ(cli({"group", "remove", "default"}).code, 1);
}

TEST_F(Definitions, CalendarsTakeDatesAndRanges) {
  EXPECT_TRUE(prints(cli({"calendar", "set", "h", "--exclude", "2028-02-28..2028-03-01,2028-01-01", "--exclude",
                          "2028-02-29", "--extra", "2028-03-04"}),
                     "4 excluded days and 1 extra day."));
  EXPECT_TRUE(prints(cli({"calendar", "show", "h"}), "2028-01-01, 2028-02-28, 2028-02-29, 2028-03-01\n"));
  EXPECT_TRUE(prints(cli({"calendar", "list"}), "h     4              1\n"));
  EXPECT_TRUE(prints(cli({"calendar", "remove", "h"})));
  EXPECT_TRUE(prints(cli({"calendar", "list"}), "There are no calendars."));
}

TEST_F(Definitions, ANamedTokenWorksUntilItIsRevoked) {
  const std::string secret = cli({"token", "add", "deploy"}).lines().at(0);
  const Words remote{"RETICK_SERVER=" + server_.url() + "/", "RETICK_TOKEN=" + secret};
  EXPECT_TRUE(prints(run_retick({"job", "add", "j", "--shell", ":"}, remote)));
  EXPECT_TRUE(prints(cli({"audit", "--account", "deploy"}), "j was created by deploy"));
  const Finished listed = cli({"token", "list"});
  EXPECT_TRUE(prints(listed, "deploy"));
  EXPECT_FALSE(listed.out.contains(secret));

  EXPECT_TRUE(prints(cli({"token", "revoke", "deploy"})));
  EXPECT_TRUE(remarks(run_retick({"status"}, remote), 1, "not valid"));
  EXPECT_TRUE(prints(run_retick({"status", "--token-file", server_.data() / "admin.token"}, remote)));
}

TEST_F(Definitions, AFoldersTokenGoesOnlyToItsOwnServerAndThroughNoProxy) {
  const ServerProcess other;
  EXPECT_TRUE(prints(cli({"status", "--server", server_.url()})));
  EXPECT_TRUE(remarks(cli({"status", "--server", other.url()}), 2, "needs a token"));
  EXPECT_TRUE(remarks(cli({"executor", "--server", other.url()}), 2, "needs a token"));

  const Words proxy{"http_proxy=" + other.url(), "all_proxy=" + other.url()};
  EXPECT_TRUE(prints(run_retick({"status", "--data", server_.data()}, proxy)));
  EXPECT_TRUE(prints(run_retick({"status", "--server", server_.url(), "--token", server_.admin_token()}, proxy)));
}

}  // namespace
}  // namespace retick
