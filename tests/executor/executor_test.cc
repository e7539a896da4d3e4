// The public interface: handlers, options, stopping, and restarts of a real process.

#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <latch>

#include "base/files.h"
#include "tests/executor/rig.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
using Message = Result<std::string>;

Message wait_for_stop(RunContext& run) {
  run.log("waiting");
  return run.sleep(Millis::max()) ? "slept" : "interrupted";
}

using Handlers = Rig;

TEST_F(Handlers, KnowTheirRun) {
  const Handler describe = [](RunContext& run) {
    run.log("first");
    run.log("second\n");
    return fmt::format("{} {} {} {} {}/{} {} {} {}", run.param(), run.job(), run.id(), run.attempt(), run.shard(),
                       run.shards(), to_ms(run.due()), run.utc_offset().count(), run.parents().back().message);
  };
  start([&](Executor& own) {
    own.handle("threaded", describe);
    own.handle_quick("quick", describe);
  });
  for (const char* name : {"threaded", "quick"}) {
    const HeardResult result = run({.action = handler(name), .param = "p", .parents = {{"a", 1, 0, "from a"}}});
    EXPECT_EQ(result.status, Status::succeeded);
    EXPECT_EQ(result.message, fmt::format("p payroll {} 2 1/3 1803830400000 28800 from a", last_run));
    EXPECT_EQ(result.tail, "first\nsecond\n");
    EXPECT_EQ(read(last_run).bytes, result.tail);
  }
}

TEST_F(Handlers, FailuresSayWhy) {
  options.builtin_actions = false;
  start([](Executor& own) {
    own.handle("fails", [](RunContext&) -> Message { return fail("no stock"); });
    own.handle("throws", [](RunContext&) -> Message { throw std::runtime_error("boom"); });
    own.handle_quick("odd", [](RunContext&) -> Message { throw 1; });
  });
  EXPECT_EQ(run(handler("fails")).message, "no stock");
  EXPECT_EQ(run(handler("throws")).message, "the handler threw: boom");
  EXPECT_TRUE(has(run(handler("odd")).message, "the handler threw"));
  EXPECT_EQ(run(handler("fail")).message, "this executor has no handler named \"fail\"; it has fails, odd, throws");
  EXPECT_EQ(run(shell("true")).message, "this executor runs only its own handlers, and no shell jobs");
  EXPECT_TRUE(has(run(action_of(ActionKind{99}, "")).message, "upgrade it"));
  for (const auto& [id, result] : peer->results) EXPECT_EQ(result.status, Status::failed) << id;
}

TEST_F(Handlers, ReportProgressAndCanBeStopped) {
  start([](Executor& own) {
    own.handle("long", [](RunContext& run) {
      for (unsigned percent = 0; percent <= 40; ++percent) run.progress(percent, "rows");
      return wait_for_stop(run);
    });
  });
  const auto id = begin({0, handler("long")});
  until([&] { return peer->progress[id] == std::pair<int, std::string>(40, "rows"); });
  peer->stop(id);
  EXPECT_EQ(result_of(id).status, Status::killed);
  EXPECT_EQ(result_of(id).message, "killed: interrupted");
  EXPECT_EQ(run({.action = handler("long"), .timeout_ms = 50}).status, Status::timed_out);
}

TEST_F(Handlers, RunAsManyAtOnceAsAllowedAndNoMore) {
  options.concurrency = 8;
  std::latch all_going(8);
  std::atomic<int> going = 0;
  start([&](Executor& own) {
    own.handle("meet", [&](RunContext& run) {
      const int count = ++going;
      if (run.id() <= 8) all_going.arrive_and_wait();
      --going;
      return std::to_string(count);
    });
  });
  EXPECT_EQ(peer->hello->capacity, 8);
  for (int count = 0; count < 500; ++count) begin({0, handler("meet")});
  int most = 0;
  until([&] { return peer->results.size() == 500; });
  for (const auto& [id, result] : peer->results) most = std::max(most, std::stoi(result.message));
  EXPECT_EQ(most, 8);
}

