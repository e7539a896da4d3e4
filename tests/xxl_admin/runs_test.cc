// What jobs made here do on mock executors, and how their runs are shown.
#include <chrono>
#include <thread>

#include "tests/harness/xxl_executor.h"
#include "tests/xxl_admin/centre.h"

namespace retick {
namespace {

using testing::IsEmpty;

class Runs : public Centre {
 protected:
  explicit Runs(const std::string& expiry = "10m") : Centre({"--xxl-token", "fleet-secret", "--xxl-expiry", expiry}) {
    add_group("billing");
    executor = enrolled();
  }

  std::unique_ptr<XxlExecutor> enrolled() const {
    auto mock = std::make_unique<XxlExecutor>(ops.centre, XxlExecutor::Options{.token = "fleet-secret"});
    EXPECT_EQ(mock->enrol().at("code"), 200);
    return mock;
  }

  void trigger(const std::string& id, const Form& more = {}) const {
    ops.must("/jobinfo/trigger", with(more, {{"id", id}}));
  }

  // Reports the run with that place among the executor's, and returns what it was sent.
  json::object finish(std::size_t place, int code = 200, const std::string& message = {}) const {
    json::object run = executor->await_run(place);
    EXPECT_EQ(executor->report(run.at("logId").as_int64(), code, message).at("code"), 200);
    return run;
  }

  json::array logs(const Form& form = {}) const { return ops.list("/joblog/pageList", form); }

  // Waits until the runs, newest first, have these trigger and handle codes.
  void expect_codes(const std::vector<std::string>& codes, const Form& form = {}) const {
    const auto found = [&] { return column(logs(form), {"triggerCode", "handleCode"}); };
    EXPECT_TRUE(wait_until([&] { return found() == codes; })) << json::serialize(logs(form));
  }

