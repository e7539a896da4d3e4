#include <boost/json/serialize.hpp>

#include <csignal>

#include "base/files.h"
#include "tests/harness/checks.h"
#include "tests/harness/xxl_executor.h"
#include "tests/support/must.h"

namespace retick {
namespace {

namespace json = boost::json;
using Dialect = XxlExecutor::Dialect;

const std::string kToken = "fleet-secret-0123";

bool took(const json::object& envelope) { return envelope.at("code") == 200; }

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

struct Centre : ServerProcess {
  explicit Centre(const Words& flags = {"--xxl-token", kToken}) : ServerProcess(flags) {}

  std::unique_ptr<XxlExecutor> enrolled(const XxlExecutor::Options& options = {.token = kToken}) const {
    auto executor = std::make_unique<XxlExecutor>(url() + "/xxl-job-admin", options);
    EXPECT_TRUE(took(executor->enrol()));
    return executor;
  }

  std::int64_t run(const std::string& job) const {
    return must("POST", "jobs/" + job + "/run", "{}").at("id").as_int64();
  }

  // Adds a job and runs it.
  std::int64_t start_job(json::object job = {}) {
    job.insert({{"name", fmt::format("job{}", ++jobs)}, {"group", "billing"}});
    if (!job.contains("script") && !job.contains("shell")) job.emplace("handler", "settle");
    must("POST", "jobs", json::serialize(job));
    return run(string_of(job["name"]));
  }

  json::value shown(std::int64_t run) const { return must("GET", fmt::format("runs/{}", run)); }
  testing::AssertionResult reaches(std::int64_t run, std::string_view status) const {
    return becomes(*this, std::to_string(run), status);
  }

  json::value listed(const std::string& address) const {
    for (const json::value& executor : list("executors")) {
      if (string_of(executor.at("name")) == address) return executor;
    }
    return json::object{{"presence", "unlisted"}};
  }
  bool lists(const std::string& address, const char* presence) const {
    return wait_until([&] { return listed(address).at("presence") == presence; });
  }

  std::string token_for(const std::string& group) const {
    return string_of(must("POST", "groups/" + group + "/token", "{}").at("token"));
  }