TEST_F(Handlers, TheStateFolderStaysSmall) {
  start([](Executor& own) { own.handle_quick("wordy", [](RunContext&) { return std::string(4000, 'x'); }); });
  for (int batch = 0; batch < 12; ++batch) {
    Ids runs;
    for (int count = 0; count < 250; ++count) runs.push_back(begin({0, handler("wordy")}));
    result_of(last_run);
    peer->settle(runs);
  }
  peer->release();
  executor->stop();
  ASSERT_TRUE(wait_for_exit());
  std::uintmax_t size = 0;
  for (const auto& entry : fs::recursive_directory_iterator(options.state))
    size += entry.is_regular_file() ? entry.file_size() : 0;
  EXPECT_LT(size, 5 << 20);
  start();
  EXPECT_TRUE(peer->hello->held.empty());
}

using Options = Rig;

TEST_F(Options, ComeFromTheEnvironment) {
  const std::map<std::string, std::string> variables{{"RETICK_SERVER", options.server},
                                                     {"RETICK_TOKEN", options.token},
                                                     {"RETICK_GROUP", "billing"},
                                                     {"RETICK_NAME", "box"},
                                                     {"RETICK_STATE", ""},
                                                     {"XDG_STATE_HOME", folder.path()}};
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  options = {.handle_signals = false, .logging = false};
  start();
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
  EXPECT_EQ(peer->hello->name, "box");
  EXPECT_EQ(peer->hello->group, "billing");
  EXPECT_EQ(peer->hello->capacity, 64);
  EXPECT_TRUE(fs::exists(folder.path() / "retick/executors/billing/box/mark"));
}

TEST_F(Options, BadOnesAreNamed) {
  for (const char* name : {"RETICK_TOKEN", "RETICK_TOKEN_FILE"}) unsetenv(name);
  const auto error_with = [&](const std::function<void(ExecutorOptions&)>& change) {
    ExecutorOptions changed = options;
    change(changed);
    return Executor(changed).run().error().message;
  };
  EXPECT_TRUE(has(error_with([](auto& o) { o.token.clear(); }), "RETICK_TOKEN_FILE"));
  EXPECT_TRUE(has(error_with([](auto& o) { o.concurrency = 0; }), "concurrency must be from 1"));
  EXPECT_TRUE(has(error_with([](auto& o) { o.server = "ftp://127.0.0.1"; }), "server: "));
  EXPECT_TRUE(has(error_with([](auto& o) { o.output_total = o.output_limit; }), "at least twice"));
  EXPECT_FALSE(fs::exists(options.state));
  start();
  EXPECT_TRUE(has(error_with([](auto&) {}), "--name or --state"));
}

TEST_F(Options, AWrongTokenIsFatal) {
  options.token = "wrong-token";
  launch();
  EXPECT_EQ(wait_for_exit().error().message, "the server refused the token: unknown token");
}

TEST_F(Options, TheTokenFileIsReadAtEachDial) {
  options.token.clear();
  options.token_file = folder.path() / "token";
  launch();
  run_for(loop, Millis{100});
  ASSERT_TRUE(replace_file(options.token_file, "right-token\n"));
  admit();
  ASSERT_TRUE(replace_file(options.token_file, "stale-token\n"));
  peer->hang_up();
  run_for(loop, Millis{200});
  EXPECT_TRUE(arrivals.empty());
  ASSERT_TRUE(replace_file(options.token_file, "right-token\r\n"));
  admit();
  EXPECT_EQ(peer->hello->connection, 2);
}

TEST_F(Options, TheServerFileIsReadAtEachDialWhileRunsGoOn) {
  const std::string first = std::exchange(options.server, "");
  options.server_file = folder.path() / "address";
  launch();
  run_for(loop, Millis{100});
  ASSERT_TRUE(replace_file(options.server_file, first + "\n"));
  admit();
  const std::uint64_t incarnation = peer->hello->incarnation;
  const std::string pid = first_line(begin({0, shell("echo $$; exec sleep 100")}));

  const auto former = std::exchange(server, listen());
  ASSERT_TRUE(replace_file(options.server_file, "http://" + server->address().text() + "\n"));
  peer->hang_up();
  admit();
  EXPECT_EQ(dialed, server->address().text());
  EXPECT_EQ(peer->hello->incarnation, incarnation);
  EXPECT_EQ(peer->hello->held, Ids{1});
  EXPECT_TRUE(is_running(pid));
}

TEST_F(Options, TheLimitOnOpenFilesIsRaisedToFitTheConcurrency) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &before), 0);
  const rlimit low{100, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  start();
  EXPECT_EQ(run(shell("ulimit -Sn")).message, "640");
  EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &before), 0);
}

