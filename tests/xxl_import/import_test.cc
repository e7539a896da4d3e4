// Through the HTTP routes and the command line, with no database. tests/interop reads real ones.
#include <algorithm>
#include <span>

#include "tests/api/fixture.h"
#include "tests/harness/checks.h"

namespace retick {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

json::object with(json::object object, std::string_view keys) {
  const json::value more = json::parse(fmt::format("{{{}}}", keys));
  for (const auto& [key, value] : more.as_object()) object[key] = value;
  return object;
}

json::object old_group(int id, std::string_view app, std::string_view keys = {}) {
  return with({{"id", id}, {"app_name", app}, {"title", "结算"}}, keys);
}

// Running, and due on New Year's Day.
json::object old_job(int id, std::string_view keys = {}) {
  return with({{"id", id},
               {"job_group", 7},
               {"job_desc", fmt::format("j{}", id)},
               {"schedule_type", "CRON"},
               {"schedule_conf", "0 0 12 1 1 ?"},
               {"executor_route_strategy", "FIRST"},
               {"executor_handler", "settle"},
               {"glue_type", "BEAN"},
               {"trigger_status", 1}},
              keys);
}

json::object cron_job(int id, std::string_view cron) {
  return old_job(id, fmt::format(R"("schedule_conf":"{}")", cron));
}

// With the versions 1 to `last`, of which the last is current.
json::object glue_job(int id, int last) {
  const auto version = [](int number) {
    return fmt::format(
        R"("glue_type":"GLUE_SHELL","glue_source":"echo {0}","glue_remark":"第{0}版","glue_updatetime":{0}000)",
        number);
  };
  json::object job = old_job(id, version(last));
  json::array& history = job["history"].emplace_array();
  for (int number = 1; number <= last; ++number) history.push_back(with({{"id", number}}, version(number)));
  return job;
}

struct Report {
  json::array findings;
  json::object totals;

  // "job 3 failed refused".
  Words codes() const {
    Words all;
    for (const json::value& found : findings) {
      all.push_back(fmt::format("{} {} {} {}", text_of(found.at("kind")), found.at("id").as_int64(),
                                text_of(found.at("level")), text_of(found.at("code"))));
    }
    return all;
  }
  std::string message(std::int64_t id) const {
    const auto* found = std::ranges::find(findings, id, [](const json::value& one) { return one.at("id").as_int64(); });
    return found != findings.end() ? text_of(found->at("message")) : "";
  }
  // Created, updated, unchanged and failed.
  std::string counts(std::string_view kind) const {
    Words all;
    for (const auto& member : totals.at(kind).as_object()) all.push_back(json::serialize(member.value()));
    return fmt::format("{} {} {} {}", all[0], all[1], all[2], all[3]);
  }
};

class ImportTest : public ApiTest {
 protected:
  std::string begin(std::string_view terms = {}) const {
    json::object body;
    body["begin"] =
        with({{"centre", "db:3306/xxl_job"}, {"zone", "Asia/Shanghai"}, {"last_group", 9}, {"last_job", 200}}, terms);
    return text_of(post("import/xxl-job", json::serialize(body)).at("import"));
  }

  static std::string piece(const std::string& id, std::string_view key, const json::value& value) {
    return fmt::format(R"({{"import":"{}","{}":{}}})", id, key, json::serialize(value));
  }

  Report send_all(const std::string& id) const {
    Report report;
    const auto send = [&](std::string_view key, const json::value& value) {
      const json::object answer = post("import/xxl-job", piece(id, key, value));
      for (const json::value& found : answer.at("findings").as_array()) report.findings.push_back(found);
      if (answer.contains("totals")) report.totals = answer.at("totals").as_object();
    };
    const auto send_in_pieces = [&](std::string_view key, const std::vector<json::object>& rows, std::size_t size) {
      for (std::size_t at = 0; at < rows.size(); at += size) {
        const auto part = std::span(rows).subspan(at, std::min(size, rows.size() - at));
        send(key, json::array(part.begin(), part.end()));
      }
    };
    send_in_pieces("groups", groups, 1);
    send_in_pieces("jobs", jobs, jobs.size() > 100 ? 500 : 2);
    send_in_pieces("users", users, 2);
    while (report.totals.empty()) send("finish", true);
    return report;
  }