  int jobs = 0;
};

TEST(XxlServer, C15SpeaksEachDialectUnderEachPath) {
  Centre centre({"--xxl-token", kToken, "--xxl-path", "ops/jobs/"});
  for (const auto& [dialect, context, path] :
       {std::tuple(Dialect::v2_2, "/xxl-job-admin", "/"), std::tuple(Dialect::v2_3, "/xxl-job-admin/", ""),
        std::tuple(Dialect::v3_3, "/ops/jobs", "/php-xxl-job/"), std::tuple(Dialect::v3_5, "", "/")}) {
    const std::string app = fmt::format("结算{}", std::to_underlying(dialect));
    XxlExecutor executor(centre.url() + context, {app, kToken, dialect, path});
    ASSERT_TRUE(took(executor.enrol()));
    const std::int64_t run =
        centre.start_job({{"group", app}, {"param", "\"{{due_ms}}\"\n账"}, {"timeout", "90001ms"}});
    const json::object sent = executor.await_run();
    const std::int64_t planned = sent.at("logDateTime").as_int64();
    EXPECT_EQ(json::serialize(sent),
              fmt::format(R"({{"jobId":{},"executorHandler":"settle","executorParams":"\"{}\"\n账",)"
                          R"("executorBlockStrategy":"SERIAL_EXECUTION","executorTimeout":91,"logId":{},)"
                          R"("logDateTime":{},"glueType":"BEAN","glueSource":"","glueUpdatetime":0,)"
                          R"("broadcastIndex":0,"broadcastTotal":1}})",
                          centre.jobs, planned, run, planned));
    EXPECT_TRUE(executor.requests(dialect == Dialect::v3_5 ? "run" : "trigger").empty());
    ASSERT_TRUE(centre.reaches(run, "running"));

    executor.set_log(run, "one\n二<br>\n");
    EXPECT_EQ(centre.cli({"logs", std::to_string(run)}).out, "one\n二<br>\n");
    EXPECT_TRUE(took(executor.report(run, 200, "完成")));
    EXPECT_EQ(centre.shown(run).at("status"), "succeeded");
    EXPECT_EQ(centre.shown(run).at("message"), "完成");
    EXPECT_TRUE(took(executor.withdraw()));
    EXPECT_EQ(centre.listed(executor.address()).at("leaving"), true);
  }
}

TEST(XxlServer, SendsEveryGlueTypeAndEachShard) {
  Centre centre;
  const auto executor = centre.enrolled();
  std::size_t place = 0;
  for (const auto& [language, type] :
       {std::pair("shell", "GLUE_SHELL"), std::pair("python", "GLUE_PYTHON"), std::pair("python2", "GLUE_PYTHON2"),
        std::pair("node", "GLUE_NODEJS"), std::pair("php", "GLUE_PHP"), std::pair("powershell", "GLUE_POWERSHELL"),
        std::pair("groovy", "GLUE_GROOVY")}) {
    const std::string source = std::string(3000, '"') + "\n\t\\ 脚本";
    centre.start_job({{"script", source}, {"language", language}});
    const json::object sent = executor->await_run(place++);
    EXPECT_EQ(sent.at("glueType"), type);
    EXPECT_EQ(string_of(sent.at("glueSource")), source);
    EXPECT_GT(sent.at("glueUpdatetime").as_int64(), 0);
  }
  const auto second = centre.enrolled();
  centre.start_job({{"shell", "echo hi"}, {"route", "broadcast"}, {"overlap", "replace"}});
  const json::object shard = executor->await_run(place);
  EXPECT_EQ(shard.at("glueType"), "GLUE_SHELL");
  EXPECT_EQ(shard.at("executorBlockStrategy"), "COVER_EARLY");
  EXPECT_EQ(shard.at("broadcastTotal"), 2);
  EXPECT_EQ(shard.at("broadcastIndex").as_int64() + second->await_run().at("broadcastIndex").as_int64(), 1);
}

TEST(XxlServer, TakesRepliesHoweverTheyAreFramed) {
  Centre centre;
  const auto executor = centre.enrolled();
  const auto answered = [&](const std::string& bytes) {
    executor->on("run", [bytes](const auto&) { return bytes; });
    return centre.start_job({{"retries", 0}});
  };
  const std::string chunked = "HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_TRUE(centre.reaches(answered(chunked + "c\r\n{\"code\":200}\r\n0\r\n\r\n"), "running"));
  EXPECT_TRUE(centre.reaches(answered("HTTP/1.0 200 OK\r\n\r\n{\"code\":200}"), "running"));
  const std::int64_t refused = answered(http_reply(R"([{"handleCode":500,"handleMsg":"Task not registered"}])"));
  EXPECT_TRUE(centre.reaches(refused, "failed"));
  EXPECT_EQ(centre.shown(refused).at("message"), "Task not registered");

  const std::int64_t cut = answered("");
  EXPECT_TRUE(centre.reaches(cut, "unknown"));
  EXPECT_TRUE(took(executor->report(cut)));
  EXPECT_EQ(centre.shown(cut).at("status"), "succeeded");
  EXPECT_EQ(executor->requests("run").size(), 4U);
}