using Lifetime = Rig;

TEST_F(Lifetime, AStopBeforeRunReturnsAtOnce) {
  Executor stopped(options);
  stopped.stop();
  EXPECT_TRUE(stopped.run());
}

TEST_F(Lifetime, TermDrainsAndASecondSignalEndsTheRuns) {
  launch_process();
  admit();
  begin({0, shell("echo up; until [ -e \"$1\" ]; do sleep 0.02; done"), folder.path() / "go"});
  const std::string pid = first_line(begin({0, shell("echo $$; exec sleep 100")}));
  signal_process(SIGTERM, /*wait=*/false);
  until([&] { return peer->leaving; });
  peer->release();
  ASSERT_TRUE(replace_file(folder.path() / "go", ""));
  EXPECT_EQ(result_of(1).status, Status::succeeded);
  EXPECT_TRUE(is_running(pid));

  signal_process(SIGINT, /*wait=*/false);
  EXPECT_EQ(result_of(2).status, Status::failed);
  EXPECT_TRUE(has(result_of(2).message, "told to stop at once"));
  EXPECT_FALSE(is_running(pid));
  peer->settle({1, 2});
  EXPECT_EQ(signal_process(0, /*wait=*/true), 0);
}

TEST_F(Lifetime, AfterKill9EveryRunIsAccountedFor) {
  launch_process();
  admit();
  run(shell("echo settled"));
  peer->settle({1});
  run(shell("echo unsettled"));
  const std::string going = first_line(begin({0, shell("sleep 100 & echo $!; wait")}));
  const std::string ending = first_line(begin({0, shell("echo $$; exec sleep 100")}));
  const std::string pair = first_line(begin({0, shell("sleep 100 & echo $$ $!; wait")}));
  const std::string leader = pair.substr(0, pair.find(' '));
  const std::string leftover = pair.substr(pair.find(' ') + 1);
  const std::uint64_t incarnation = peer->hello->incarnation;
  signal_process(SIGKILL, /*wait=*/true);
  for (const std::string& pid : {ending, leader}) kill(std::stoi(pid), SIGKILL);
  until([&] { return !is_running(ending) && !is_running(leader); });
  EXPECT_TRUE(is_running(going) && is_running(leftover));

  start();
  EXPECT_FALSE(is_running(going) || is_running(leftover));
  EXPECT_EQ(peer->hello->held, (Ids{2, 3, 4, 5}));
  EXPECT_EQ(peer->hello->mark_incarnation, incarnation);
  EXPECT_EQ(peer->hello->mark, 5);
  EXPECT_EQ(result_of(2).message, "unsettled");
  EXPECT_EQ(result_of(3).status, Status::failed);
  EXPECT_TRUE(has(result_of(3).message, "the executor died"));
  EXPECT_EQ(result_of(3).tail, going + "\n");
  EXPECT_EQ(result_of(4).status, Status::lost);
  EXPECT_EQ(result_of(5).status, Status::lost);
  EXPECT_TRUE(fs::is_empty(options.state / "running"));
}

TEST_F(Lifetime, ANewJournalDoesNotSeeOldOutput) {
  start();
  run(shell("echo old"));
  peer->hang_up();
  last_run = 0;
  admit(88);
  admit(88);
  EXPECT_FALSE(read(1).found);
  EXPECT_EQ(run(shell("echo new")).message, "new");
  EXPECT_EQ(read(1).bytes, "new\n");
}

TEST_F(Lifetime, AHandlerThatWillNotStopIsLeftBehindAndReportedLost) {
  const auto let_go = std::make_shared<std::latch>(1);
  options.drain_timeout = Millis{10};
  start([&](Executor& own) {
    own.handle("deaf", [let_go](RunContext& run) {
      run.log("going");
      let_go->wait();
      run.log("still here");
      run.progress(100);
      return "late";
    });
  });
  first_line(begin({0, handler("deaf")}));
  executor->stop();
  EXPECT_EQ(result_of(1).status, Status::lost);
  EXPECT_TRUE(wait_for_exit());
  executor.reset();
  let_go->count_down();
  until([&] { return let_go.use_count() == 1; });
}

}  // namespace
}  // namespace retick