  // Each import is first a dry run, which must change nothing and report the same.
  Report import(const std::string& terms = {}) const {
    const std::size_t before = changes();
    const Report dry = send_all(begin(R"("dry_run":true)" + (terms.empty() ? "" : ',' + terms)));
    EXPECT_EQ(changes(), before);
    Report real = send_all(begin(terms));
    EXPECT_EQ(dry.findings, real.findings);
    EXPECT_EQ(dry.totals, real.totals);
    return real;
  }

  void expect_repeat_journals_nothing(const std::string& terms = {}) const {
    const std::size_t before = changes();
    import(terms);
    EXPECT_EQ(changes(), before);
  }

  void restart() {
    server.kill();
    server.start();
  }

  std::string key(const std::string& path, std::string_view name) const {
    const json::value value = get(path)[name];
    return value.is_string() ? text_of(value) : json::serialize(value);
  }
  std::string status(const std::string& job) const {
    if (key("jobs/" + job, "awaits_release") == "true") return "held";
    return key("jobs/" + job, "paused") == "true" ? "paused" : "active";
  }
  Words scripts(const std::string& job) const {
    Words all;
    for (const json::value& item : server.list("jobs/" + job + "/scripts")) {
      all.push_back(text_of(item.at("script")) + ' ' + text_of(item.at("remark")));
    }
    return all;
  }

