#include <set>

#include "base/utf8.h"
#include "server/xxl/executors/reading.h"
#include "tests/support/must.h"
#include "tests/xxl_executors/rig.h"

namespace retick::xxl {
namespace {

using namespace std::chrono_literals;

const Said kBusy{R"({"code":500,"msg":"busy"})"};
const Said kSilence{.delay = 1h};
const Said kNotFound{"404 page not found", 404};
const Said kWrongToken{R"({"code":500,"msg":"access token is wrong"})"};

using Dispatching = Rig;
using Reaching = Rig;
using Killing = Rig;
using Reporting = Rig;
using Watching = Rig;

TEST(Replies, AreToldApartByWhatTheyProve) {
  using enum Reply::Kind;
  const std::vector<std::tuple<int, std::string, Reply::Kind>> cases{
      {200, R"({"code":200})", ok},
      {200, R"({"code": 200, "msg": "Running"})", ok},
      {200, R"({"msg":null,"code":200})", ok},
      {200, R"({"code":2000})", refused},
      {200, R"([{"logId":1,"executeResult":{"code":500,"msg":"Task not registered"}}])", refused},
      {200, R"({"code":500,"msg":"job handler [refreshAccessToken] not found."})", refused},
      {200, R"({"code":500,"msg":"block strategy effect：Discard Later"})", refused},
      {200, R"({"code":500,"msg":"repeate trigger job, logId:7"})", repeat},
      {200, R"({"code":500,"msg":"repeat trigger job, logId:7"})", repeat},
      {200, R"({"code":500,"msg":"uri-mapping(/run) not found"})", no_such_path},
      {200, kWrongToken.body, wrong_token},
      {200, R"({"code":500,"msg":"accessToken or appname is wrong"})", wrong_token},
      {401, "", wrong_token},
      {404, "", no_such_path},
      {413, "", rejected},
      {308, "", rejected},
      {302, "", unclear},
      {408, "", unclear},
      {500, "Internal Server Error", unclear},
      {502, R"({"code":502})", unclear},
      {504, "", unclear},
      {200, "<html>", unclear},
      {200, R"({"code":})", unclear},
      {200, R"({"code":200,"msg":"cut)", unclear},
      {200, "{}", unclear},
      {200, "[]", unclear}};
  for (const auto& [status, body, kind] : cases) EXPECT_EQ(read_reply(status, body).kind, kind) << status << body;
}

std::string callbacks_in(std::string_view body) {
  std::string text;
  for (const Callback& one : must(read_callbacks(body))) {
    text += fmt::format("{} {} {};", std::to_underlying(one.run), one.code, to_utf8(one.message));
  }
  return text;
}

TEST(Callbacks, AreReadInEveryForm) {
  EXPECT_EQ(callbacks_in(R"([{"logId":1,"executeResult":{"code":200,"msg":"nested"}},
                             {"logId":2,"handleCode":502,"handleMsg":"flat"},
                             {"logId":3,"handleCode":0,"executeResult":{"code":500,"msg":"both"}},
                             {"logId":4.0,"handleCode":"200","handleMsg":{"rows":[1]}},
                             {"logId":9007199254740991,"handleMsg":null}])"),
            R"(1 200 nested;2 502 flat;3 500 both;4 200 {"rows":[1]};9007199254740991 0 ;)");
  EXPECT_EQ(callbacks_in(R"({"callbackList":[{"logId":1,"handleCode":200}]})"), "1 200 ;");
  for (const char* broken : {"", "[{", "null", R"({"logId":1})", R"([{"logId":1,"handleCode":200})"}) {
    EXPECT_FALSE(read_callbacks(broken)) << broken;
  }
}

TEST(Callbacks, SurviveAnOddNeighbour) {
  const std::string good = R"({"logId":2,"handleCode":200,"handleMsg":"a\\ud800 \ud83d\ude00"}])";
  const std::string kept = "2 200 a\\ud800 😀;";
  EXPECT_EQ(callbacks_in(R"([null,7,[],{"logId":-1},{"logId":"x"},{"logId":1e99},)" + good), kept);
  for (const std::string_view message : {"\xB3\xC9\xB9\xA6", "\x95\x5C", "\\udc80", "cut \\ud83d"}) {
    const std::string read =
        callbacks_in(fmt::format(R"([{{"logId":1,"handleCode":500,"handleMsg":"{}"}},)", message) + good);
    EXPECT_TRUE(read.starts_with("1 500 ") && read.ends_with(kept)) << read;
  }
}

TEST(LogPages, AreReadAsEachClientWritesThem) {
  const auto page = [](std::string_view payload, std::int64_t from) -> std::string {
    const Result<LogPage> read = read_log_page(fmt::format(R"({{"code":200,{}}})", payload), from);
    return read ? fmt::format("{}:{}", read->to_line, read->text) : "none";
  };
  EXPECT_EQ(page(R"("content":{"toLineNum":2,"logContent":"a\nb\n"})", 1), "2:a\nb\n");
  EXPECT_EQ(page(R"("content":null,"data":{"toLineNum":3,"logContent":"c\n","isEnd":true})", 3), "3:c\n");
  EXPECT_EQ(page(R"("data":{"toLineNum":0,"logContent":""})", 4), "3:");
  EXPECT_EQ(page(R"("content":{"toLineNum":4,"logContent":""})", 4), "3:");
  EXPECT_EQ(page(R"("content":{"toLineNum":2,"logContent":"placeholder"})", 3), "2:");
  EXPECT_EQ(page(R"("content":{"toLineNum":0,"logContent":"readLog fail, logFile not exists","isEnd":true})", 1),
            "none");
  EXPECT_EQ(page(R"("content":{"toLineNum":1,"logContent":"No such logid logs."})", 1), "none");
  EXPECT_EQ(page(R"("content":null)", 1), "none");
}

TEST_F(Dispatching, NothingLeavesBeforeTheCommitAndALateOneIsWithheld) {
  Peer& a = enrol("a");
  order("add job group=billing");
  disk_stalled = true;
  const RunId id = run();
  pass(6s);
  EXPECT_EQ(a.count("/run"), 0U);
  disk_stalled = false;
  pass(1s);
  EXPECT_EQ(count<event::Recalled>(), 1U);
  EXPECT_EQ(a.count("/run"), 1U);
  EXPECT_EQ(fate(id), "running");
}

TEST_F(Dispatching, C09ALateReplyIsUnknownAndNeverResent) {
  Peer& a = enrol("a");
  Peer& b = enrol("b");
  a.says["/run"] = kSilence;
  const RunId id = run("retries=3 route=first");
  pass(4s);
  EXPECT_EQ(fate(id), "unknown");
  pass(5s);
  EXPECT_TRUE(report(id, 200));
  EXPECT_EQ(fate(id), "succeeded");
  EXPECT_EQ(a.count("/run") + b.count("/run"), 1U);
}

TEST_F(Dispatching, AProxysErrorProvesNothingAndARefusalFails) {
  Peer& a = enrol("a");
  a.says["/run"] = {"Bad Gateway", 502};
  EXPECT_EQ(fate(run("overlap=allow")), "unknown");
  a.says["/run"] = {"", 413};
  EXPECT_EQ(fate(run()), "failed");
  a.says["/run"] = {R"([{"handleCode":500,"handleMsg":"There are tasks running"}])"};
  EXPECT_EQ(fate(run()), "failed");
  a.says["/run"] = {R"({"code":500,"msg":"repeate trigger job, logId:1"})"};
  EXPECT_EQ(fate(run()), "running");
  EXPECT_EQ(a.count("/run"), 4U);
}

TEST_F(Dispatching, ThePathThatWorksIsRemembered) {
  Peer& a = enrol("a");
  a.says["/run"] = kNotFound;
  EXPECT_EQ(fate(run("overlap=allow")), "running");
  EXPECT_EQ(fate(run()), "running");
  EXPECT_EQ(a.count("/run"), 1U);
  EXPECT_EQ(a.count("/trigger"), 2U);
  a.says["/trigger"] = kNotFound;
  EXPECT_EQ(fate(run()), "failed");
}

TEST_F(Dispatching, AJobsRunsGoOneByOneAndOnlyWhileTheyAreWanted) {
  Peer& a = enrol("a");
  a.says["/run"].delay = 1s;
  const std::array ids{run("overlap=allow"), run(), run(), run()};
  EXPECT_EQ(a.count("/run"), 1U);
  order(fmt::format("kill {}", std::to_underlying(ids[1])));
  EXPECT_EQ(fate(ids[1]), "killed killed");
  pass(1s);
  ASSERT_EQ(a.count("/run"), 2U);
  EXPECT_TRUE(a.bodies("/run")[1].contains(std::to_string(std::to_underlying(ids[2]))));
  order("remove job");
  pass(2s);
  EXPECT_EQ(fate(ids[3]), "missed removed");
  EXPECT_EQ(a.count("/run"), 2U);
  EXPECT_EQ(a.count("/kill"), 0U);
}

TEST_F(Dispatching, EightGoAtOnceAndACrashLeavesAWindowInDoubt) {
  Peer& a = enrol("a");
  a.says["/run"].delay = 2500ms;
  order("add many count=300 group=billing every=1h");
  for (int number = 1; number <= 300; ++number) order(fmt::format("run many{}", number));
  EXPECT_EQ(a.count("/run"), 8U);
  EXPECT_EQ(executor("a").unanswered, 256U);
  pass(6s);
  EXPECT_GT(count<event::Recalled>(), 200U) << "they have waited for 5 s";
  crash();
  a.says.clear();
  start();
  pass(1s);
  EXPECT_EQ(state().runs.ids([](const retick::Run& open) { return open.status == Status::unknown; }).size(), 256U);
  const std::vector<std::string> sent = a.bodies("/run");
  EXPECT_EQ(std::set(sent.begin(), sent.end()).size(), sent.size());
}

TEST_F(Dispatching, ACleanStopLeavesNothingInDoubt) {
  Peer& a = enrol("a");
  a.says["/run"].delay = 1s;
  const std::array ids{run("overlap=allow"), run(), run()};
  stop();
  EXPECT_EQ(a.count("/run"), 1U);
  start();
  pass(3s);
  for (const RunId id : ids) EXPECT_EQ(fate(id), "running");
  EXPECT_EQ(a.count("/run"), 3U);
}

TEST_F(Dispatching, FailoverAsksFirst) {
  Peer& a = enrol("a");
  Peer& b = enrol("b");
  a.says["/beat"] = kSilence;
  const RunId id = run("route=failover");
  pass(3s);
  EXPECT_EQ(fate(id), "running");
  EXPECT_EQ(a.count("/run"), 0U);
  EXPECT_EQ(b.count("/run"), 1U);
}

TEST_F(Dispatching, BusyoverPassesOverTheBusy) {
  enrol("a").says["/idleBeat"] = kBusy;
  Peer& b = enrol("b");
  EXPECT_TRUE(report(run("route=busyover"), 200));
  EXPECT_EQ(b.count("/run"), 1U);
  b.says["/idleBeat"] = kBusy;
  EXPECT_EQ(fate(run()), "failed declined");
  EXPECT_EQ(peers["a"].count("/run") + b.count("/run"), 1U);
}

TEST_F(Dispatching, ARetryIsNotDiscardedAsAnOverlap) {
  Peer& a = enrol("a");
  report(run("overlap=skip retries=1 retry_delay=0s"), 500);
  ASSERT_EQ(a.count("/run"), 2U);
  EXPECT_TRUE(a.bodies("/run")[0].contains("DISCARD_LATER"));
  EXPECT_TRUE(a.bodies("/run")[1].contains("SERIAL_EXECUTION"));
}

TEST_F(Reaching, C26HeartbeatsNeitherReviveItNorFillTheJournal) {
  peers["a"].listens = false;
  Peer& a = enrol("a");
  enrol("b");
  for (int round = 0; round < 4; ++round) EXPECT_TRUE(report(run(), 200));
  EXPECT_EQ(peers["b"].count("/run"), 4U);
  pass(10s);
  EXPECT_NEAR(static_cast<double>(a.dials_refused), 10, 2);
  pass(10min);
  EXPECT_LT(a.dials_refused, 130U);
  EXPECT_EQ(count<command::Register>(), 2U);
  EXPECT_EQ(count<command::Disconnect>(), 1U);
  EXPECT_EQ(executor("a").trouble, "connection refused");
  a.listens = true;
  pass(10s);
  EXPECT_TRUE(executor("a").reachable());
}

TEST_F(Reaching, ARefusedConnectionOrTokenMovesTheRunAtOnce) {
  enrol("a").listens = false;
  enrol("b").says = {{"/run", kWrongToken}, {"/beat", kWrongToken}};
  Peer& c = enrol("c");
  order("add job group=billing route=least-loaded");
  EXPECT_EQ(fate(run()), "running");
  EXPECT_EQ(c.count("/run"), 1U);
  EXPECT_EQ(count<event::Recalled>(), 2U);
  pass(1min);
  EXPECT_EQ(executor("b").trouble, "access token is wrong");
  EXPECT_FALSE(executor("b").reachable());
}

TEST_F(Reaching, ARunDoesNotBounceForEverOffATokenThatOnlyRunsCheck) {
  enrol("a").says["/run"] = {"", 401};
  const RunId id = run();
  pass(10s);
  EXPECT_EQ(fate(id), "failed");
}

TEST_F(Reaching, AMissingBeatIsNoTrouble) {
  peers["a"].says["/beat"] = kNotFound;
  enrol("a");
  EXPECT_EQ(fate(run("route=failover")), "running");
  EXPECT_EQ(count<command::Disconnect>(), 0U);
}

TEST_F(Reaching, SilenceExpiresItAndAHeartbeatBringsItBack) {
  Peer& a = enrol("a");
  a.beats = false;
  a.says["/idleBeat"] = kBusy;
  const RunId id = run();
  pass(5min);
  EXPECT_EQ(fate(id), "running") << "busy is a sign of life";
  a.says["/idleBeat"] = kSilence;
  pass(60s);
  enrol("a");
  pass(89s);
  EXPECT_EQ(fate(id), "running");
  pass(2s);
  EXPECT_EQ(fate(id), "lost executor_expired");
  const std::size_t heard = a.heard.size();
  pass(5min);
  EXPECT_EQ(a.heard.size(), heard);
  enrol("a");
  EXPECT_EQ(fate(run()), "running");
}

TEST_F(Reaching, C25OneThatLeavesFinishesItsRunAndADrainLasts) {
  enrol("a").says["/idleBeat"] = kBusy;
  const RunId id = run("overlap=allow route=first");
  Peer& b = enrol("b");
  Peer& c = enrol("c");
  withdraw("a");
  order("drain http://b/");
  pass(5min);
  run();
  EXPECT_EQ(peers["a"].count("/run") + b.count("/run"), 1U);
  EXPECT_EQ(c.count("/run"), 1U);
  EXPECT_TRUE(report(id, 200));
  EXPECT_EQ(fate(id), "succeeded");
}

TEST_F(Reaching, ATypedListHasItsOrderAndLivesByProbes) {
  enrol("registered");
  type_addresses({"z", "a"});
  pass(10min);
  EXPECT_TRUE(executor("registered").leaving);
  EXPECT_TRUE(report(run("route=first"), 200));
  EXPECT_EQ(peers["z"].count("/run"), 1U);

  peers["a"].listens = false;
  pass(3min);
  EXPECT_EQ(executor("a").presence, event::Presence::expired);
  peers["a"].listens = true;
  pass(10s);
  type_addresses({"a"});
  crash();
  start();
  EXPECT_TRUE(executor("z").leaving);
  EXPECT_EQ(fate(run()), "running");
  EXPECT_EQ(peers["a"].count("/run"), 1U);
}

TEST_F(Reaching, ATypedAddressGetsTheNewestTokenOnlyWhileItIsListed) {
  type_addresses({"a", "b"});
  peers["a"].says["/idleBeat"] = kBusy;
  run("route=first");
  type_addresses({"b"});
  secrets["own"] = "stronger";
  typed_account = "own";
  pass(1min);
  EXPECT_EQ(peers["b"].heard.back().token, "shared") << "it has not been given the new one";
  peers["b"].says["/beat"] = {R"({"code":500,"msg":"The access token is wrong."})"};
  pass(1min);
  EXPECT_EQ(peers["b"].heard.back().token, "stronger");
  EXPECT_GT(peers["a"].count("/idleBeat"), 0U);
  for (const Peer::Heard& request : peers["a"].heard) EXPECT_EQ(request.token, "shared");
}

TEST_F(Killing, ItWaitsForItsRunAndHoldsBackTheNext) {
  Peer& a = enrol("a");
  a.says["/run"].delay = 1s;
  a.says["/kill"].delay = 2s;
  const RunId first = run("overlap=replace");
  const RunId second = run();
  EXPECT_EQ(a.count("/kill"), 0U);
  pass(1s);
  EXPECT_EQ(a.bodies("/kill"), std::vector<std::string>{R"({"jobId":1})"});
  report(first, 500, "killed");
  EXPECT_EQ(fate(first), "killed replaced");
  EXPECT_EQ(a.count("/run"), 1U);
  pass(12s);
  EXPECT_EQ(fate(second), "running");
  EXPECT_EQ(a.count("/kill"), 1U);
}

TEST_F(Killing, NoneIsSentForARunThatHasClosed) {
  Peer& a = enrol("a");
  a.says["/run"].delay = 1s;
  const RunId id = run();
  order(fmt::format("kill {}", std::to_underlying(id)));
  report(id, 200);
  pass(10s);
  EXPECT_EQ(fate(id), "succeeded");
  EXPECT_EQ(a.count("/kill"), 0U);
}

TEST_F(Killing, ItIsRetriedAlsoAfterARestart) {
  Peer& a = enrol("a");
  const RunId id = run();
  a.listens = false;
  order(fmt::format("kill {}", std::to_underlying(id)));
  crash();
  start();
  pass(3s);
  a.listens = true;
  pass(2s);
  EXPECT_EQ(a.count("/kill"), 1U);
  pass(15s);
  EXPECT_EQ(fate(id), "lost executor_forgot") << "pyxxl drops a queued run without a callback";
}

TEST_F(Killing, ARepeatSparesTheJobsLaterRunsAndAnIgnoredKillIsGivenUp) {
  Peer& a = enrol("a");
  a.says = {{"/idleBeat", kBusy}, {"/kill", {R"({"code":500,"msg":"not supported"})"}}};
  const RunId id = run("overlap=allow");
  order(fmt::format("kill {}", std::to_underlying(id)));
  const RunId later = run();
  pass(31s);
  EXPECT_EQ(a.count("/kill"), 1U);
  EXPECT_EQ(fate(id), "lost unstoppable");
  EXPECT_EQ(fate(later), "running");
}

TEST_F(Reporting, ATimeOutIsKnownHoweverItIsReported) {
  Peer& a = enrol("a");
  a.says["/idleBeat"] = kBusy;
  const auto after = [&](Millis time, std::int64_t code, const std::string& message) {
    const RunId id = run("timeout=9500ms");
    pass(time);
    report(id, code, message);
    return fate(id);
  };
  EXPECT_EQ(after(10s, 502, ""), "timed_out");
  EXPECT_EQ(after(10s, 500, "TimeoutError"), "timed_out");
  EXPECT_EQ(after(1s, 500, "TimeoutError"), "failed");
  EXPECT_EQ(after(10s, 200, ""), "succeeded");
  EXPECT_EQ(a.count("/kill"), 0U);
  EXPECT_EQ(after(15s, 500, "CancelledError"), "timed_out timed_out");
  EXPECT_TRUE(a.bodies("/run")[0].contains(R"("executorTimeout":10,)"));
}

TEST_F(Reporting, C16OnlyWhatIsDurableIsAcknowledged) {
  enrol("a");
  const RunId id = run();
  disk_stalled = true;
  EXPECT_FALSE(report(id, 200));
  EXPECT_FALSE(report(id, 200)) << "nor is a repeat of what is not durable";
  crash();
  disk_stalled = false;
  start();
  EXPECT_TRUE(report(id, 200));
  crash();
  start();
  EXPECT_EQ(fate(id), "succeeded");
}

TEST_F(Reporting, ItMayComeBeforeTheReply) {
  enrol("a").says["/run"] = kSilence;
  const RunId id = run();
  EXPECT_TRUE(report(id, 200));
  pass(5s);
  EXPECT_EQ(fate(id), "succeeded");
  EXPECT_EQ(count<event::Traced>(), 0U);
}

TEST_F(Reporting, AHugeBatchSpansCommits) {
  enrol("a");
  const std::array ids{run("overlap=allow"), run()};
  std::vector<Callback> batch(20'000, {RunId{81}, 200});
  batch.front().run = ids[0];
  batch.back().run = ids[1];
  const std::size_t before = log.batches().size();
  EXPECT_TRUE(report(batch));
  EXPECT_EQ(count<event::Reported>(), 2U);
  EXPECT_GE(log.batches().size(), before + 2);
}

TEST_F(Watching, C18AForgottenRunIsClosedWithinTwoMinutes) {
  Peer& a = enrol("a");
  pass(1s);
  const RunId id = run("retries=3");
  pass(85s);
  EXPECT_EQ(fate(id), "running") << "a callback may still be resent";
  pass(35s);
  EXPECT_EQ(fate(id), "lost executor_forgot");
  EXPECT_EQ(a.count("/run"), 1U);
  EXPECT_LT(a.count("/idleBeat"), 8U);
}

TEST_F(Watching, C18WithATimeOutItIsClosedSoonAfterThat) {
  enrol("a");
  const RunId id = run("timeout=60s");
  pass(70s);
  EXPECT_EQ(fate(id), "lost executor_forgot");
}

TEST_F(Watching, AfterAnOutageItWaitsLonger) {
  enrol("a");
  const RunId id = run();
  pass(60s);
  crash();
  start();
  pass(140s);
  EXPECT_EQ(fate(id), "running");
  pass(40s);
  EXPECT_EQ(fate(id), "lost executor_forgot");
}

TEST_F(Watching, AnUnknownRunOfWhichThereIsNoLogSoonLetsItsJobGoOn) {
  Peer& a = enrol("a");
  a.says = {{"/run", kSilence}, {"/log", {R"({"code":200,"content":{"toLineNum":0,"logContent":"readLog fail"}})"}}};
  const RunId id = run("retries=2");
  crash();
  start();
  pass(20s);
  EXPECT_EQ(fate(id), "lost no_sign");
  EXPECT_EQ(a.count("/run"), 1U);
}

TEST_F(Reaching, AGroupsOwnTokenCannotClaimAnotherAppsExecutor) {
  enrol("a");
  order("add-group team xxl=true");
  secrets["own"] = "secret";
  const auto claims_from = [&](const std::string& host) {
    bool refused = false;
    gateway->enrol({{{"own", state().find_group("team")->id}}, host}, {"team", "http://a/"},
                   [&](const Admitted<>& outcome) { refused = !outcome; });
    pass(1s);
    return !refused;
  };
  EXPECT_FALSE(claims_from("10.0.0.2"));
  EXPECT_TRUE(claims_from("10.0.0.1"));
}

TEST_F(Watching, ALongRunIsKeptUnlessItsExecutorKeepsSayingIdle) {
  Peer& a = enrol("a");
  const RunId id = run();
  for (const Said& said : {kBusy, kNotFound, kSilence, Said{"", 502}, kWrongToken}) {
    a.says["/idleBeat"] = said;
    pass(11min);
  }
  for (int round = 0; round < 20; ++round) {
    a.says["/idleBeat"] = round % 2 == 0 ? Said() : kBusy;
    pass(40s);
  }
  EXPECT_EQ(fate(id), "running");
}

TEST_F(Watching, LaterRunsOfTheJobDoNotHideAForgottenOne) {
  Peer& a = enrol("a");
  pass(1s);
  const RunId id = run("overlap=allow");
  for (int round = 0; round < 4; ++round) {
    pass(20s);
    const RunId later = run();
    a.says["/idleBeat"] = kBusy;
    pass(20s);
    report(later, 200);
    a.says.clear();
  }
  EXPECT_EQ(fate(id), "lost executor_forgot");
}

TEST_F(Watching, AnUnknownRunNeedsASignEveryTenMinutes) {
  Peer& a = enrol("a");
  a.says = {{"/run", kSilence}, {"/idleBeat", kBusy}};
  const RunId id = run();
  pass(20min);
  a.says["/idleBeat"] = kNotFound;
  pass(9min);
  EXPECT_EQ(fate(id), "unknown");
  pass(2min);
  EXPECT_EQ(fate(id), "lost no_sign");
}

TEST_F(Watching, AnExecutorThatWasWrongAboutBeingIdleIsNoLongerBelieved) {
  enrol("a");
  const RunId first = run();
  pass(3min);
  past.push_back({.id = first, .job = JobId{1}, .executor = executor("a").id, .reason = Reason::executor_forgot});
  EXPECT_TRUE(report(first, 200));
  EXPECT_EQ(count<event::Reported>(), 1U);
  const RunId second = run();
  pass(20min);
  EXPECT_EQ(fate(second), "running");
}

}  // namespace
}  // namespace retick::xxl
