// Groups and jobs, without executors.
#include "base/clock.h"
#include "base/time_text.h"
#include "tests/xxl_admin/centre.h"

namespace retick {
namespace {

using testing::IsEmpty;
using testing::MatchesRegex;
using Cases = std::vector<std::pair<Form, std::string>>;

using Libraries = Centre;

// trunks2008/xxl-job-auto-register, and Teoan/xxl-job-auto, which also updates.
TEST_F(Libraries, AutoRegistrationFindsOrMakesItsGroupAndJobsAndNeverLogsInAgain) {
  const Form group{{"appname", "order-service"}, {"title", "订单服务"}};
  const Form handler{{"jobGroup", "1"}, {"executorHandler", "com.shop.Tasks#close"}, {"triggerStatus", "-1"}};
  // Its whole object, with the zeros of fields that it never set.
  const Form whole = job_form({{"id", "0"},
                               {"jobDesc", "com.shop.Tasks#close"},
                               {"executorHandler", "com.shop.Tasks#close"},
                               {"scheduleType", "FIX_RATE"},
                               {"scheduleConf", "3600"},
                               {"executorTimeout", "0"},
                               {"executorFailRetryCount", "0"},
                               {"glueRemark", "初始版本"},
                               {"triggerStatus", "1"},
                               {"triggerLastTime", "0"},
                               {"triggerNextTime", "0"}});
  EXPECT_THAT(ops.headers.at(0), HasSubstr("XXL_JOB_LOGIN_IDENTITY="));
  EXPECT_THAT(ops.list("/jobgroup/pageList", group), IsEmpty());
  EXPECT_EQ(ops.send("/jobgroup/save", with(group, {{"addressType", "0"}})).json().at("code"), 200);
  EXPECT_THAT(column(ops.list("/jobgroup/pageList", group), {"id", "appname", "title", "addressType", "registryList"}),
              ElementsAre("1|order-service|订单服务|0|null"));
  EXPECT_THAT(ops.list("/jobinfo/pageList", handler), IsEmpty());
  EXPECT_EQ(ops.send("/jobinfo/add", whole).json().at("content"), "1");

  server.kill();
  server.start();
  const json::array found = ops.list("/jobinfo/pageList", handler);
  ASSERT_THAT(column(found, {"executorHandler", "triggerStatus"}), ElementsAre("com.shop.Tasks#close|1"));
  EXPECT_GT(found[0].at("triggerNextTime").as_int64(), 0);
  EXPECT_THAT(text(found[0].at("addTime")), MatchesRegex(R"([0-9-]{10}T[0-9:]{8}\.[0-9]{3}\+00:00)"));
  ops.must("/jobinfo/update", with(form_of(found[0]), {{"scheduleConf", "7200"}, {"triggerStatus", "0"}}));
  EXPECT_EQ(pick(job("1"), {"scheduleConf", "triggerStatus"}), "7200|1");
}

// hiwepy/xxljob-spring-boot-starter, which has the names of 2.1 and sends null as empty.
TEST_F(Libraries, TheSpringBootStarterManagesGroupsAndJobs) {
  Script starter{ops.centre, {"XXL-RPC-ACCESS-TOKEN: unused"}};
  starter.log_in("ops", {{"ifRemember", "off"}});
  add_group("other");
  const Form group{{"id", "0"}, {"appName", "starter"}, {"title", "Starter"}, {"order", "0"}, {"addressType", "0"}};
  starter.must("/jobgroup/save", group);
  const ApiReply groups =
      starter.send("/jobgroup/pageList", {{"start", "0"}, {"length", "5"}, {"appname", "star"}, {"title", ""}});
  EXPECT_THAT(groups.headers.at("content-type"), testing::StartsWith("application/json"));
  EXPECT_EQ(pick(groups.json(), {"recordsTotal", "recordsFiltered"}), "1|1");
  starter.must("/jobgroup/update", with(group, {{"id", "2"}, {"title", "Renamed"}}));
  EXPECT_EQ(pick(starter.must("/jobgroup/loadById", {{"id", "2"}}), {"appName", "title"}), "starter|Renamed");

  const Form form = job_form({{"jobGroup", "2"}, {"jobCron", "0 0 2 1 1 ? 2099"}, {"selfStarting", "false"}});
  const Form id{{"id", string_of(starter.must("/jobinfo/add", form))}};
  const Form listing{{"start", "0"},  {"length", "5"},         {"jobGroup", "2"}, {"triggerStatus", ""},
                     {"jobDesc", ""}, {"executorHandler", ""}, {"author", ""}};
  const auto jobs = [&] { return column(starter.list("/jobinfo/pageList", listing), {"author", "triggerStatus"}); };
  starter.must("/jobinfo/update", with(with(form, id), {{"author", "dev"}}));
  starter.must("/jobinfo/start", id);
  EXPECT_THAT(jobs(), ElementsAre("dev|1"));
  starter.must("/jobinfo/stop", id);
  EXPECT_THAT(jobs(), ElementsAre("dev|0"));
  starter.must("/jobinfo/trigger", with(id, {{"executorParam", ""}}));
  EXPECT_EQ(server.list("runs").size(), 1);
  EXPECT_THAT(starter.refusal("/jobgroup/remove", {{"id", "2"}}), HasSubstr("has jobs"));
  starter.must("/jobinfo/remove", id);
  starter.must("/jobinfo/remove", id);
  starter.must("/jobgroup/remove", {{"id", "2"}});
  EXPECT_THAT(starter.refusal("/jobgroup/loadById", {{"id", "2"}}), HasSubstr("no group 2"));
  starter.must("/logout");
  EXPECT_THAT(starter.send("/jobgroup/pageList").body, testing::Not(HasSubstr("other")));
}

TEST_F(Libraries, TheNewestNamesAndTheOldestReachTheSameJobs) {
  Script newest{server.url()};
  newest.log_in("ops", {}, "/auth/doLogin");
  newest.must("/jobgroup/insert", {{"appname", "billing"}, {"name", "Billing"}, {"addressType", "0"}});
  Form form = job_form({{"name", "newest"}});
  form.erase("jobDesc");
  const Form ids{{"ids[]", string_of(newest.must("/jobinfo/insert", form))}};
  newest.must("/jobinfo/start", ids);

  for (const char* later : {"scheduleType", "scheduleConf", "misfireStrategy", "name"}) form.erase(later);
  ops.must("/jobinfo/add", with(form, {{"jobDesc", "oldest"}, {"jobCron", "0 0 3 * * ?"}}));
  const json::value page = newest.send("/jobinfo/pageList", {{"offset", "0"}, {"pagesize", "10"}}).json().at("data");
  EXPECT_EQ(page.at("total"), 2);
  EXPECT_THAT(column(page.at("data"), {"name", "jobCron", "misfireStrategy", "triggerStatus"}),
              ElementsAre("oldest|0 0 3 * * ?|DO_NOTHING|0", "newest|0 0 2 1 1 ? 2099|DO_NOTHING|1"));
  newest.must("/jobinfo/delete", ids);
  EXPECT_THAT(column(ops.must("/joblog/getJobsByGroup", {{"jobGroup", "1"}}), {"jobDesc"}), ElementsAre("oldest"));
}

using Groups = Centre;

TEST_F(Groups, AreCheckedListedInOrderAndPostedBackUnchanged) {
  const Form typed{{"appname", "Zeta"},
                   {"title", "z"},
                   {"addressType", "1"},
                   {"addressList", "http://127.0.0.1:1/, http://127.0.0.1:2/,"}};
  for (const auto& [change, message] : Cases{{{{"appname", "订单"}}, "appname: must have 4 to 64"},
                                             {{{"appname", ""}}, "appname: is required"},
                                             {{{"title", " "}}, "title: is required"},
                                             {{{"title", "<b>"}}, "must not hold <"},
                                             {{{"addressType", "2"}}, "addressType"},
                                             {{{"addressList", " ,"}}, "addressList: is required"},
                                             {{{"addressList", "127.0.0.1:1"}}, "must begin with http://"},
                                             {{{"accessToken", "secret"}}, "retick group token"}}) {
    EXPECT_THAT(ops.refusal("/jobgroup/save", with(typed, change)), HasSubstr(message));
  }
  add_group("beta");
  EXPECT_THAT(ops.refusal("/jobgroup/remove", {{"id", "1"}}), HasSubstr("last group"));
  add_group("beta");
  EXPECT_TRUE(prints(server.cli({"group", "add", "web", "--xxl"})));
  ops.must("/jobgroup/save", typed);
  const json::array groups = ops.list("/jobgroup/pageList");
  EXPECT_THAT(column(groups, {"id", "title", "addressList"}),
              ElementsAre("1|beta|null", "2|beta|null", "3|web|null", "4|z|http://127.0.0.1:1/,http://127.0.0.1:2/"));
  EXPECT_THAT(column(ops.list("/jobgroup/pageList", {{"appname", "ETA"}, {"start", "1"}, {"length", "1"}}), {"id"}),
              ElementsAre("2"));

  const std::size_t before = changes();
  for (const json::value& group : groups) ops.must("/jobgroup/update", form_of(group));
  EXPECT_EQ(changes(), before);
}

class Jobs : public Centre {
 protected:
  Jobs() { add_group("billing"); }