  std::vector<json::object> groups{old_group(7, "billing")};
  std::vector<json::object> jobs;
  std::vector<json::object> users;
};

TEST_F(ImportTest, CarriesJobsOverPausedAndReleasesThoseThatRan) {
  groups.push_back(
      old_group(9, "billing", fmt::format(R"("address_type":1,"address_list":"{0}/b/, {0}/a/")", server.url())));
  jobs = {old_job(101, R"("child_jobid":"102","alarm_email":"ops@example.com","executor_param":"华东")"),
          old_job(102, R"("trigger_status":0)"), old_job(105, R"("job_group":9,"job_desc":"j101")")};
  const Report report = import();
  EXPECT_THAT(report.codes(), ElementsAre("group 9 note group_named", "job 101 note alarm_email"));
  EXPECT_EQ(report.counts("jobs"), "3 0 0 0");
  EXPECT_EQ(report.totals.at("held"), 2);
  EXPECT_EQ(key("groups/billing-2", "number"), "9");
  EXPECT_EQ(key("groups/billing-2", "addresses"), fmt::format(R"(["{0}/b/","{0}/a/"])", server.url()));
  EXPECT_EQ(key("jobs/j101", "id"), "101");
  EXPECT_EQ(key("jobs/j101", "zone"), "Asia/Shanghai");
  EXPECT_EQ(key("jobs/j101", "param"), "华东");
  EXPECT_EQ(key("jobs/j102", "after"), R"(["j101"])");
  expect_repeat_journals_nothing();

  EXPECT_TRUE(prints(server.cli({"import", "release", "--group", "billing-2"}), "Released 1 job."));
  EXPECT_THAT((Words{status("j101"), status("j102"), status("j101-105")}), ElementsAre("held", "paused", "active"));
  EXPECT_TRUE(prints(server.cli({"import", "release", "--json"}), R"({"released":1})"));
  EXPECT_TRUE(prints(server.cli({"import", "release"}), "No job awaits release."));
  EXPECT_TRUE(remarks(server.cli({"import", "release", "--group", "none"}), 1, "no group named"));
  expect_repeat_journals_nothing();
  EXPECT_THAT((Words{status("j101"), status("j102")}), ElementsAre("active", "paused"));
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST_F(ImportTest, OneBadJobStopsNoOther) {
  jobs = {cron_job(1, "0 0 9 ? * MONDAY-FRIDAY"),
          old_job(2, R"("job_group":8,"child_jobid":"5")"),
          old_job(3, R"("executor_handler":null)"),
          old_job(4, R"("unreadable":"glue_source is too large")"),
          old_job(5),
          old_job(5),
          old_job(-1),
          old_job(6, R"("schedule_conf":"0 0 0 30 2 ?","trigger_status":0,"job_desc":"bell\u0007")")};
  const Report report = import();
  EXPECT_EQ(report.counts("jobs"), "2 0 0 6");
  EXPECT_THAT(report.message(1), HasSubstr("scheduleConf"));
  EXPECT_THAT(report.message(2), HasSubstr("its group, 8, does not exist"));
  EXPECT_THAT(report.message(3), HasSubstr("executorHandler"));
  EXPECT_THAT(report.message(4), HasSubstr("too large"));
  EXPECT_THAT(report.codes(), Contains("job 5 warning missing_parent"));
  EXPECT_THAT(names("jobs"), UnorderedElementsAre("j5", "job-6"));

  // A job that is mended still gets its own id, and its child.
  server.stop();
  server.start();
  jobs = {old_job(2, R"("child_jobid":"5")"), old_job(5), jobs.back()};
  EXPECT_THAT(import().codes(), IsEmpty());
  EXPECT_EQ(key("jobs/j2", "id"), "2");
  EXPECT_EQ(key("jobs/j5", "after"), R"(["j2"])");
}

TEST_F(ImportTest, NoIdComesBack) {
  add_job("mine");
  add_job("removed");
  server.must("DELETE", "jobs/removed");
  jobs = {old_job(1, R"("child_jobid":"3")"), old_job(2), old_job(3), old_job(200)};
  EXPECT_THAT(import().codes(), ElementsAre("job 1 warning new_id", "job 2 warning new_id"));
  EXPECT_THAT((Words{key("jobs/j1", "id"), key("jobs/j2", "id"), key("jobs/j3", "id"), key("jobs/j200", "id")}),
              ElementsAre("1201", "1202", "3", "200"));
  EXPECT_EQ(key("jobs/j3", "after"), R"(["j1"])");
  expect_repeat_journals_nothing();

  server.must("DELETE", "jobs/j200");
  jobs.push_back(old_job(201));
  EXPECT_THAT(import().codes(), Contains("job 200 warning removed_here"));
  EXPECT_EQ(key("jobs/j201", "id"), "201");
  EXPECT_THAT(names("jobs"), Not(Contains("j200")));
  import(R"("overwrite":true)");
  EXPECT_EQ(key("jobs/j200", "id"), "1203");
}

TEST_F(ImportTest, AdoptsAGroupOfTheAppAndMovesOneThatIsInTheWay) {
  post("groups", R"({"name":"other","xxl":true})");
  post("groups", R"({"name":"early","xxl":true,"app":"billing"})");
  groups = {old_group(1, "billing", R"("access_token":"first")"),
            old_group(3, "legacy", R"("address_list":"127.0.0.1:9")")};
  const std::size_t tokens = names("tokens").size();
  const Report report = import();
  EXPECT_THAT(report.codes(), ElementsAre("group 1 note group_renumbered", "group 1 note group_adopted",
                                          "group 3 warning old_executors"));
  EXPECT_EQ(report.counts("groups"), "1 1 0 0");
  EXPECT_EQ(key("groups/early", "number"), "1");
  EXPECT_EQ(key("groups/other", "number"), "10");
  EXPECT_EQ(key("groups/legacy", "addresses"), "[]");
  const Words first = names("tokens");
  EXPECT_EQ(first.size(), tokens + 1);
  expect_repeat_journals_nothing();

  groups = {old_group(1, "billing", R"("access_token":"second")")};
  EXPECT_THAT(import().codes(), ElementsAre("group 3 note gone"));
  EXPECT_EQ(names("tokens").size(), tokens + 1);
  EXPECT_NE(names("tokens"), first);
}

TEST_F(ImportTest, KeepsEachScriptVersionOnce) {
  jobs = {glue_job(1, 3)};
  import();
  EXPECT_THAT(scripts("j1"), ElementsAre("echo 1 第1版", "echo 2 第2版", "echo 3 第3版"));
  expect_repeat_journals_nothing();
  jobs = {glue_job(1, 5)};
  EXPECT_EQ(import().counts("jobs"), "0 1 0 0");
  jobs[0]["executor_param"] = "changed";
  import();
  EXPECT_THAT(scripts("j1"),
              ElementsAre("echo 1 第1版", "echo 2 第2版", "echo 3 第3版", "echo 4 第4版", "echo 5 第5版"));
  EXPECT_EQ(key("jobs/j1", "script"), "echo 5");
  EXPECT_EQ(status("j1"), "held");
}

TEST_F(ImportTest, DropsOnlyTheLinksThatCannotBe) {
  jobs = {old_job(1, R"("child_jobid":"2")"), old_job(2, R"("child_jobid":"1,2,99,x")"),
          old_job(3, R"("child_jobid":"2","executor_route_strategy":"SHARDING_BROADCAST")")};
  EXPECT_THAT(import().codes(), UnorderedElementsAre("job 1 failed child_cycle", "job 2 warning own_child",
                                                     "job 2 warning dangling_child", "job 2 warning dangling_child",
                                                     "job 3 warning broadcast_parent"));
  EXPECT_EQ(key("jobs/j1", "after"), R"(["j2"])");
  EXPECT_EQ(key("jobs/j2", "after"), R"(["j3"])");
  expect_repeat_journals_nothing();

  // The chain is turned round.
  jobs = {old_job(1, R"("child_jobid":"2")"), old_job(2, R"("child_jobid":"3")"), old_job(3)};
  EXPECT_THAT(import().codes(), IsEmpty());
  EXPECT_THAT((Words{key("jobs/j1", "after"), key("jobs/j2", "after"), key("jobs/j3", "after")}),
              ElementsAre("null", R"(["j1"])", R"(["j2"])"));
}

TEST_F(ImportTest, NeverOverwritesAnEditSilently) {
  jobs = {old_job(1), old_job(2), old_job(3)};
  import();
  edit("j1", R"({"param":"here"})");
  edit("j2", R"({"param":"here"})");
  edit("j3", R"({"name":"renamed"})");
  jobs[1]["executor_param"] = jobs[2]["executor_param"] = "there";
  const Report report = import();
  EXPECT_THAT(report.codes(), ElementsAre("job 1 note edit_kept", "job 2 failed conflict"));
  EXPECT_EQ(report.counts("jobs"), "0 1 1 1");
  EXPECT_THAT((Words{key("jobs/j1", "param"), key("jobs/j2", "param"), key("jobs/renamed", "param")}),
              ElementsAre("here", "here", "there"));
  EXPECT_THAT(import(R"("overwrite":true)").codes(),
              ElementsAre("job 1 warning overwritten", "job 2 warning overwritten"));
  EXPECT_EQ(key("jobs/j2", "param"), "there");
}

TEST_F(ImportTest, FollowsWhatIsStoppedStartedAndDeletedThere) {
  jobs = {old_job(1), old_job(2, R"("trigger_status":0)"), old_job(3), old_job(4)};
  import();
  post("jobs/j3/pause");
  jobs = {old_job(1, R"("trigger_status":0)"), old_job(2), old_job(3)};
  EXPECT_THAT(import().codes(),
              ElementsAre("job 1 warning stopped_since", "job 3 note pause_kept", "job 4 warning gone"));
  EXPECT_THAT((Words{status("j1"), status("j2"), status("j3"), status("j4")}),
              ElementsAre("paused", "held", "paused", "paused"));
  import(R"("keep_running":true)");
  EXPECT_EQ(status("j1"), "held");
}

TEST_F(ImportTest, RemembersWhatRanWhenAllWasStoppedForTheCutOver) {
  jobs = {old_job(1), old_job(2, R"("trigger_status":0)")};
  import();
  jobs[0]["trigger_status"] = 0;
  EXPECT_THAT(import(R"("none_running":true)").codes(), ElementsAre("job 1 warning was_running"));
  EXPECT_THAT((Words{status("j1"), status("j2")}), ElementsAre("held", "paused"));
}

TEST_F(ImportTest, AFixedRateKeepsItsPhaseAndCatchesUpOnNothing) {
  constexpr std::int64_t kDay = 86'400'000;
  const auto import_with_next = [&](std::int64_t next_ms) {
    jobs = {old_job(
        1,
        fmt::format(
            R"("schedule_type":"FIX_RATE","schedule_conf":"86400","misfire_strategy":"FIRE_ONCE_NOW","trigger_next_time":{})",
            next_ms))};
    return import().counts("jobs");
  };
  EXPECT_EQ(import_with_next(18'000 * kDay + 5'000), "1 0 0 0");
  EXPECT_EQ(import_with_next(18'003 * kDay + 5'000), "0 0 1 0");
  EXPECT_EQ(import_with_next(18'004 * kDay + 37'000), "0 1 0 0");
  post("import/release");
  EXPECT_THAT(key("jobs/j1", "next"), HasSubstr("T00:00:37Z"));
  EXPECT_EQ(import_with_next(18'005 * kDay), "0 0 1 0");
  EXPECT_THAT(server.list("runs?job=j1"), IsEmpty());
}

TEST_F(ImportTest, NamesJobsWhoseTimesWillDiffer) {
  jobs = {cron_job(1, "0 30 2 * 3 ? 2050/1"), cron_job(2, "0 30 2 * 10 ? 2050/1"), cron_job(3, "0 0/30 * * * ? 2050/1"),
          cron_job(4, "0 0 4 * * ?"),         cron_job(5, "0 0 2,3 * 3 ?"),        cron_job(6, "0 0 12 31W * ?"),
          cron_job(7, "0 0 12 1,L * ?")};
  const Report report = import(R"("zone":"Europe/Berlin")");
  EXPECT_THAT(report.codes(),
              ElementsAre("job 1 warning daylight_saving", "job 2 warning daylight_saving",
                          "job 3 warning daylight_saving", "job 6 warning cron_differs", "job 7 warning cron_differs"));
  EXPECT_THAT(report.message(1), HasSubstr("as the gap ends; first at 2050-03-27T03:00:00+02:00"));
  EXPECT_THAT(report.message(2), HasSubstr("retick at the first; first at 2050-10-30T02:30:00+02:00"));
  EXPECT_THAT(report.message(3), HasSubstr("retick at both; first at 2050-10-30T02:00:00+02:00"));
}

TEST_F(ImportTest, NoticesAWrongZone) {
  jobs = {old_job(1, R"("trigger_next_time":1893470400000)")};  // 2030-01-01T12:00:00+08:00.
  EXPECT_THAT(import(R"("zone":"UTC")").codes(), ElementsAre("job 1 warning wrong_zone"));
  restart();
  send_all(begin(R"("dry_run":true)"));
  EXPECT_TRUE(remarks(server.cli({"import", "release"}), 1, "zone is probably wrong"));
  EXPECT_EQ(status("j1"), "held");
  EXPECT_THAT(import().codes(), IsEmpty());
  EXPECT_EQ(key("jobs/j1", "zone"), "Asia/Shanghai");
  restart();
  EXPECT_TRUE(prints(server.cli({"import", "release"}), "Released 1 job."));
}

TEST_F(ImportTest, AnywayReleasesInSpiteOfTheZone) {
  jobs = {old_job(1, R"("trigger_next_time":1893470400000)")};
  import(R"("zone":"UTC")");
  EXPECT_TRUE(prints(server.cli({"import", "release", "--anyway"}), "Released 1 job."));
}

TEST_F(ImportTest, AReleaseWithholdsJobsThatLackTheirLatestChange) {
  jobs = {old_job(1), old_job(2), old_job(3)};
  import();
  edit("j2", R"({"param":"here"})");
  jobs = {cron_job(1, "never"), old_job(2, R"("executor_param":"there")"), old_job(3)};
  EXPECT_THAT(import().codes(), ElementsAre("job 1 failed refused", "job 2 failed conflict"));
  restart();
  const Finished first = server.cli({"import", "release"});
  EXPECT_EQ(first.code, 1);
  EXPECT_THAT(first.out, HasSubstr("Released 1 job."));
  EXPECT_THAT(first.err, HasSubstr(R"(in conflict ("j1", "j2"))"));
  EXPECT_THAT((Words{status("j1"), status("j2"), status("j3")}), ElementsAre("held", "held", "active"));

  jobs[0] = old_job(1);
  import();
  restart();
  EXPECT_EQ(post("import/release").at("withheld_jobs"), json::parse(R"(["j2"])"));
  EXPECT_THAT((Words{status("j1"), status("j2")}), ElementsAre("active", "held"));
  EXPECT_TRUE(prints(server.cli({"import", "release", "--anyway"}), "Released 1 job."));
}

TEST_F(ImportTest, NoReleaseUndoesAPauseMadeInRetick) {
  const std::string stopped = R"("trigger_status":0)";
  jobs = {old_job(1, stopped), old_job(2), old_job(3, stopped), old_job(4, stopped), old_job(5)};
  import();
  post("jobs/j1/resume");
  post("jobs/j1/pause");
  edit("j3", R"({"paused":false,"name":"other"})");
  edit("other", R"({"paused":true,"name":"j3"})");
  jobs[1]["trigger_status"] = jobs[4]["trigger_status"] = 0;
  import();
  post("jobs/j2/pause");
  restart();
  jobs[0]["trigger_status"] = jobs[2]["trigger_status"] = jobs[3]["trigger_status"] = 1;
  EXPECT_THAT(import(R"("keep_running":true)").codes(),
              ElementsAre("job 1 note pause_kept", "job 2 note pause_kept", "job 3 note pause_kept",
                          "job 5 warning was_running"));
  post("import/release");
  EXPECT_THAT((Words{status("j1"), status("j2"), status("j3"), status("j4"), status("j5")}),
              ElementsAre("paused", "paused", "paused", "active", "active"));
}

TEST_F(ImportTest, ASecondCutOverWarnsOfWhatTheFirstLeft) {
  jobs = {old_job(1)};
  import();
  post("import/release");
  post("groups/billing/pause");
  jobs = {old_job(1, R"("trigger_status":0)"), old_job(2)};
  EXPECT_THAT(import().codes(), ElementsAre("group 7 warning group_paused", "job 1 warning runs_only_here"));
  for (const char* said : {"Released 1 job.", "No job awaits release."}) {
    const Finished finished = server.cli({"import", "release"});
    EXPECT_THAT(finished.out, HasSubstr(said));
    EXPECT_THAT(finished.err, testing::AllOf(HasSubstr(R"("billing" is paused)"), HasSubstr("group resume")));
  }
  post("groups/billing/resume");
  EXPECT_EQ(post("import/release").at("paused_groups"), json::array());
}

TEST_F(ImportTest, NoJobMadeHereTakesAnIdOfTheOldCentre) {
  jobs = {old_job(28), cron_job(29, "never"), cron_job(30, "never")};
  import(R"("last_job":30)");
  restart();
  EXPECT_EQ(add_job("mine").at("id"), 1031);
  jobs = {old_job(28), old_job(29), old_job(30), old_job(31)};
  EXPECT_THAT(import(R"("last_job":31)").codes(), IsEmpty());
  EXPECT_THAT((Words{key("jobs/j29", "id"), key("jobs/j30", "id"), key("jobs/j31", "id")}),
              ElementsAre("29", "30", "31"));
  EXPECT_THAT(names("jobs"), UnorderedElementsAre("j28", "j29", "j30", "j31", "mine"));
  EXPECT_TRUE(prints(server.cli({"audit", "--kind", "remove_job"}), "ids-below-1030-are-kept-for-imports"));
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST_F(ImportTest, NamesAPlaceholderAndARepeatedChild) {
  jobs = {old_job(1, R"("executor_param":"day={{due_date}}")"),
          old_job(2, R"("executor_param":"{{dues}}","child_jobid":"1, 3,01,1")"), old_job(3)};
  EXPECT_THAT(import().codes(), ElementsAre("job 1 warning placeholder", "job 2 warning repeated_child"));
  EXPECT_EQ(key("jobs/j1", "after"), R"(["j2"])");
}

TEST_F(ImportTest, CarriesUsersOverWithTheirGroups) {
  const auto user = [](int id, std::string_view name, std::string_view hash, std::string_view keys) {
    return with({{"id", id}, {"username", name}, {"password", hash}}, keys);
  };
  const std::string other(32, 'a');
  users = {user(1, "admin", "e10adc3949ba59abbe56e057f20f883e", R"("role":1)"),
           user(2, "zhangsan", other, R"("permission":"7,8")"), user(3, "ZhangSan", other, R"("role":1)"),
           user(4, "broken", "plain", "")};
  const Report report = import();
  EXPECT_THAT(report.codes(), ElementsAre("user 1 warning stock_password", "user 2 note dangling_permission",
                                          "user 3 failed refused", "user 4 failed refused"));
  EXPECT_EQ(report.counts("users"), "2 0 0 2");
  EXPECT_THAT(json::serialize(server.list("users")), HasSubstr(R"(["operator:billing"])"));
  expect_repeat_journals_nothing();

  server.must("DELETE", "users/admin");
  users.resize(1);
  EXPECT_THAT(import().codes(), ElementsAre("user 1 warning removed_here", "user 2 warning gone"));
  EXPECT_THAT(names("users"), ElementsAre("zhangsan"));
}

TEST_F(ImportTest, AnInterruptedImportIsMendedByRepeatingIt) {
  for (int id = 1; id <= 1'100; ++id) jobs.push_back(old_job(id, id == 1 ? R"("child_jobid":"1100")" : ""));
  const std::string first = begin();
  post("import/xxl-job", piece(first, "groups", json::array(groups.begin(), groups.end())));
  post("import/xxl-job", piece(first, "jobs", json::array(jobs.begin(), jobs.begin() + 100)));
  EXPECT_TRUE(remarks(server.cli({"import", "release"}), 1, "not finished"));
  restart();
  EXPECT_TRUE(remarks(server.cli({"import", "release"}), 1, "not finished"));

  EXPECT_EQ(import().counts("jobs"), "1000 0 100 0");
  expect_refused("POST", "import/xxl-job", {{piece(first, "finish", true), "import", "has ended", 409}});
  EXPECT_EQ(key("jobs/j1100", "after"), R"(["j1"])");
  EXPECT_TRUE(prints(server.cli({"import", "release"}), "Released 1100 jobs."));
}

TEST_F(ImportTest, RefusesWhatIsNoPieceOfThisCentre) {
  import();
  const std::string id = begin(R"("dry_run":true)");
  expect_refused("POST", "import/xxl-job",
                 {{"{}", "", "send begin alone"},
                  {R"({"begin":{"centre":"db:3306/xxl_job"}})", "zone", "is required"},
                  {R"({"begin":{"centre":"db:3306/xxl_job","zone":"Mars"}})", "zone", "Mars"},
                  {R"({"begin":{"centre":"db:3306/other","zone":"UTC"}})", "centre", "--moved", 409},
                  {piece(id, "jobs", json::array(501, old_job(1))), "jobs", "the limit is 500"},
                  {piece(id, "jobs", json::array(20, glue_job(1, 30))), "jobs", "with its history"},
                  {piece(id, "jobs", json::array(1, old_job(1, R"("job_desc":5)"))), "job_desc", "must be a string"}});
  EXPECT_EQ(import(R"("centre":"db:3306/other","moved":true)").counts("groups"), "0 0 1 0");

  const std::string token = text_of(post("tokens", R"({"name":"local","roles":["admin:billing"]})").at("token"));
  for (const char* route : {"xxl-job", "release"}) {
    EXPECT_EQ(http_call("POST", server.url() + "/api/v1/import/" + route, token, "{}").status, 403);
  }
}

TEST_F(ImportTest, TheCommandExplainsItselfAndKeepsThePasswordToItself) {
  const auto expect = [&](const Words& words, int code, std::string_view text) {
    const Finished finished = server.cli(Words{"import"} + words);
    EXPECT_TRUE(remarks(finished, code, text));
    EXPECT_THAT(finished.out + finished.err, Not(HasSubstr("7351")));
  };
  const std::string url = "mysql://reader:7351@127.0.0.1:1/xxl_job";
  expect({"xxl-job", url}, 2, "stores that zone nowhere");
  expect({"xxl-job", url, "-p7351"}, 2, R"(has no option "-p")");
  expect({"xxl-job", url, "--zone", "Mars"}, 2, "Mars");
  for (const char* zone : {"GMT+05:30", "GMT+15", "GMT+"}) expect({"xxl-job", url, "--zone", zone}, 2, "whole hours");
  expect({url}, 2, "has no command");
  expect({"xxl-job", url, "--zone", "UTC", "--db-password-file", server.scratch("none")}, 2, "--db-password-file");
  for (const char* bad : {"postgres://reader:7351@127.0.0.1/xxl_job", "mysql://reader:7351@127.0.0.1",
                          "mysql://localhost:7351/x@127.0.0.1/xxl_job", "mysql://localhost:7351#x@127.0.0.1/xxl_job"}) {
    expect({"xxl-job", bad, "--zone", "UTC"}, 2, "write it as mysql://");
  }
  const std::string jdbc = "jdbc:mysql://127.0.0.1:1/xxl_job?useUnicode=true&password=7351";
  expect({"xxl-job", jdbc, "--zone", "UTC"}, 2, "--db-user");
  expect({"xxl-job", jdbc + "&user=a&sslMode=VERIFY_CA", "--zone", "UTC"}, 2, "--db-ca");
  expect({"xxl-job", jdbc + "&user=a&serverTimezone=CTT", "--zone", "UTC"}, 2, "--datetime-zone");

  // The port of a server that has stopped.
  ServerProcess gone;
  const std::string address = gone.url().substr(std::string_view("http://").size());
  gone.stop();
  const Finished finished = server.cli(
      {"import", "xxl-job", "jdbc:mysql://" + address + "/xxl_job?user=a&password=s3cret&serverTimezone=GMT%2B8",
       "--zone", "UTC"});
  EXPECT_TRUE(remarks(finished, 1, "cannot connect to " + address + "/xxl_job"));
  EXPECT_THAT(finished.err, Not(HasSubstr("s3cret")));
  for (const char* zone : {"GMT+8", "GMT+08:00", "GMT-0500", "GMT+10", "GMT+00:00"}) {
    expect({"xxl-job", "mysql://a@" + address + "/xxl_job", "--zone", zone, "--datetime-zone", zone}, 1,
           "cannot connect");
  }
}

}  // namespace
}  // namespace retick
