#include <csignal>

#include "tests/api/fixture.h"

namespace retick {
namespace {

using testing::ElementsAre;

class Runs : public ApiTest {
 protected:
  // Returns the path of the run.
  std::string start(const std::string& shell, const std::string& body = {}) {
    const std::string name = fmt::format("j{}", ++jobs_);
    post("jobs", json::serialize(json::object{{"name", name}, {"shell", shell}, {"param", "usual"}}));
    return "runs/" + json::serialize(post("jobs/" + name + "/run", body)["id"]);
  }

  [[nodiscard]] bool reaches(const std::string& run, const char* status) const {
    return wait_until([&] { return get(run)["status"] == status; });
  }

  // "SOURCE OFFSET SIZE ENDED: BYTES"
  std::string output(const std::string& run, std::size_t offset = 0) const {
    ApiReply reply = server.call("GET", fmt::format("{}/output?offset={}", run, offset));
    return fmt::format("{} {} {} {}: {}", reply.headers["retick-source"], reply.headers["retick-offset"],
                       reply.headers["retick-size"], reply.headers["retick-ended"], reply.body);
  }

 private:
  int jobs_ = 0;
};

TEST_F(Runs, AManualRunMayChooseItsParameterAndExecutor) {
  const auto a = server.start_executor("a");
  const auto b = server.start_executor("b");
  const std::string run = start(R"(printf '[%s]' "$1")", R"({"param":"","executor":"b"})");
  ASSERT_TRUE(reaches(run, "succeeded"));
  EXPECT_EQ(get(run)["executor"], "b");
  EXPECT_EQ(output(run), "executor 0 2 true: []");
  EXPECT_EQ(server.list("runs?job=j1").size(), 1);
  expect_refused("POST", "jobs/j1/run",
                 {{R"({"executor":"c"})", "executor", R"(no executor named "c")"},
                  {R"({"param":"\u0000"})", "param", "NUL"},
                  {R"({"parm":"x"})", "parm", "did you mean param?"}});
}

TEST_F(Runs, AnOpenRunShowsItsProgress) {
  const Process executor({built_program("batch_executor")},
                         {"RETICK_SERVER=" + server.url(), "RETICK_TOKEN=" + server.admin_token()});
  post("jobs", R"({"name":"j","handler":"close-accounts","param":"north"})");
  const std::string run = "runs/" + json::serialize(post("jobs/j/run")["id"]);
  json::object open;
  ASSERT_TRUE(wait_until([&] { return (open = get(run)).contains("progress"); })) << executor.err();
  EXPECT_GT(open["progress"].at("percent").as_int64(), 0);
  post(run + "/kill");
  ASSERT_TRUE(reaches(run, "killed"));
  EXPECT_FALSE(get(run).contains("progress"));
}

TEST_F(Runs, OnlyAnOpenRunCanBeKilled) {
  const std::string run = start("true");
  EXPECT_EQ(get("jobs/j1")["open_runs"], 1);
  EXPECT_EQ(get("status")["open_runs"], 1);
  EXPECT_EQ(output(run), "none 0 0 false: ");
  EXPECT_EQ(post(run + "/kill")["job"], "j1");
  EXPECT_EQ(get(run)["status"], "killed");
  EXPECT_EQ(output(run), "none 0 0 true: ");
  expect_refused("POST", run + "/kill", 409, "ended");
  expect_refused("POST", "runs/999/kill", 404, "no run 999");
  EXPECT_EQ(server.call("GET", "runs/999").status, 404);
  EXPECT_EQ(server.call("GET", "runs/999/output").status, 404);
}

TEST_F(Runs, OutputIsLiveAndItsTailOutlivesTheExecutor) {
  auto executor = server.start_executor("a");
  const std::string live = start("printf begun; sleep 120");
  ASSERT_TRUE(wait_until([&] { return output(live, 2) == "executor 2 5 false: gun"; })) << output(live, 2);
  post(live + "/kill");
  ASSERT_TRUE(reaches(live, "killed"));

  const std::string long_run = start("head -c 3000000 /dev/zero | tr '\\0' x; printf end; exit 1");
  const std::string silent = start("true");
  ASSERT_TRUE(reaches(long_run, "failed"));
  ASSERT_TRUE(reaches(silent, "succeeded"));
  executor->stop(SIGKILL);

  const ApiReply tail = server.call("GET", long_run + "/output");
  EXPECT_EQ(tail.headers.at("retick-source"), "journal");
  EXPECT_THAT(tail.body, testing::EndsWith("xxend"));
  EXPECT_EQ(std::stoul(tail.headers.at("retick-offset")) + tail.body.size(), 3'000'003);
  EXPECT_EQ(output(long_run, 3'000'000), "journal 3000000 3000003 true: end");
  EXPECT_EQ(output(long_run, 4'000'000), "journal 4000000 3000003 true: ");
  EXPECT_EQ(output(silent), "journal 0 0 true: ");
}

TEST_F(Runs, TheOutputOfALostRunIsMissingNotEmpty) {
  auto executor = server.start_executor("a");
  const std::string run = start("echo begun; while kill -0 $PPID; do sleep 0.1; done");
  ASSERT_TRUE(reaches(run, "running"));
  executor->stop(SIGKILL);
  EXPECT_EQ(output(run), "none 0 0 false: ");
  executor = server.start_executor("a", {"--state", server.scratch("another-host")});
  ASSERT_TRUE(reaches(run, "lost"));
  EXPECT_EQ(output(run), "none 0 0 true: ");
}

TEST_F(Runs, ADrainedExecutorGetsNoneUntilItIsUndrained) {
  const auto executor = server.start_executor("a");
  EXPECT_EQ(post("groups/default/executors/a/drain")["drained"], true);
  const std::string run = start("true");
  EXPECT_EQ(get(run)["status"], "queued");
  EXPECT_EQ(post("groups/default/executors/a/undrain")["drained"], false);
  EXPECT_TRUE(reaches(run, "succeeded"));
  expect_refused("POST", "groups/default/executors/b/drain", 404, "no executor");

  json::object status = get("status");
  EXPECT_EQ(status["jobs"], 1);
  EXPECT_EQ(status["executors"], json::parse(R"({"connected":1,"known":1})"));
}

TEST_F(Runs, WhyTakesItsJobFromThePath) {
  add_job("j", R"("cron":"@daily")");
  EXPECT_EQ(get("jobs/j/why?at=now")["job"], "j");
  expect_problem(server.call("GET", "jobs/j/why?at=soon"), 400, "at", "");
}

TEST_F(Runs, ACalendarMovesSlotsAndStaysWhileItIsUsed) {
  const std::string days = R"({"exclude":["2150-01-02","2150-01-01","2150-01-02"]})";
  EXPECT_EQ(server.call("PUT", "calendars/c", days).status, 201);
  EXPECT_EQ(get("calendars/c"), json::parse(R"({"name":"c","exclude":["2150-01-01","2150-01-02"],"extra":[]})"));
  EXPECT_EQ(add_job("j", R"("cron":"@daily","zone":"UTC","start":"2150-01-01","calendar":"c")")["next"],
            "2150-01-03T00:00:00Z");
  expect_refused("POST", "jobs",
                 {{R"({"name":"k","shell":"true","at":"2150-01-01 12:00","calendar":"c"})", "calendar", "never"}});
  expect_refused("PUT", "calendars/c",
                 {{R"({"exclude":["2150-02-30"]})", "exclude", "not a valid date"},
                  {R"({"exclude":["2200-01-01"]})", "exclude", "2199"},
                  {R"({"exclude":["2150-01-01"],"extra":["2150-01-01"]})", "extra", "also in exclude"},
                  {R"({"name":"d"})", "name", "as in the path"}});
  EXPECT_EQ(server.call("PUT", "calendars/c", "{}").status, 200);
  EXPECT_EQ(get("jobs/j")["next"], "2150-01-01T00:00:00Z");

  expect_refused("DELETE", "calendars/c", 409, R"(such as "j")");
  edit("j", R"({"calendar":null})");
  server.must("DELETE", "calendars/c");
  EXPECT_THAT(names("calendars"), ElementsAre());
}

}  // namespace
}  // namespace retick