  void expect_refused(const std::string& path, const Form& form, const Cases& cases) const {
    const std::size_t before = changes();
    for (const auto& [change, message] : cases) EXPECT_THAT(ops.refusal(path, with(form, change)), HasSubstr(message));
    EXPECT_EQ(changes(), before);
  }

  std::string add_own(const std::string& name, const std::string& keys) const {
    return text(server.must("POST", "jobs", fmt::format(R"({{"name":"{}",{}}})", name, keys)).at("id"));
  }
};

TEST_F(Jobs, GetXxlJobsMeaningAndAFreeName) {
  add_job({{"executorFailRetryCount", "2"}, {"executorTimeout", "90"}, {"alarmEmail", "a@b.c"}});
  EXPECT_EQ(pick(own("settle"), {"group", "misfire", "overlap", "overlap_scope", "queue_depth", "retries", "timeout",
                                 "pause_scope", "state", "owner", "alarm_email"}),
            "billing|skip|queue|executor|1000|2|1m30s|schedule|paused|ops|a@b.c");
  EXPECT_FALSE(own("settle").as_object().contains("retry_lost"));
  add_job({{"scheduleType", "FIX_RATE"},
           {"scheduleConf", " 90 "},
           {"misfireStrategy", "FIRE_ONCE_NOW"},
           {"executorBlockStrategy", "COVER_EARLY"},
           {"executorRouteStrategy", "CONSISTENT_HASH"}});
  EXPECT_EQ(pick(own("settle-2"), {"every", "misfire", "overlap", "overlap_scope", "route"}),
            "1m30s|once|replace|executor|hash");

  const std::string odd = add_job({{"jobDesc", "two\nlines"},
                                   {"executorHandler", " padded "},
                                   {"executorTimeout", "-1"},
                                   {"executorFailRetryCount", "-5"},
                                   {"scheduleType", "NONE"},
                                   {"triggerStatus", "1"}});
  EXPECT_EQ(
      pick(job(odd), {"jobDesc", "executorHandler", "executorTimeout", "executorFailRetryCount", "triggerStatus"}),
      "two\nlines|padded|0|0|0");
  EXPECT_EQ(pick(own("job-3"), {"handler"}), "padded");
  std::string long_name;
  for (int copy = 0; copy < 255; ++copy) long_name += "账";
  EXPECT_EQ(pick(job(add_job({{"jobDesc", long_name}})), {"jobDesc"}), long_name);
}

TEST_F(Jobs, BadFieldsAreRefusedByTheirOwnNames) {
  expect_refused("/jobinfo/add", job_form(),
                 {{{{"jobGroup", "9"}}, "no group 9"},
                  {{{"jobGroup", "4294967297"}}, "no group"},
                  {{{"jobDesc", " "}}, "jobDesc: is required"},
                  {{{"jobDesc", "\xff"}}, "UTF-8"},
                  {{{"author", ""}}, "author: is required"},
                  {{{"scheduleType", "cron"}}, "scheduleType"},
                  {{{"scheduleConf", "0 2 * * *"}}, "6 or 7 fields"},
                  {{{"scheduleConf", "@daily"}}, "6 or 7 fields"},
                  {{{"scheduleConf", "0 0/60 * * * ?"}}, "scheduleConf: minute"},
                  {{{"scheduleConf", "0 0 0 ? * 0"}}, "scheduleConf: day-of-week"},
                  {{{"scheduleConf", "0 0 0 30 2 ?"}, {"triggerStatus", "1"}}, "never run"},
                  {{{"scheduleType", "FIX_RATE"}, {"scheduleConf", "0"}}, "whole number of seconds"},
                  {{{"scheduleType", "FIX_RATE"}, {"scheduleConf", "1.5"}}, "whole number of seconds"},
                  {{{"misfireStrategy", ""}}, "misfireStrategy"},
                  {{{"executorRouteStrategy", "ROUNDD"}}, "executorRouteStrategy"},
                  {{{"executorBlockStrategy", ""}}, "executorBlockStrategy"},
                  {{{"glueType", "GLUE_RUBY"}}, "glueType"},
                  {{{"executorHandler", "  "}}, "executorHandler: must not be empty"},
                  {{{"executorTimeout", "soon"}}, "executorTimeout"},
                  {{{"executorTimeout", "2147483647"}}, "executorTimeout: must be at most"},
                  {{{"executorFailRetryCount", "101"}}, "executorFailRetryCount: must be from 0 to 100"},
                  {{{"childJobId", "1"}}, "childJobId: there is no job 1"},
                  {{{"childJobId", "1;2"}}, "not a job id"}});
}

// The years keep the answers from depending on today.
TEST_F(Jobs, QuartzExpressionsKeepTheirMeaning) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"0 0 0 L 2,3 ? 2099", "2099-02-28 00:00:00|2099-03-31 00:00:00"},
      {"0 0 0 L-2 2 ? 2099", "2099-02-26 00:00:00"},
      {"0 0 0 LW 2 ? 2099", "2099-02-27 00:00:00"},
      {"0 0 0 1W 8 ? 2099", "2099-08-03 00:00:00"},
      {"0 0 0 ? 2 6#3 2099", "2099-02-20 00:00:00"},
      {"0 0 0 ? feb 6L 2099", "2099-02-27 00:00:00"},
      {"0 0 0 ? 2 1#1 2099", "2099-02-01 00:00:00"},
      {"0 0 23-1 1 1 ? 2099", "2099-01-01 00:00:00|2099-01-01 01:00:00|2099-01-01 23:00:00"},
      {"0/45 0-1 0 1 1 ? 2099", "2099-01-01 00:00:00|2099-01-01 00:00:45|2099-01-01 00:01:00|2099-01-01 00:01:45"},
      {"0/0 0-1 0 1 1 ? 2099", "2099-01-01 00:00:00|2099-01-01 00:01:00"},
      {"0 0 0 1,L 2 ? 2099", "2099-02-01 00:00:00|2099-02-28 00:00:00"},
      {"0 0 0 30 2 ?", ""}};
  for (const auto& [cron, expected] : cases) {
    std::string times;
    const json::value found = ops.must("/jobinfo/nextTriggerTime", {{"scheduleType", "CRON"}, {"scheduleConf", cron}});
    for (const json::value& time : found.as_array()) times += (times.empty() ? "" : "|") + text(time);
    EXPECT_EQ(times, expected) << cron;
  }
  EXPECT_EQ(ops.must("/jobinfo/nextTriggerTime", {{"cron", "* * * * * ?"}}).as_array().size(), 5);
  EXPECT_EQ(
      ops.must("/jobinfo/nextTriggerTime", {{"scheduleType", "FIX_RATE"}, {"scheduleConf", "9"}}).as_array().size(), 5);
  EXPECT_THAT(ops.refusal("/jobinfo/nextTriggerTime", {{"cron", "0 0 * * *"}}), HasSubstr("6 or 7 fields"));
}

