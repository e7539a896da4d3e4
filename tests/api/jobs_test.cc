#include <cstdlib>
#include <fstream>

#include "tests/api/fixture.h"

namespace retick {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Jobs = ApiTest;

std::string with(const std::string& keys) { return R"({"name":"j","shell":"true",)" + keys + "}"; }
std::string with_http(const std::string& keys) {
  return R"({"name":"j","http":{"url":"http://127.0.0.1/",)" + keys + "}}";
}
std::string named(const std::string& name) { return R"({"shell":"true","name":")" + name + "\"}"; }
std::string letters(std::size_t count) { return '"' + std::string(count, 'x') + '"'; }

TEST_F(Jobs, EachBadInputNamesItsFieldAndStoresNothing) {
  add_job("taken");
  std::string parents = R"("after":["p")";
  for (int more = 0; more < 100; ++more) parents += R"(,"p")";
  expect_refused(
      "POST", "jobs",
      {
          {R"({"name":)", "", "not JSON", 400},
          {named("j") + " x", "", "not JSON", 400},
          {named("caf\xe9"), "", "not UTF-8", 400},
          {named("\\ud800"), "", "not JSON", 400},
          {std::string(100'000, '['), "", "nested", 400},
          {with(R"("retries":1,"retries":2)"), "", R"("retries" twice)", 400},
          {"42", "", "must be an object"},
          {"", "name", "is required"},
          {named(""), "name", "empty"},
          {named(" j"), "name", "blank"},
          {named("j\\u3000"), "name", "blank"},
          {named("a\\nb"), "name", "control"},
          {named("a\\u0085b"), "name", "control"},
          {named(std::string(201, 'x')), "name", "200"},
          {named("taken"), "name", "exists already", 409},
          {R"({"name":7,"shell":"true"})", "name", "must be a string"},
          {R"({"name":"j"})", "shell", "needs an action"},
          {R"({"name":"j","shell":" "})", "shell", "empty"},
          {R"({"name":"j","shell":"a\u0000b"})", "shell", "NUL"},
          {R"({"name":"j","shell":)" + letters(65'537) + "}", "shell", "65536"},
          {R"({"name":"j","script":)" + letters((1 << 20) + 1) + "}", "script", "1048576"},
          {R"({"name":"j","script":"1","language":"pyton"})", "language", "did you mean python?"},
          {with(R"("handler":"h")"), "shell", "one action"},
          {with(R"("language":"python")"), "language", "script"},
          {with(R"("param":)" + letters(65'537)), "param", "65536"},
          {with(R"("param":{"a":1})"), "param", "must be a string"},
          {with(R"("retrys":1)"), "retrys", "did you mean retries?"},
          {with(R"("group":"billing")"), "group", R"(retick group add "billing")"},
          {with(R"("cron":"0 61 * * * ?")"), "cron", "61"},
          {with(R"("cron":"0 0 0 30 2 ?")"), "cron", "never"},
          {with(R"("cron":"@daily","every":"1s")"), "every", "one schedule"},
          {with(R"("zone":"Mars/Base")"), "zone", "Mars/Base"},
          {with(R"("zone":"../../etc/localtime")"), "zone", "unknown time zone"},
          {with(R"("zone":"Mars/Base","at":"2150-01-01 00:00")"), "zone", "Mars/Base"},
          {with(R"("every":"9ms")"), "every", "at least 10ms"},
          {with(R"("every":5)"), "every", "90s"},
          {with(R"("delay":"soon")"), "delay", "not a duration"},
          {with(R"("timeout":"3654d")"), "timeout", "ten years"},
          {with(R"("at":"2001-01-01T00:00:00Z")"), "at", "not in the future"},
          {with(R"("at":"2200-01-01T00:00:00Z")"), "at", "2199"},
          {with(R"("every":"1s","end":"2001-01-01")"), "end", "never"},
          {with(R"("every":"1s","start":"2150-01-02","end":"2150-01-01")"), "end", "before start"},
          {with(R"("at":"2150-01-01","start":"2150-01-02")"), "start", "never"},
          {with(R"("every":"1s","calendar":"holidays")"), "calendar", "no calendar"},
          {with(R"("jitter":"1s")"), "jitter", "cron, every"},
          {with(R"("every":"1s","misfire_limit":5)"), "misfire_limit", "misfire all"},
          {with(R"("every":"1s","misfire":"all","misfire_limit":10001)"), "misfire_limit", "10000"},
          {with(R"("route":"nearest")"), "route", "least-loaded"},
          {with(R"("shards":3)"), "shards", "broadcast"},
          {with(R"("route":"broadcast","shards":65539)"), "shards", "10000"},
          {with(R"("queue_depth":0)"), "queue_depth", "from 1"},
          {with(R"("overlap":"skip","queue_depth":5)"), "queue_depth", "overlap queue"},
          {with(R"("retries":-1)"), "retries", "from 0 to 100"},
          {with(R"("retries":18446744073709551615)"), "retries", "from 0 to 100"},
          {with(R"("retries":1.5)"), "retries", "whole number"},
          {with(R"("retry_lost":true)"), "retry_lost", "retries"},
          {with(R"("retries":1,"retry_delay":"2h","retry_backoff":"exponential")"), "retry_delay_max", "1h"},
          {with(R"("paused":"yes")"), "paused", "true or false"},
          {with(R"("after":"nobody")"), "after", "nobody"},
          {with(R"("after":"j")"), "after", "itself"},
          {with(R"("after":[1])"), "after", "strings"},
          {with(parents + "]"), "after", "100"},
          {with(R"("after_mode":"all")"), "after_mode", "after"},
          {R"({"name":"j","http":"ftp://127.0.0.1/"})", "http.url", "https://"},
          {R"({"name":"j","http":{}})", "http.url", "https://"},
          {with_http(R"("method":"GET /")"), "http.method", "not a method"},
          {with_http(R"("header":{})"), "http.header", "did you mean headers?"},
          {with_http(R"("headers":{"a b":"c"})"), "http.headers", "not the name"},
          {with_http(R"("headers":{"A":"b\r\nc"})"), "http.headers.A", "line break"},
          {with_http(R"("headers":{"content-length":"5"})"), "http.headers", "leave out"},
          {with_http(R"("method":"head","body":"x")"), "http.body", "no body"},
          {R"({"name":"j","http":"http://127.0.0.1/","param":"p"})", "param", "would not be sent"},
          {R"({"name":"j","http":{"url":"http://127.0.0.1/","body":"b"},"param":"p"})", "param", "not be sent"},
          {R"({"name":"j","script":"# pay\rpay\r"})", "script", "CR alone"},
          {R"({"name":"j","script":"p\u0000a\u0000y\u0000"})", "script", "UTF-16"},
          {R"({"name":"j","http":"http://127.0.0.1:80800/"})", "http.url", "1 to 65535"},
          {with_http(R"("accept":[65736])"), "http.accept", "599"},
      });
  EXPECT_THAT(names("jobs"), ElementsAre("taken"));
}

TEST_F(Jobs, AnHttpJobTakesAParameterOnlyIfItSendsIt) {
  const json::object job =
      post("jobs", R"({"name":"j","http":{"url":"http://127.0.0.1/","method":"put"},"param":"{{due}}"})");
  EXPECT_EQ(job.at("param"), "{{due}}");
  expect_refused("PATCH", "jobs/j", {{R"({"http":"http://127.0.0.1/"})", "param", "would not be sent"}});
  EXPECT_FALSE(edit("j", R"({"http":"http://127.0.0.1/","param":null})").contains("param"));
  expect_refused("POST", "jobs/j/run", {{R"({"param":"p"})", "param", "would not be sent"}});
}

TEST_F(Jobs, AnAnswerHasEveryKeyAndCanBeSentBack) {
  post("groups", R"({"name":"计费"})");
  server.must("PUT", "calendars/holidays", R"({"exclude":["2150-01-01"]})");
  add_job("parent");
  const json::value sent = json::parse(R"({
      "name": "报表/每日 \"50%\"", "group": "计费", "cron": "0 0 2 * * ?", "zone": "Asia/Shanghai", "calendar": "holidays",
      "start": "2150-01-01T00:00:00Z", "end": "2160-01-01T00:00:00Z", "jitter": "30s", "misfire": "all",
      "misfire_limit": 7, "after": ["parent"], "after_mode": "all",
      "http": {"url": "https://127.0.0.1/a?b=c", "method": "PUT", "headers": {"X-Key": "v"}, "body": "é \"x\": {",
               "accept": [200, 404], "ca_file": "/ca.pem"},
      "route": "broadcast", "shards": 4, "overlap": "queue", "overlap_scope": "executor", "queue_depth": 3,
      "timeout": "1h30m", "retries": 2, "retry_delay": "250ms", "retry_backoff": "exponential",
      "retry_delay_max": "5m", "retry_lost": true, "paused": false})");
  const ApiReply created = server.call("POST", "jobs", "\xef\xbb\xbf" + json::serialize(sent));
  ASSERT_EQ(created.status, 201) << created.body;
  json::object job = created.json().as_object();
  for (const auto& member : sent.as_object()) EXPECT_EQ(job[member.key()], member.value()) << member.key();
  EXPECT_EQ(job["next"], "2150-01-01T18:00:00Z");
  EXPECT_EQ(job["state"], "active");

  const std::string name = "%E6%8A%A5%E8%A1%A8%2F%E6%AF%8F%E6%97%A5%20%2250%25%22";
  const std::size_t before = changes();
  EXPECT_EQ(edit(name, json::serialize(job)), job);
  EXPECT_EQ(changes(), before);

  server.kill();
  server.start();
  EXPECT_EQ(get("jobs/" + name), job);
  server.must("DELETE", "jobs/" + name);
  EXPECT_EQ(post("jobs", json::serialize(job))["next"], job["next"]);
}

TEST_F(Jobs, AnEditMergesReplacesAndResets) {
  add_job("j", R"("cron":"@yearly","jitter":"1s","route":"broadcast","shards":3,"retries":2,"retry_delay":"1s",)"
               R"("retry_backoff":"exponential","timeout":"1m","param":"p")");
  json::object job = edit("j", R"({"every":"24h","script":"1","language":"node","route":"lru","timeout":null})");
  EXPECT_EQ(job["version"], 2);
  EXPECT_EQ(job["param"], "p");
  EXPECT_EQ(job["jitter"], "1s");
  for (const char* key : {"cron", "shell", "shards", "timeout"}) EXPECT_FALSE(job.contains(key)) << key;

  job = edit("j", R"({"every":null,"shell":"true","retries":0,"route":"broadcast","name":"k"})");
  for (const char* key : {"every", "jitter", "language", "retry_delay", "retry_backoff", "shards"}) {
    EXPECT_FALSE(job.contains(key)) << key;
  }
  EXPECT_EQ(job["next"], nullptr);

  add_job("other");
  expect_refused("PATCH", "jobs/k",
                 {{R"({"shell":null})", "shell", "needs an action"},
                  {R"({"name":null})", "name", "required"},
                  {R"({"name":"other"})", "name", "exists", 409},
                  {R"({"misfire_limit":5})", "misfire_limit", "misfire all"},
                  {"[]", "", "must be an object"}});
  expect_refused("PATCH", "jobs/j", 404, R"(no job named "j")");
  EXPECT_EQ(get("jobs/k"), job);
}

TEST_F(Jobs, EveryKeepsItsRhythmUntilItsPeriodOrStartChanges) {
  json::object job = add_job("j", R"("every":"24h")");
  const json::value next = job["next"];
  EXPECT_THAT(text_of(next), testing::Not(HasSubstr(".")));
  const auto second_now = [&] { return text_of(get("status")["now"]).substr(0, 19); };
  ASSERT_TRUE(wait_until([&, then = second_now()] { return second_now() != then; }));
  EXPECT_EQ(edit("j", R"({"every":"1d","param":"p"})")["next"], next);
  EXPECT_THAT(text_of(edit("j", R"({"start":"1970-01-01T00:00:00Z"})")["next"]), HasSubstr("T00:00:00Z"));
  EXPECT_EQ(edit("j", R"({"start":"2150-01-01 09:00:00.250","zone":"Asia/Tokyo"})")["next"],
            "2150-01-01T00:00:00.250Z");
}

TEST_F(Jobs, AFinishedJobCanStillBeEdited) {
  const auto executor = server.start_executor("a");
  add_job("j", R"("at":"in 1s")");
  ASSERT_TRUE(wait_until([&] { return get("jobs/j")["state"] == "finished"; }));
  EXPECT_EQ(edit("j", R"({"param":"p"})")["state"], "finished");
  EXPECT_EQ(edit("j", R"({"at":"2150-01-01"})")["state"], "active");
}

TEST_F(Jobs, WhatChangesNothingJournalsNothing) {
  add_job("j", R"("cron":"@yearly")");
  const std::size_t before = changes();
  for (int twice = 0; twice < 2; ++twice) {
    EXPECT_EQ(post("jobs/j/pause")["state"], "paused");
    EXPECT_EQ(edit("j", R"({"paused":true,"shell":"true","timeout":null})")["version"], 1);
    EXPECT_EQ(post("groups/default/pause", "{}")["paused"], true);
    server.must("PUT", "calendars/c", R"({"extra":["2150-01-01"]})");
  }
  EXPECT_EQ(changes(), before + 3);
  EXPECT_EQ(post("jobs/j/resume")["state"], "group_paused");
}

TEST_F(Jobs, AnArrayIsAllOrNothing) {
  const std::string good = R"({"name":"a","shell":"true","zone":"Europe/Oslo"})";
  expect_refused("POST", "jobs",
                 {{"[" + good + "," + with(R"("cron":"x")") + "]", "cron", "item 1"},
                  {"[" + good + "," + with(R"("group":"x")") + "]", "group", "item 1"},
                  {"[" + good + "," + good + "]", "name", "item 0 is named"},
                  {"[" + good + ",null]", "", "item 1"},
                  {"[" + with(R"("after":"k")") + R"(,{"name":"k","shell":"true","after":"j"}])", "after", "already"}});
  EXPECT_EQ(server.call("POST", "jobs", "[" + good + ",7]").json().at("index"), 1);
  EXPECT_THAT(names("jobs"), ElementsAre());
  EXPECT_EQ(server.must("POST", "jobs", "[]"), json::array());
}

TEST_F(Jobs, ALongChainMayComeChildFirstAndCannotBeClosed) {
  constexpr int kLength = 3'000;
  json::array chain;
  for (int link = kLength - 1; link >= 0; --link) {
    json::object job{{"name", fmt::format("Link{}", link)}, {"handler", "h"}};
    if (link > 0) job["after"] = fmt::format("Link{}", link - 1);
    chain.push_back(job);
  }
  const json::value created = server.must("POST", "jobs", json::serialize(chain));
  ASSERT_EQ(created.as_array().size(), kLength);
  EXPECT_EQ(created.at(0).at("name"), "Link2999");
  EXPECT_EQ(created.at(0).at("after"), json::array{"Link2998"});

  expect_problem(server.call("PATCH", "jobs/Link0", R"({"after":"Link2999"})"), 422, "after", "already");
  expect_problem(server.call("DELETE", "jobs/Link7"), 409, "", "Link8");
  EXPECT_EQ(server.call("DELETE", "jobs/Link2999").status, 204);

  const std::vector<std::string> listed = names("jobs");
  ASSERT_EQ(listed.size(), kLength - 1);
  for (std::size_t link = 0; link < listed.size(); ++link) ASSERT_EQ(listed[link], fmt::format("Link{}", link));
  EXPECT_THAT(names("jobs?search=lINK2998&group=default"), ElementsAre("Link2998"));
}

TEST_F(Jobs, APageSurvivesChangesAndEndsEarlyOnLongScripts) {
  for (const char* name : {"a", "b", "c"}) add_job(name);
  json::object page = get("jobs?limit=1");
  server.must("DELETE", "jobs/a");
  server.must("DELETE", "jobs/b");
  page = get("jobs?limit=1&cursor=" + text_of(page["next"]));
  EXPECT_EQ(page["items"].at(0).at("name"), "c");
  EXPECT_EQ(page["next"], nullptr);

  for (int job = 0; job < 9; ++job) post("jobs", fmt::format(R"({{"name":"s{}","script":{}}})", job, letters(1 << 20)));
  page = get("jobs?search=s");
  EXPECT_EQ(page["items"].as_array().size(), 8);
  EXPECT_NE(page["next"], nullptr);
}

TEST_F(Jobs, RollbackSavesAnEarlierScriptAsANewVersion) {
  post("jobs", R"({"name":"j","script":"one","language":"python","param":"old"})");
  edit("j", R"({"script":"two","language":"node"})");
  edit("j", R"({"param":"new"})");
  json::object job = post("jobs/j/rollback", R"({"version":1})");
  EXPECT_EQ(job["script"], "one");
  EXPECT_EQ(job["language"], "python");
  EXPECT_EQ(job["param"], "new");

  const json::array scripts = server.list("jobs/j/scripts");
  ASSERT_EQ(scripts.size(), 3);
  EXPECT_EQ(scripts[1].at("script"), "two");
  EXPECT_EQ(scripts[2].at("version"), 3);
  EXPECT_EQ(scripts[2].at("account"), "admin");
  expect_refused("POST", "jobs/j/rollback", {{R"({"version":4})", "version", "1 to 3"}, {"", "version", "required"}});
}

TEST_F(Jobs, ABackfillIsPastAndBounded) {
  add_job("j", R"("cron":"0 * * * * ?","zone":"UTC")");
  add_job("manual");
  const std::string hour = R"({"from":"2020-01-01 00:00","to":"2020-01-01 01:00"})";
  expect_refused("POST", "jobs/j/backfill",
                 {{R"({"from":"2020-01-01","to":"in 1h"})", "to", "future"},
                  {R"({"from":"2020-01-02","to":"2020-01-01"})", "from", "is after"},
                  {R"({"from":"2020-01-01 00:00:01","to":"2020-01-01 00:00:59"})", "from", "no slot"},
                  {R"({"from":"2019-01-01","to":"2020-01-01"})", "from", "525601 slots"},
                  {R"({"from":"2020-01-01"})", "to", "required"}});
  expect_refused("POST", "jobs/manual/backfill", {{hour, "", "cron or every", 409}});
  for (int range = 0; range < 16; ++range) EXPECT_EQ(post("jobs/j/backfill", hour)["slots"], 61);
  expect_refused("POST", "jobs/j/backfill", {{hour, "", "16 ranges", 409}});
}

// Restarts the server on a host whose only zone is Europe/Oslo, with the offsets of Tokyo.
TEST_F(Jobs, AStartFollowsChangedZonesAndFlagsMissingOnes) {
  const std::string keys = R"("cron":"0 12 * * *","start":"2150-01-01T00:00:00Z","zone":)";
  EXPECT_EQ(add_job("changed", keys + R"("Europe/Oslo")")["next"], "2150-01-01T11:00:00Z");
  add_job("missing", keys + R"("Asia/Shanghai")");
  server.stop();
  const std::filesystem::path zones = server.scratch("zones");
  std::filesystem::create_directories(zones / "Europe");
  std::filesystem::copy_file("/usr/share/zoneinfo/Asia/Tokyo", zones / "Europe/Oslo");
  std::ofstream(zones / "tzdata.zi") << "Z Europe/Oslo\n";
  setenv("TZDIR", zones.c_str(), 1);
  server.start();
  unsetenv("TZDIR");

  json::object changed = get("jobs/changed");
  EXPECT_EQ(changed["next"], "2150-01-01T03:00:00Z");
  EXPECT_FALSE(changed.contains("warning"));
  json::object missing = edit("missing", R"({"cron":"0 13 * * *"})");
  EXPECT_EQ(missing["next"], "2150-01-01T05:00:00Z");
  EXPECT_THAT(text_of(missing["warning"]), HasSubstr("Asia/Shanghai"));
  EXPECT_THAT(server.process().err(), HasSubstr("Asia/Shanghai"));
  EXPECT_THAT(names("jobs"), ElementsAre("changed", "missing"));
}

}  // namespace
}  // namespace retick