  std::unique_ptr<XxlExecutor> executor;
};

TEST_F(Runs, ATriggerOfAStoppedJobHasAnEmptyParameterAndIsRetried) {
  trigger(add_job({{"executorParam", "the job's own"}, {"executorFailRetryCount", "1"}}));
  EXPECT_EQ(pick(finish(0, 500, "<b>no</b> & \"never\""), {"executorHandler", "executorParams"}), "settle|");
  EXPECT_EQ(pick(finish(1), {"executorParams"}), "");
  const json::array runs = logs();
  EXPECT_THAT(
      column(runs, {"jobGroup", "jobId", "executorHandler", "executorFailRetryCount", "handleCode", "handleMsg"}),
      ElementsAre("1|1|settle|0|200|null", "1|1|settle|1|500|&lt;b&gt;no&lt;/b&gt; &amp; &quot;never&quot;"));
  EXPECT_EQ(text(runs.at(0).at("executorAddress")), executor->address());
  EXPECT_THAT(text(runs.at(0).at("triggerMsg")), HasSubstr("RETRY"));
}

class ShortExpiry : public Runs {
 protected:
  ShortExpiry() : Runs("10s") {}
};

TEST_F(ShortExpiry, ALostRunIsNotRetried) {
  trigger(add_job({{"executorFailRetryCount", "3"}}));
  const std::string run = text(executor->await_run().at("logId"));
  executor->go_down();
  ASSERT_TRUE(becomes(server, run, "lost"));
  expect_codes({"200|500"});
  EXPECT_EQ(text(server.must("GET", "runs/" + run).at("outcome")), "lost");
}

TEST_F(Runs, EachListedParentTriggersAStoppedChild) {
  const std::string child = add_job({{"executorParam", "the child's own"}});
  for (std::size_t turn = 0; turn < 2; ++turn) {
    const std::string parent = add_job({{"childJobId", child}});
    if (turn == 0) add_job({{"childJobId", child}});
    trigger(parent, {{"executorParam", "the parent's"}});
    EXPECT_EQ(pick(finish(2 * turn), {"jobId"}), parent);
    EXPECT_EQ(pick(finish(2 * turn + 1), {"jobId", "executorParams"}), child + "|the child's own");
  }
  EXPECT_THAT(text(logs({{"jobId", child}}).at(0).at("triggerMsg")), HasSubstr("PARENT"));
}

TEST_F(Runs, BlockingIsPerExecutor) {
  const std::unique_ptr<XxlExecutor> second = enrolled();
  const Form here{{"addressList", executor->address()}};
  const std::string serial = add_job();
  trigger(serial, here);
  trigger(serial, here);
  trigger(serial, {{"addressList", second->address().substr(0, second->address().size() - 1)}});
  expect_codes({"200|0", "0|0", "200|0"});
  EXPECT_EQ(executor->runs().size(), 1);
  finish(0);
  finish(1);

  const std::string discard = add_job({{"executorBlockStrategy", "DISCARD_LATER"}});
  trigger(discard, here);
  trigger(discard, here);
  trigger(discard, {{"addressList", second->address()}});
  expect_codes({"200|0", "500|0", "200|0"}, {{"jobId", discard}});
  EXPECT_THAT(text(logs({{"jobId", discard}}).at(1).at("triggerMsg")), HasSubstr("had not ended"));
}

TEST_F(Runs, AnAddressListNamesOnlyTheGroupsExecutors) {
  const XxlExecutor stranger(ops.centre, {});
  const std::unique_ptr<XxlExecutor> second = enrolled();
  const std::unique_ptr<XxlExecutor> third = enrolled();
  const std::string id = add_job({{"executorRouteStrategy", "SHARDING_BROADCAST"}});
  const std::string two = executor->address() + "," + second->address();
  const auto refusal = [&](const std::string& list) {
    return ops.refusal("/jobinfo/trigger", {{"id", id}, {"addressList", list}});
  };
  EXPECT_THAT(refusal(executor->address() + "," + stranger.address()), HasSubstr("not an executor of the job's group"));
  EXPECT_THAT(refusal(two), HasSubstr("not to some"));
  EXPECT_THAT(logs(), IsEmpty());
  trigger(id, {{"addressList", two + "," + third->address()}});
  EXPECT_THAT(column(logs(), {"executorShardingParam"}), ElementsAre("2/3", "1/3", "0/3"));
  EXPECT_EQ(ops.must("/jobgroup/loadById", {{"id", "1"}}).at("registryList").as_array().size(), 3);
}

TEST_F(Runs, AMisfireIsSkippedOrFiredOnceAsSet) {
  // Their only slot passes while the server is down.
  const auto slot =
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) + std::chrono::seconds{8};
  const std::time_t seconds = std::chrono::system_clock::to_time_t(slot);
  std::tm local{};
  localtime_r(&seconds, &local);
  const Form once{{"triggerStatus", "1"},
                  {"scheduleConf", fmt::format("{} {} {} * * ?", local.tm_sec, local.tm_min, local.tm_hour)}};
  add_job(with(once, {{"jobDesc", "skips"}}));
  const std::string fires = add_job(with(once, {{"misfireStrategy", "FIRE_ONCE_NOW"}}));
  server.kill();
  if (std::chrono::system_clock::now() >= slot) {
    server.start();
    GTEST_SKIP() << "the machine was too slow to stop the server before the slot";
  }
  std::this_thread::sleep_until(slot + std::chrono::seconds{6});
  server.start();
  executor->enrol();
  EXPECT_EQ(pick(finish(0), {"jobId"}), fires);
  EXPECT_THAT(column(logs(), {"jobId"}), ElementsAre(fires));
  EXPECT_THAT(text(logs().at(0).at("triggerMsg")), HasSubstr("MISFIRE"));
  EXPECT_THAT(column(server.list("missed"), {"job", "count"}), ElementsAre("skips|1"));
}

TEST_F(Runs, ListsAndChartsCountByOutcome) {
  const std::string id = add_job();
  const std::array codes{200, 200, 500, 502};
  for (std::size_t place = 0; place < codes.size(); ++place) {
    trigger(id);
    finish(place, codes[place]);
  }
  trigger(id);
  expect_codes({"200|0", "200|502", "200|500", "200|200", "200|200"});
  const auto total = [&](const Form& form) {
    return text(ops.send("/joblog/pageList", with(form, {{"length", "1"}})).json().at("recordsTotal"));
  };
  EXPECT_EQ(total({{"jobGroup", "0"}, {"jobId", "0"}, {"logStatus", "-1"}, {"filterTime", ""}}), "5");
  EXPECT_EQ(total({{"logStatus", "1"}}) + total({{"logStatus", "2"}}) + total({{"logStatus", "3"}}), "221");
  EXPECT_EQ(total({{"filterTime", "2020-01-01 00:00:00 - 2020-01-01 23:59:59"}}), "0");
  EXPECT_EQ(total({{"filterTime", "2020-01-01 00:00:00 - 2199-01-01 23:59:59"}}), "5");
  expect_codes({"200|502", "200|500"}, {{"start", "1"}, {"length", "2"}});
  EXPECT_THAT(ops.refusal("/joblog/pageList", {{"filterTime", "today"}}), HasSubstr("filterTime"));
  EXPECT_THAT(ops.refusal("/joblog/pageList", {{"start", "2000000"}}), HasSubstr("at most"));

  const json::value week = ops.must("/chartInfo");
  EXPECT_EQ(pick(week, {"triggerCountRunningTotal", "triggerCountSucTotal", "triggerCountFailTotal"}), "1|2|2");
  EXPECT_EQ(week.at("triggerDayCountSucList").as_array().size(), 7);
  EXPECT_EQ(pick(ops.must("/chartInfo", {{"startDate", "2020-02-28 00:00:00"}, {"endDate", "2020-02-29 23:59:59"}}),
                 {"triggerDayList", "triggerDayCountFailList"}),
            R"(["2020-02-28","2020-02-29"]|[0,0])");
  EXPECT_THAT(ops.refusal("/chartInfo", {{"startDate", "1990-01-01 00:00:00"}}), HasSubstr("days after"));

  EXPECT_THAT(ops.refusal("/joblog/clearLog", {{"type", "9"}}), HasSubstr("--retention-age"));
  ops.must("/jobinfo/remove", {{"id", id}});
  EXPECT_EQ(total({}), "5");
}

TEST_F(Runs, ALogComesEscapedFromTheRunsOwnExecutorAndAKillReachesIt) {
  const XxlExecutor stranger(ops.centre, {});
  trigger(add_job());
  const std::int64_t run = executor->await_run().at("logId").as_int64();
  executor->set_log(run, "<script>\nsecond\n");
  expect_codes({"200|0"});
  const Form asked{{"logId", std::to_string(run)},
                   {"fromLineNum", "1"},
                   {"executorAddress", stranger.address()},
                   {"triggerTime", "1"}};
  EXPECT_EQ(pick(ops.must("/joblog/logDetailCat", asked), {"fromLineNum", "toLineNum", "logContent", "end"}),
            "1|2|&lt;script&gt;\nsecond\n|false");
  EXPECT_THAT(stranger.requests("log"), IsEmpty());

  ops.must("/joblog/logKill", {{"id", std::to_string(run)}});
  ASSERT_TRUE(wait_until([&] { return !executor->requests("kill").empty(); }));
  executor->report(run, 500, "killed");
  expect_codes({"200|500"});
  EXPECT_EQ(pick(ops.must("/joblog/logDetailCat", with(asked, {{"fromLineNum", "3"}})), {"logContent", "end"}),
            "|true");
  EXPECT_THAT(ops.refusal("/joblog/logKill", {{"id", std::to_string(run)}}), HasSubstr("ended already"));
  EXPECT_THAT(ops.refusal("/joblog/logDetailCat", {{"logId", std::to_string(run + 99)}}), HasSubstr("no run"));
}

}  // namespace
}  // namespace retick