TEST_F(Jobs, StartNeedsAFutureAndARunningJobKeepsOne) {
  EXPECT_THAT(ops.refusal("/jobinfo/start", {{"id", add_job({{"scheduleType", "NONE"}})}}), HasSubstr("NONE"));
  EXPECT_THAT(ops.refusal("/jobinfo/start", {{"id", add_job({{"scheduleConf", "0 0 0 1 1 ? 2001"}})}}),
              HasSubstr("future"));
  expect_refused(
      "/jobinfo/update", form_of(job(add_job({{"triggerStatus", "1"}}))),
      {{{{"scheduleType", "NONE"}}, "stop it first"}, {{{"scheduleConf", "0 0 0 1 1 ? 2001"}}, "never run"}});
  update("1", {{"scheduleType", "FIX_RATE"}, {"scheduleConf", "60"}});
  EXPECT_EQ(pick(own("settle"), {"every", "misfire"}), "1m|skip");
}

TEST_F(Jobs, OurOwnShowSensiblyAndSurviveBeingPostedBack) {
  const std::string rich =
      add_own("rich", R"("group":"billing","shell":"true","delay":"1500ms","zone":"Asia/Tokyo","jitter":"1s",
      "misfire":"all","route":"least-loaded","overlap":"allow","timeout":"100ms","retries":3,"retry_delay":"5s",
      "retry_lost":true,"paused":true,"awaits_release":true)");
  const std::string once =
      add_own("once", R"("group":"billing","handler":"h","zone":"Asia/Tokyo","at":"2099-03-04 05:06:07")");
  const std::string unix_cron =
      add_own("unix", R"("group":"billing","script":"pass","language":"python","cron":"0 2 1 1 *")");
  const std::string bare = add_own("bare", R"("group":"billing","handler":"h")");
  EXPECT_EQ(pick(job(rich), {"jobDesc", "scheduleType", "scheduleConf", "misfireStrategy", "executorBlockStrategy",
                             "executorTimeout", "glueType", "glueSource", "executorHandler"}),
            "rich|FIX_RATE|2|FIRE_ONCE_NOW|SERIAL_EXECUTION|1|GLUE_SHELL|true|");
  EXPECT_EQ(pick(job(once), {"scheduleType", "scheduleConf"}), "CRON|7 6 5 4 3 ? 2099");

  const std::size_t before = changes();
  for (const std::string& id : {rich, once, unix_cron, bare}) update(id, {});
  EXPECT_EQ(changes(), before);

  json::object expected = own("rich").as_object();
  update(rich, {{"executorParam", "new"},
                {"triggerStatus", "1"},
                {"glueType", "BEAN"},
                {"glueSource", "false"},
                {"executorHandler", "x"}});
  json::object after = own("rich").as_object();
  expected["param"] = "new";
  expected.erase("version");
  after.erase("version");
  EXPECT_EQ(after, expected);
}