TEST(XxlServer, C17WeighsRepeatedOddAndBrokenCallbacks) {
  Centre centre;
  const auto executor = centre.enrolled();
  const std::int64_t run = centre.start_job();
  centre.must("POST", "jobs", R"({"name":"child","group":"billing","handler":"next","after":["job1"]})");
  executor->await_run();
  for (const int code : {200, 200, 200, 500, 500, 502}) EXPECT_TRUE(took(executor->report(run, code)));
  const std::int64_t child = executor->await_run(1).at("logId").as_int64();
  ASSERT_TRUE(centre.reaches(child, "running"));
  centre.kill();
  centre.start();
  for (const int code : {200, 500}) EXPECT_TRUE(took(executor->report(run, code)));
  EXPECT_EQ(centre.list("audit?job=job1&kind=reported").size(), 2U);
  EXPECT_EQ(centre.shown(run).at("status"), "succeeded");
  EXPECT_TRUE(prints(centre.cli({"runs", "--job", "job1"}), "later reported: failed"));
  EXPECT_EQ(centre.list("runs?job=child").size(), 1U);

  for (int round = 0; round < 20; ++round) EXPECT_FALSE(took(executor->post("callback", "[{\"logId\":")));
  EXPECT_EQ(occurrences(centre.process().err(), "from 127.0.0.1: the body is not JSON"), 1U);

  std::string message = "\xB3\xC9";
  for (int count = 0; count < 100'000; ++count) message += "长";
  // As Rust sends it: with no type.
  const ApiReply reply = http_send(
      "POST", centre.url() + "/api/callback", {"XXL-JOB-ACCESS-TOKEN: " + kToken, "Content-Type:"},
      fmt::format(
          R"([{{"logId":81,"handleCode":200}},{{"logId":{},"handleCode":200}},{{"logId":{},"handleMsg":"{}"}}])",
          child + 1000, child, message));
  EXPECT_TRUE(reply.headers.at("content-type").starts_with("application/json"));
  EXPECT_TRUE(reply.body.starts_with(R"({"code":200,"msg":null,"content":null,"data":null)"));
  const std::string kept = string_of(centre.shown(child).at("message"));
  EXPECT_EQ(centre.shown(child).at("status"), "lost");
  EXPECT_TRUE(kept.starts_with("invalid callback") && kept.ends_with("长") && kept.size() <= 16'384);
}

TEST(XxlServer, RecordsAResultForALostRunAfterARestart) {
  Centre centre({"--xxl-token", kToken, "--xxl-expiry", "10s"});
  const auto executor = centre.enrolled();
  const std::int64_t run = centre.start_job();
  ASSERT_TRUE(centre.reaches(run, "lost"));
  centre.stop();
  centre.start();
  for (int round = 0; round < 2; ++round) EXPECT_TRUE(took(executor->report(run, 200, "done after all")));
  EXPECT_EQ(centre.shown(run).at("late_result").at("message"), "done after all");
  EXPECT_EQ(centre.list("audit?job=job1&kind=reported").size(), 1U);
}

TEST(XxlServer, C26ListsWhatCannotBeReachedAndWhy) {
  Centre centre;
  XxlExecutor dead(centre.url(), {.token = kToken});
  dead.go_down();
  EXPECT_TRUE(took(dead.enrol()));
  const auto healthy = centre.enrolled();
  for (const char* address : {"127.0.0.1:9999", "http://127.0.0.1:port/"}) {
    const json::object old{{"registryGroup", "EXECUTOR"}, {"registryKey", "billing"}, {"registryValue", address}};
    EXPECT_TRUE(took(dead.post("registry", json::serialize(old))));
    EXPECT_EQ(centre.listed(address).at("presence"), "unsupported");
  }
  EXPECT_TRUE(string_of(centre.listed("127.0.0.1:9999").at("trouble")).contains("2.1"));
  EXPECT_FALSE(took(dead.post("registry", R"({"registryGroup":"EXECUTOR","registryKey":" "})")));

  for (int round = 0; round < 3; ++round) EXPECT_TRUE(centre.reaches(centre.start_job(), "running"));
  ASSERT_TRUE(centre.lists(dead.address(), "unreachable"));
  EXPECT_EQ(centre.listed(dead.address()).at("peer"), "127.0.0.1");
  EXPECT_TRUE(string_of(centre.listed(dead.address()).at("trouble")).contains("refused"));
  dead.come_up();
  EXPECT_TRUE(centre.lists(dead.address(), "connected"));
}

TEST(XxlServer, SendsNothingTwiceAcrossAKillOfTheServer) {
  Centre centre;
  const auto executor = centre.enrolled();
  const pid_t server = centre.process().pid();
  executor->on("run", [server](const auto&) {
    kill(server, SIGKILL);
    return std::nullopt;
  });
  centre.must("POST", "jobs", R"({"name":"once","group":"billing","handler":"settle","retries":3})");
  centre.call("POST", "jobs/once/run", "{}");
  const std::int64_t run = executor->await_run().at("logId").as_int64();
  executor->on("run", nullptr);
  centre.process().wait();
  centre.start();
  EXPECT_EQ(centre.shown(run).at("status"), "unknown");
  EXPECT_TRUE(centre.reaches(centre.start_job(), "running")) << "it has not registered again";

  centre.must("POST", fmt::format("runs/{}/kill", run), "{}");
  ASSERT_TRUE(wait_until([&] { return !executor->requests("kill").empty(); }));
  EXPECT_TRUE(took(executor->report(run, 500)));
  EXPECT_EQ(centre.shown(run).at("status"), "killed");
  EXPECT_EQ(executor->runs().size(), 2U);
  EXPECT_EQ(centre.stop().code, 0);
  EXPECT_TRUE(prints(centre.cli({"replay", "verify"})));
}

TEST(XxlServer, FollowsALogAndNeverCallsAMissingOneEmpty) {
  Centre centre;
  const auto executor = centre.enrolled();
  const std::int64_t run = centre.start_job();
  executor->await_run();
  executor->set_log(run, "one\n");
  const auto follower = centre.spawn({"logs", "-f", std::to_string(run)});
  ASSERT_TRUE(wait_until([&] { return follower->out() == "one\n"; }));
  executor->set_log(run, "one\ntwo\n");
  executor->report(run);
  EXPECT_EQ(follower->wait().out, "one\ntwo\n");
  EXPECT_EQ(executor->requests("log").back().body.at("fromLineNum"), 3);
  centre.stop();
  centre.start();
  const ApiReply rest = centre.call("GET", fmt::format("runs/{}/output?offset=5", run));
  EXPECT_EQ(rest.body, "wo\n");
  EXPECT_EQ(rest.headers.at("retick-ended"), "true");

  const std::int64_t without = centre.start_job();
  executor->await_run(1);
  executor->report(without);
  EXPECT_TRUE(remarks(centre.cli({"logs", std::to_string(without)}), 1, "no log file"));
  executor->go_down();
  EXPECT_EQ(centre.call("GET", fmt::format("runs/{}/output", run)).headers.at("retick-source"), "none");
}

TEST(XxlServer, CallsTypedAddressesOverHttpsOnlyIfItTrustsThem) {
  XxlExecutor secure("", {.token = kToken, .dialect = Dialect::v3_5, .https = true});
  const std::string group = json::serialize(
      json::object{{"name", "billing"}, {"xxl", true}, {"addresses", json::array{json::string(secure.address())}}});
  for (const Words& trust : {Words{"--xxl-ca-file", secure.certificate_file()}, Words{"--xxl-insecure"}}) {
    Centre centre(Words{"--xxl-token", kToken} + trust);
    centre.must("POST", "groups", group);
    EXPECT_TRUE(centre.reaches(centre.start_job(), "running"));
  }
  const Centre wary;
  wary.must("POST", "groups", group);
  ASSERT_TRUE(wary.lists(secure.address(), "unreachable"));
  EXPECT_TRUE(string_of(wary.listed(secure.address()).at("trouble")).contains("certificate"));
}

TEST(XxlTokens, C32AGroupsOwnOpensThatGroupAlone) {
  Centre centre(Words{});
  for (const char* name : {"billing", "other"}) {
    centre.must("POST", "groups", json::serialize(json::object{{"name", name}, {"xxl", true}}));
  }
  const std::string own = centre.token_for("billing");
  const auto executor = centre.enrolled({.token = own});
  const std::int64_t run = centre.start_job();
  ASSERT_TRUE(centre.reaches(run, "running"));
  for (const std::string& token :
       {std::string(), std::string("default_token"), centre.admin_token(), centre.token_for("other")}) {
    XxlExecutor stranger(centre.url(), {.token = token});
    EXPECT_FALSE(took(stranger.enrol()));
    EXPECT_FALSE(took(stranger.report(run)));
  }
  EXPECT_FALSE(took(XxlExecutor(centre.url(), {.app = "new", .token = own}).enrol()));
  EXPECT_EQ(centre.list("executors").size(), 1U);
  EXPECT_EQ(centre.list("groups").size(), 3U);
  EXPECT_EQ(centre.shown(run).at("status"), "running");
  EXPECT_TRUE(centre.process().err().contains("refused XXL-JOB /api/registry from 127.0.0.1: it sent no token"));

  for (const json::value& token : centre.list("tokens")) {
    if (token.at("group") == "billing") centre.must("DELETE", "tokens/" + string_of(token.at("name")));
  }
  EXPECT_TRUE(centre.lists(executor->address(), "unreachable"));
  EXPECT_FALSE(took(executor->enrol()));
  EXPECT_FALSE(centre.process().err().contains(own));
}

TEST(XxlTokens, TheSharedOneStaysHiddenAndOutOfOurOwnGroups) {
  Centre centre;
  const auto executor = centre.enrolled();
  const json::object refused = XxlExecutor(centre.url(), {.app = "default", .token = kToken}).enrol();
  EXPECT_TRUE(string_of(refused.at("msg")).ends_with("own executors; use another appname"));
  centre.must("POST", "groups", R"({"name":"plain"})");
  const json::object advised = XxlExecutor(centre.url(), {.app = "plain", .token = kToken}).enrol();
  EXPECT_TRUE(string_of(advised.at("msg")).contains("group edit plain --xxl"));
  EXPECT_EQ(http_call("GET", centre.url() + "/api/v1/jobs", kToken).status, 401);

  const auto ours = centre.start_executor("ours");
  const std::int64_t run = centre.start_job({{"group", "default"}, {"shell", shell_wait_for(centre.scratch("end"))}});
  ASSERT_TRUE(centre.reaches(run, "running"));
  EXPECT_TRUE(took(executor->report(run, 500)));
  EXPECT_EQ(centre.shown(run).at("status"), "running");
  must(replace_file(centre.scratch("end"), ""));
  EXPECT_TRUE(centre.reaches(run, "succeeded"));

  const std::string command = Process({"cat", fmt::format("/proc/{}/cmdline", centre.process().pid())}).wait().out;
  EXPECT_TRUE(command.contains("--xxl-token"));
  EXPECT_FALSE((command + centre.process().err() + centre.cli({"audit", "--json"}).out).contains(kToken));
}

TEST(XxlTokens, NoExecutorIsSentOneThatItDidNotPresent) {
  const TempFolder folder;
  const std::string file = folder.path() / "token";
  must(replace_file(file, "\xEF\xBB\xBF default_token \r\n"));
  Centre centre({"--xxl-token-file", file, "--xxl-no-token"});
  EXPECT_TRUE(centre.process().err().contains("stock"));
  EXPECT_TRUE(centre.process().err().contains("--xxl-no-token: anyone"));
  const auto holder = centre.enrolled({.token = "default_token"});
  const auto without = centre.enrolled({});
  centre.token_for("billing");
  const std::int64_t run = centre.start_job({{"route", "broadcast"}});
  holder->await_run();
  without->await_run();

  centre.stop();
  must(replace_file(file, kToken));
  centre.start();
  EXPECT_TRUE(centre.lists(without->address(), "connected"));
  EXPECT_TRUE(string_of(centre.listed(holder->address()).at("trouble")).contains("no longer valid"));
  for (const std::int64_t shard : {run, run + 1}) centre.call("GET", fmt::format("runs/{}/output", shard));
  for (const char* name : {"beat", "run", "log"}) {
    for (const auto& request : without->requests(name)) EXPECT_FALSE(request.headers.contains("xxl-job-access-token"));
    for (const auto& request : holder->requests(name))
      EXPECT_EQ(request.headers.at("xxl-job-access-token"), "default_token");
  }
}

TEST(XxlTokens, BadFlagsAreRefusedWithTheirCause) {
  const TempFolder folder;
  const auto serve = [&](const Words& flags, const Words& environment = {}) {
    return run_retick(Words{"serve", "--listen", "127.0.0.1:0", "--data", folder.path() / "data"} + flags, environment);
  };
  EXPECT_TRUE(remarks(serve({"--xxl-token", " "}), 2, "--xxl-no-token"));
  EXPECT_TRUE(remarks(serve({}, {"RETICK_XXL_TOKEN=two\nlines"}), 2, "RETICK_XXL_TOKEN"));
  EXPECT_TRUE(remarks(serve({"--xxl-token-file", folder.path() / "missing"}), 2, "missing"));
  EXPECT_TRUE(remarks(serve({"--xxl-path", "http://host/x"}), 2, "is not a path"));
  EXPECT_TRUE(remarks(serve({"--xxl-ca-file", folder.path() / "missing"}), 1, "missing"));
}

}  // namespace
}  // namespace retick