TEST_F(Jobs, AnUpdateClearsWhatIsAbsentAndMovesAJob) {
  add_group("other");
  const std::string id = add_job({{"executorParam", "p"}, {"alarmEmail", "a@b.c"}, {"executorTimeout", "5"}});
  ops.must("/jobinfo/update", job_form({{"id", id},
                                        {"jobGroup", "2"},
                                        {"jobDesc", "new"},
                                        {"executorBlockStrategy", "DISCARD_LATER"},
                                        {"scheduleType", "NONE"}}));
  EXPECT_EQ(pick(job(id), {"jobGroup", "jobDesc", "executorParam", "alarmEmail", "executorTimeout", "scheduleType"}),
            "2|new|||0|NONE");
  EXPECT_EQ(pick(own("settle"), {"group", "overlap"}), "other|skip");
}

TEST_F(Jobs, OfTwoNamesForAFieldTheChangedOneWins) {
  const std::string id = add_job();
  const auto shown = [&] { return pick(job(id), {"jobDesc", "scheduleType", "scheduleConf"}); };
  update(id, {{"name", "second"}, {"jobCron", "0 0 3 * * ?"}});
  EXPECT_EQ(shown(), "second|CRON|0 0 3 * * ?");
  update(id, {{"jobDesc", "third"}, {"scheduleType", "FIX_RATE"}, {"scheduleConf", "60"}});
  EXPECT_EQ(shown(), "third|FIX_RATE|60");
  update(id, {{"jobCron", "0 0 4 * * ?"}});
  update(id, {{"cron", "0 0 5 * * ?"}});
  EXPECT_EQ(shown(), "third|CRON|0 0 5 * * ?");
  for (const Form& both :
       {Form{{"jobDesc", "a"}, {"name", "b"}}, Form{{"scheduleConf", "0 0 6 * * ?"}, {"jobCron", "0 0 7 * * ?"}}}) {
    EXPECT_THAT(ops.refusal("/jobinfo/update", with(form_of(job(id)), both)), HasSubstr("two names for one thing"));
  }
  EXPECT_EQ(shown(), "third|CRON|0 0 5 * * ?");

  const auto group = [&] { return ops.must("/jobgroup/loadById", {{"id", "1"}}); };
  ops.must("/jobgroup/update", with(form_of(group()), {{"appName", "ledger"}, {"name", "Ledger"}}));
  EXPECT_EQ(pick(group(), {"appname", "title"}), "ledger|Ledger");
  EXPECT_THAT(ops.refusal("/jobgroup/update", with(form_of(group()), {{"appname", "first"}, {"appName", "second"}})),
              HasSubstr("two names for one thing"));
}

TEST_F(Jobs, APageSizeIsRefusedWithItsRealLimit) {
  EXPECT_THAT(ops.refusal("/jobinfo/pageList", {{"length", "-1"}}), HasSubstr("0 to 10000"));
  EXPECT_THAT(ops.list("/jobinfo/pageList", {{"length", "20000"}}), IsEmpty());
}

TEST_F(Jobs, TimesAreInTheZoneOfTheLastImport) {
  const auto begin_import = [&](std::string_view terms) {
    server.must("POST", "import/xxl-job", fmt::format(R"({{"begin":{{"centre":"db:3306/xxl_job",{}}}}})", terms));
  };
  begin_import(R"("zone":"Europe/Berlin","dry_run":true)");
  add_job({{"jobDesc", "before"}});
  EXPECT_EQ(own("before").at("zone"), "UTC");
  begin_import(R"("zone":"Asia/Shanghai")");
  server.kill();
  server.start();
  const std::string id = add_job({{"scheduleType", "NONE"}});
  update(id, {{"scheduleType", "CRON"}, {"scheduleConf", "0 0 2 1 1 ? 2099"}});
  ops.must("/jobinfo/start", {{"id", id}});
  EXPECT_EQ(pick(own("settle"), {"zone", "next"}), "Asia/Shanghai|2098-12-31T18:00:00Z");

  const auto in_hours = [](int hours) {
    std::string time = format_instant(wall_instant(system_clock()) + std::chrono::hours{hours}).substr(0, 19);
    time[10] = ' ';
    return time;
  };
  const std::string next = text(ops.must("/jobinfo/nextTriggerTime", {{"cron", "* * * * * ?"}}).at(0));
  EXPECT_GT(next, in_hours(7));
  EXPECT_LT(next, in_hours(9));
  ops.must("/jobinfo/trigger", {{"id", id}});
  EXPECT_EQ(ops.list("/joblog/pageList", {{"filterTime", in_hours(7) + " - " + in_hours(9)}}).size(), 1);
  EXPECT_THAT(ops.list("/joblog/pageList", {{"filterTime", in_hours(-1) + " - " + in_hours(1)}}), IsEmpty());
}

TEST_F(Jobs, ChildrenChangeAllOrNotAtAll) {
  const std::string first = add_job({{"jobDesc", "first"}});
  const std::string second = add_job({{"jobDesc", "second"}});
  const std::string parent = add_job({{"jobDesc", "parent"}, {"childJobId", "2, 1,1,"}});
  const std::string top = add_job({{"jobDesc", "top"}, {"childJobId", parent}});
  EXPECT_EQ(pick(job(parent), {"childJobId"}), "1,2");
  EXPECT_EQ(pick(own("first"), {"after", "after_mode"}), R"(["parent"]|any)");

  expect_refused("/jobinfo/update", with(form_of(job(parent)), {{"author", "changed"}}),
                 {{{{"childJobId", "1," + parent}}, "cannot run after itself"},
                  {{{"childJobId", "1," + top}}, "already, directly or through"},
                  {{{"childJobId", "1,99"}}, "no job 99"},
                  {{{"childJobId", "1"}, {"executorFailRetryCount", "999"}}, "executorFailRetryCount"}});
  expect_refused("/jobinfo/add", job_form({{"childJobId", first}}),
                 {{{{"scheduleConf", "0 0 0 30 2 ?"}, {"triggerStatus", "1"}}, "never run"}});

  update(parent, {{"childJobId", second}});
  EXPECT_THAT(column(ops.list("/jobinfo/pageList"), {"childJobId"}), ElementsAre(parent, second, "", ""));
  ops.must("/jobinfo/remove", {{"id", parent}});
  EXPECT_THAT(column(ops.list("/jobinfo/pageList"), {"jobDesc", "childJobId"}),
              ElementsAre("top|", "second|", "first|"));
}

TEST_F(Jobs, ThoseOfOurOwnGroupsAreOutOfReach) {
  const std::string parent = add_job();
  const std::string native = add_own("native", R"("shell":"true","after":["settle"])");
  const std::string run = text(server.must("POST", "jobs/native/run").at("id"));
  EXPECT_THAT(column(ops.list("/jobinfo/pageList"), {"id", "childJobId"}), ElementsAre(parent + "|"));
  EXPECT_THAT(ops.list("/joblog/pageList", {{"jobId", native}}), IsEmpty());
  for (const char* path :
       {"/jobinfo/update", "/jobinfo/stop", "/jobinfo/trigger", "/jobinfo/remove", "/jobcode/save"}) {
    expect_refused(path, job_form(), {{{{"id", native}}, "no job"}});
  }
  expect_refused("/joblog/logKill", {}, {{{{"id", run}}, "no run"}});
  expect_refused("/joblog/logDetailCat", {}, {{{{"logId", run}}, "no run"}});
  expect_refused("/jobinfo/add", job_form(), {{{{"childJobId", native}}, "no job"}});
  expect_refused("/jobinfo/remove", {}, {{{{"id", parent}}, "outside XXL-JOB groups"}});
  update(parent, {{"author", "new"}});
  EXPECT_EQ(pick(own("native"), {"after"}), R"(["settle"])");
}

TEST_F(Jobs, ListsFilterBySubstringAndPageFromTheNewest) {
  add_group("other");
  for (int number = 1; number <= 12; ++number) {
    add_job({{"jobDesc", fmt::format("Job {}", number)},
             {"jobGroup", number == 5 ? "2" : "1"},
             {"triggerStatus", number == 7 ? "1" : "0"},
             {"author", number == 3 ? "Li_%" : "ops"}});
  }
  const auto ids = [&](const Form& form) { return column(ops.list("/jobinfo/pageList", form), {"id"}); };
  EXPECT_EQ(ids({}).size(), 10);
  EXPECT_EQ(ops.send("/jobinfo/pageList").json().at("recordsTotal"), 12);
  EXPECT_THAT(ids({{"start", "10"}}), ElementsAre("2", "1"));
  EXPECT_THAT(ids({{"jobDesc", "job 1"}}), ElementsAre("12", "11", "10", "1"));
  EXPECT_THAT(ids({{"jobGroup", "2"}}), ElementsAre("5"));
  EXPECT_THAT(ids({{"triggerStatus", "1"}}), ElementsAre("7"));
  EXPECT_THAT(ids({{"author", "I_%"}}), ElementsAre("3"));
  EXPECT_THAT(ids({{"executorHandler", "other"}}), IsEmpty());
}

TEST_F(Jobs, CodeIsSavedAsVersions) {
  EXPECT_EQ(pick(job(add_job({{"glueType", "GLUE_SHELL"}, {"glueSource", "a\r\nb\r\n"}})), {"glueSource"}), "a\nb\n");
  const std::string id = add_job({{"jobDesc", "glue"}, {"glueType", "GLUE_GROOVY"}});
  const json::value stamp = job(id).at("glueUpdatetime");
  const Form code{{"id", id}, {"glueSource", "class A {}"}, {"glueRemark", "首个版本"}};
  expect_refused("/jobcode/save", code,
                 {{{{"glueRemark", "首个版"}}, "4 to 100"}, {{{"glueSource", ""}}, "glueSource: must not be empty"}});
  ops.must("/jobcode/save", code);
  EXPECT_EQ(pick(job(id), {"glueType", "glueSource", "glueRemark"}), "GLUE_GROOVY|class A {}|首个版本");
  EXPECT_GT(text(job(id).at("glueUpdatetime")), text(stamp));
  EXPECT_EQ(server.list("jobs/glue/scripts").size(), 2);
  EXPECT_THAT(ops.refusal("/jobcode/save", with(code, {{"id", add_job()}})), HasSubstr("BEAN"));
}

TEST_F(Jobs, AnAccountReachesOnlyItsOwnGroups) {
  add_group("other");
  const std::string foreign = add_job({{"jobGroup", "2"}, {"jobDesc", "foreign"}});
  const std::string mine = add_job({{"childJobId", foreign}});
  ops.must("/jobinfo/trigger", {{"id", foreign}});
  const std::string run = text(ops.list("/joblog/pageList").at(0).at("id"));
  const Script limited = script_of("limited", "operator:billing");
  const Script viewer = script_of("watcher", "viewer");
  const std::size_t before = server.list("audit?kind=save_job,pause_job,remove_job,run_job,kill_run").size();

  EXPECT_THAT(column(limited.list("/jobgroup/pageList"), {"id"}), ElementsAre("1"));
  EXPECT_THAT(column(limited.list("/jobinfo/pageList"), {"id"}), ElementsAre(mine));
  EXPECT_THAT(limited.list("/joblog/pageList"), IsEmpty());
  EXPECT_EQ(pick(limited.must("/chartInfo"), {"triggerCountRunningTotal", "triggerCountFailTotal"}), "0|0");
  EXPECT_THAT(limited.refusal("/joblog/logDetailCat", {{"logId", run}}), HasSubstr("no run"));
  EXPECT_THAT(limited.refusal("/joblog/logKill", {{"id", run}}), HasSubstr("needs the role"));
  EXPECT_THAT(limited.refusal("/jobinfo/trigger", {{"id", foreign}}), HasSubstr("needs the role"));
  EXPECT_THAT(limited.refusal("/jobinfo/add", job_form({{"jobGroup", "2"}})), HasSubstr("needs the role"));
  EXPECT_THAT(limited.refusal("/jobinfo/add", job_form({{"childJobId", foreign}})), HasSubstr("childJobId"));
  EXPECT_THAT(limited.refusal("/jobinfo/update", with(form_of(job(mine)), {{"childJobId", ""}})),
              HasSubstr("childJobId"));
  EXPECT_THAT(limited.refusal("/jobinfo/update", with(form_of(job(mine)), {{"jobGroup", "2"}})), HasSubstr("no group"));
  EXPECT_THAT(limited.refusal("/jobgroup/update", {{"id", "1"}}), HasSubstr("admin"));
  for (const char* path :
       {"/jobinfo/add", "/jobinfo/update", "/jobinfo/start", "/jobinfo/trigger", "/jobinfo/remove"}) {
    EXPECT_THAT(viewer.refusal(path, job_form({{"id", mine}})), HasSubstr("operator"));
  }
  limited.must("/jobinfo/update", form_of(job(mine)));
  EXPECT_EQ(server.list("audit?kind=save_job,pause_job,remove_job,run_job,kill_run").size(), before);
}

TEST_F(Jobs, TheJsonApiTakesAGroupsOwnTokenForThatGroupAlone) {
  add_group("other");
  const std::string foreign = add_job({{"jobGroup", "2"}, {"jobDesc", "foreign"}});
  const std::string token = text(server.must("POST", "groups/billing/token").at("token"));
  const auto call = [&](const std::string& name, const json::object& body, const std::string& secret = {}) {
    const std::vector<std::string> headers{"Content-Type: application/json", "XXL-JOB-APPNAME: billing",
                                           "XXL-JOB-ACCESS-TOKEN: " + (secret.empty() ? token : secret)};
    return http_send("POST", server.url() + "/api/" + name, headers, json::serialize(body)).json();
  };
  json::object body =
      json::parse(R"({"jobGroup":1,"name":"nightly","author":"ops","alarmEmail":null,"scheduleType":"CRON",
      "scheduleConf":"0 0 2 1 1 ? 2099","misfireStrategy":"DO_NOTHING","executorRouteStrategy":"ROUND","triggerStatus":1,
      "executorHandler":"settle","executorBlockStrategy":"SERIAL_EXECUTION","executorTimeout":7,"glueType":"BEAN"})")
          .as_object();
  EXPECT_EQ(call("addJob", body, "wrong").at("code"), 500);
  EXPECT_EQ(call("addJob", body).at("data"), "2");
  EXPECT_EQ(pick(job("2"), {"jobDesc", "executorTimeout", "triggerStatus"}), "nightly|7|0");
  body["jobGroup"] = 2;
  EXPECT_EQ(call("addJob", body).at("code"), 500);
  EXPECT_EQ(call("triggerJob", {{"id", 1}}).at("code"), 500);

  update("2", {{"childJobId", add_job()}});
  body["jobGroup"] = 0;
  body["id"] = 2;
  body["author"] = "dev";
  EXPECT_EQ(call("updateJob", body).at("code"), 200);
  EXPECT_EQ(call("startJob", {{"id", 2}}).at("code"), 200);
  EXPECT_EQ(pick(job("2"), {"jobGroup", "author", "childJobId", "triggerStatus"}), "1|dev||1");
  EXPECT_EQ(call("stopJob", {{"id", 2}}).at("code"), 200);
  EXPECT_EQ(call("triggerJob", {{"id", 2}, {"executorParam", "p"}}).at("code"), 200);
  EXPECT_THAT(column(server.list("runs"), {"job", "param"}), ElementsAre("nightly|p"));
  EXPECT_EQ(call("removeJob", {{"id", 2}}).at("code"), 200);
  EXPECT_THAT(column(ops.list("/jobinfo/pageList"), {"id"}), ElementsAre("3", foreign));
}

}  // namespace
}  // namespace retick
