// The protocol's rules, on a virtual clock, disk and network.
#include "executor/session/session.h"

#include <gtest/gtest.h>

#include "tests/executor/peer.h"
#include "tests/support/manual_clock.h"
#include "tests/support/memory_link.h"

namespace retick::executor {
namespace {

using namespace std::chrono_literals;

struct MemoryStorage final : Storage {
  Result<Contents> load() override { return contents; }
  Result<> write_mark(std::string_view bytes) override {
    if (mark_fails) return fail("disk error");
    contents.mark = bytes;
    ++writes;
    return {};
  }
  Result<> start_log(std::string_view bytes) override {
    if (full) return fail("disk full");
    contents.logs = {std::string(bytes)};
    return {};
  }
  Result<> append(std::string_view bytes) override {
    contents.logs.back() += full ? bytes.substr(0, bytes.size() / 2) : bytes;
    ++writes;
    if (full) return fail("disk full");
    return {};
  }
  void sync() override { ++syncs; }

  Contents contents;
  bool mark_fails = false;
  bool full = false;
  int writes = 0;
  int syncs = 0;
};

// The handler "quick" ends at once. Any other goes on until the test ends it.
struct ScriptedRunner final : Runner {
  std::optional<Outcome> start(const RunOrder& order) override {
    started.push_back(std::to_underlying(order.key.run));
    if (on_start) on_start();
    if (order.action().source()->str() != "quick") return std::nullopt;
    return Outcome{.status = Status::succeeded, .message = order.param};
  }
  void stop(RunKey key) override { stopped.push_back(std::to_underlying(key.run)); }
  std::vector<EndedRun> take_ended() override { return std::exchange(ended, {}); }
  std::vector<RunProgress> take_progress() override { return {}; }
  std::optional<OutputPart> read_output(RunKey, std::uint64_t, std::size_t) override { return std::nullopt; }

  Ids started;
  Ids stopped;
  std::vector<EndedRun> ended;
  std::function<void()> on_start;
};

struct ScriptedDialer final : Dialer {
  void dial(Done done) override { pending = std::move(done); }
  void answer(Outcome outcome) { std::exchange(pending, nullptr)(std::move(outcome)); }

  Done pending;
};

class SessionTest : public testing::Test {
 protected:
  SessionTest() { restart(); }

  // As after kill -9.
  void restart(std::uint32_t concurrency = 4, Millis drain_timeout = 0ms) {
    session.reset();
    dialer.pending = nullptr;
    runner = {};
    ledger.emplace(storage, boot);
    ASSERT_TRUE(ledger->load());
    incarnation += 100;
    session.emplace(SessionSettings{"host", "default", incarnation, concurrency, drain_timeout}, dialer, clock, *ledger,
                    runner, Log(false));
    session->turn();
  }

  void pump() {
    do {
      wire.deliver(MemoryWire::kClient);
      session->turn();
    } while (wire.deliver(MemoryWire::kServer) > 0);
  }

  // Turns only when the session asks for it, so a forgotten wake-up fails the test.
  void pass(Micros time) {
    pump();
    const Micros until = clock.steady() + time;
    for (int turns = 0; !session->end() && session->wake_at() <= until; ++turns) {
      ASSERT_LT(turns, 1000);
      clock.advance(std::max(session->wake_at(), clock.steady()) - clock.steady());
      pump();
    }
    clock.advance(until - clock.steady());
  }

  const HeardHello& connect() {
    wire.cut();
    pass(1s);
    wire = MemoryWire();
    peer = std::make_unique<Peer>(wire.take(MemoryWire::kServer));
    dialer.answer(wire.take(MemoryWire::kClient));
    pump();
    return peer->hello.value();
  }

  void join(std::uint64_t journal = Peer::kJournal, std::uint64_t mark = 0) {
    connect();
    peer->welcome(journal, mark);
    pump();
  }

  void dispatch(const std::vector<Job>& jobs) {
    peer->dispatch(jobs);
    pump();
  }

  void end(std::uint64_t run, Outcome outcome = {.status = Status::succeeded}) {
    runner.ended.push_back({{Peer::kJournal, RunId{run}}, std::move(outcome)});
    pump();
  }

  static std::vector<Job> many(std::uint64_t first, std::uint64_t count, const Job& job) {
    std::vector<Job> jobs(count, job);
    for (Job& each : jobs) each.run = first++;
    return jobs;
  }

  const Bytes slow = handler("slow");
  const Bytes quick = handler("quick");
  ManualClock clock{instant(1'800'000'000'000)};
  MemoryStorage storage;
  ScriptedRunner runner;
  ScriptedDialer dialer;
  MemoryWire wire;
  std::uint64_t boot = 1;
  std::uint64_t incarnation = 0;
  std::optional<Ledger> ledger;
  std::optional<Session> session;
  std::unique_ptr<Peer> peer;
};

TEST_F(SessionTest, HoldsExactlyTheGoingAndUnsettledRuns) {
  EXPECT_EQ(connect().journal, 0);
  peer->welcome();
  dispatch({{1, slow}, {2, quick}, {3, quick, "kept"}});
  EXPECT_EQ(peer->accepted, Ids{1});
  peer->settle({1, 2, 99});
  pump();

  const HeardHello hello = connect();
  EXPECT_EQ(hello.held, (Ids{1, 3}));
  EXPECT_EQ(hello.connection, 2);
  EXPECT_EQ(hello.journal, Peer::kJournal);
  EXPECT_EQ(hello.mark_incarnation, hello.incarnation);
  EXPECT_EQ(hello.mark, 3);
  end(1);
  EXPECT_EQ(peer->updates, 0);
  peer->welcome(Peer::kJournal, 3);
  pump();
  EXPECT_EQ(peer->results.size(), 2);
  EXPECT_EQ(peer->results[3].message, "kept");
}

TEST_F(SessionTest, NeverStartsARepeat) {
  join(Peer::kJournal, 10);
  dispatch({{10, slow}, {11, slow}, {12, quick}});
  dispatch({{.run = 11, .action = slow, .number = 20}, {.run = 12, .action = quick, .number = 21}, {9, slow}});
  peer->settle({12});
  dispatch({{12, quick}, {22, slow}, {22, slow}});
  EXPECT_EQ(runner.started, (Ids{11, 12, 22}));
}

TEST_F(SessionTest, SavesTheMarkBeforeStartingAnythingInTheFrame) {
  join();
  Ids marks;
  runner.on_start = [&] {
    Ledger after_crash(storage, boot);
    EXPECT_TRUE(after_crash.load());
    marks.push_back(after_crash.mark().number);
  };
  dispatch({{4, slow}, {9, slow}});
  EXPECT_EQ(marks, (Ids{9, 9}));
}

TEST_F(SessionTest, StartsNothingIfTheMarkCannotBeSaved) {
  join();
  storage.mark_fails = true;
  dispatch({{1, slow}});
  EXPECT_TRUE(runner.started.empty());
  EXPECT_TRUE(peer->closed);
  EXPECT_EQ(connect().mark, 0);
}

TEST_F(SessionTest, VouchesForAnEarlierProcessUntilWelcomedOrRebooted) {
  join();
  dispatch({{1, slow}, {2, quick}});
  const std::uint64_t first = incarnation;
  restart();
  restart();
  EXPECT_EQ(connect().mark_incarnation, first);
  EXPECT_EQ(peer->hello->mark, 2);
  EXPECT_EQ(peer->hello->held, Ids{2});
  peer->welcome(Peer::kJournal, 50);
  pump();
  EXPECT_EQ(connect().mark_incarnation, incarnation);
  EXPECT_EQ(peer->hello->mark, 50);

  ++boot;
  restart();
  EXPECT_EQ(connect().mark_incarnation, 0);
  EXPECT_EQ(peer->hello->held, Ids{2});
}

TEST_F(SessionTest, ADamagedMarkIsNotVouchedForButResultsAreKept) {
  join();
  dispatch({{1, quick}});
  storage.contents.mark[24] ^= 1;
  restart();
  EXPECT_EQ(connect().mark_incarnation, 0);
  EXPECT_EQ(peer->hello->journal, Peer::kJournal);
  EXPECT_EQ(peer->hello->held, Ids{1});
}

TEST_F(SessionTest, KeepsAllThatPrecedesATornOrFlippedByte) {
  join();
  dispatch({{1, quick, "first"}});
  const std::size_t intact = storage.contents.logs.back().size();
  dispatch({{2, quick, "second"}});
  const Storage::Contents whole = storage.contents;
  for (std::size_t at = intact; at < whole.logs.back().size(); ++at) {
    for (const bool torn : {true, false}) {
      storage.contents = whole;
      torn ? storage.contents.logs.back().resize(at) : void(storage.contents.logs.back()[at] ^= 0x40);
      restart();
      ASSERT_EQ(connect().held, Ids{1}) << at;
    }
  }
}

TEST_F(SessionTest, AFullDiskDelaysNoResultAndIsCaughtUpWith) {
  join();
  storage.full = true;
  dispatch({{1, quick}});
  dispatch({{2, quick}});
  EXPECT_EQ(peer->results.size(), 2);
  storage.full = false;
  pass(2s);
  restart();
  EXPECT_EQ(connect().held, (Ids{1, 2}));
}

TEST_F(SessionTest, ABatchCostsOneMarkOneAppendAndOneFrame) {
  join();
  const int writes = storage.writes;
  dispatch(many(1, 1000, {0, quick}));
  EXPECT_EQ(peer->results.size(), 1000);
  EXPECT_EQ(peer->updates, 1);
  EXPECT_EQ(storage.writes - writes, 2);
  EXPECT_EQ(storage.syncs, 0);
  dispatch({{2000, slow}});
  end(2000, {.worth_syncing = true});
  EXPECT_EQ(storage.syncs, 1);
}

TEST_F(SessionTest, FramesAndTheLogStayBounded) {
  restart(2000);
  join();
  dispatch(many(1, 2000, {0, slow}));
  Ids runs;
  for (std::uint64_t run = 1; run <= 2000; ++run) {
    runner.ended.push_back({{Peer::kJournal, RunId{run}}, {.output = {std::string(16384, 'x'), 16384}}});
    if (run != 7) runs.push_back(run);
  }
  pump();
  EXPECT_EQ(peer->results.size(), 2000);
  EXPECT_LT(peer->frame_size_max, 5 << 20);
  peer->settle(runs);
  pump();
  EXPECT_LT(storage.contents.logs.back().size(), 20'000);
  restart();
  EXPECT_EQ(connect().held, Ids{7});
}

TEST_F(SessionTest, MessagesAreValidTextOfAtMost4KiB) {
  join();
  std::string euros;
  for (int count = 0; count < 2000; ++count) euros += "€";
  dispatch({{1, quick, euros}, {2, quick, "a\xFFz"}});
  EXPECT_EQ(peer->results[1].message, euros.substr(0, 4095));
  EXPECT_EQ(peer->results[2].message, "a\uFFFDz");
}

TEST_F(SessionTest, ReportsNothingOfAnOldJournalToANewOne) {
  join();
  dispatch({{1, slow}, {2, quick}});
  const std::uint64_t first = peer->hello->incarnation;
  join(88);
  EXPECT_TRUE(peer->closed);
  join(88);
  EXPECT_NE(peer->hello->incarnation, first);
  EXPECT_EQ(peer->hello->mark_incarnation, first);
  EXPECT_TRUE(peer->hello->held.empty());
  dispatch({{1, slow}});
  EXPECT_EQ(runner.started, (Ids{1, 2, 1}));
  end(1);
  EXPECT_TRUE(peer->results.empty());
  restart();
  EXPECT_TRUE(connect().held.empty());
}

TEST_F(SessionTest, RunsBeyondCapacityWaitUpToABound) {
  restart(1);
  join();
  dispatch(many(1, 1026, {0, slow}));
  EXPECT_EQ(runner.started, Ids{1});
  ASSERT_EQ(peer->results.size(), 1);
  EXPECT_EQ(peer->results[1026].message, "the executor is full: the run was not started");
  peer->stop(2);
  end(1);
  EXPECT_EQ(peer->results[2].status, Status::killed);
  EXPECT_EQ(runner.started, (Ids{1, 3}));

  EXPECT_EQ(connect().held, (Ids{1, 2, 3, 1026}));
  end(3);
  EXPECT_EQ(runner.started, (Ids{1, 3}));
}

TEST_F(SessionTest, TheFirstStopNamesTheResult) {
  join();
  dispatch({{1, slow},
            {.run = 2, .action = slow, .timeout_ms = 5000},
            {3, slow},
            {.run = 4, .action = slow, .timeout_ms = std::numeric_limits<std::int64_t>::max()}});
  peer->stop(1, Reason::replaced);
  peer->stop(1);
  peer->stop(99);
  clock.step_wall(1h);
  pass(4999ms);
  EXPECT_EQ(runner.stopped, Ids{1});
  pass(1ms);
  peer->stop(3);
  pump();
  EXPECT_EQ(runner.stopped, (Ids{1, 2, 3}));
  EXPECT_TRUE(peer->results.empty());

  end(1, {.status = Status::killed, .message = "bye"});
  end(2, {.status = Status::killed});
  end(3);
  EXPECT_EQ(peer->results[1].status, Status::killed);
  EXPECT_EQ(peer->results[1].message, "replaced by a newer run: bye");
  EXPECT_EQ(peer->results[2].status, Status::timed_out);
  EXPECT_EQ(peer->results[2].duration_ms, 5000);
  EXPECT_EQ(peer->results[3].status, Status::succeeded);
}

TEST_F(SessionTest, MalformedInputStartsNothing) {
  join();
  dispatch({{1, Bytes(as_bytes("not an action"))}, {2}});
  EXPECT_EQ(peer->results[1].status, Status::failed);
  EXPECT_EQ(peer->results[2].status, Status::failed);
  peer->send(as_bytes("not a frame"));
  pump();
  EXPECT_TRUE(peer->closed);
  connect();
  dispatch({{3, slow}});
  EXPECT_TRUE(peer->closed);
  EXPECT_TRUE(runner.started.empty());
}

TEST_F(SessionTest, SendsHeartbeatsAndHangsUpOnSilence) {
  connect();
  peer->welcome(Peer::kJournal, 0, 1000);
  pass(3999ms);
  EXPECT_EQ(peer->updates, 3);
  EXPECT_FALSE(peer->closed);
  pass(1ms);
  EXPECT_TRUE(peer->closed);
  EXPECT_TRUE(dialer.pending);
}

TEST_F(SessionTest, RedialsAtLeastOnceASecondButNotInATightLoop) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    dialer.answer(std::unexpected(DialError{0, "refused"}));
    pump();
    EXPECT_EQ(static_cast<bool>(dialer.pending), attempt == 0);
    pass(dialer.pending ? 0ms : session->wake_at() - clock.steady());
    ASSERT_TRUE(dialer.pending);
    ASSERT_LE(clock.steady(), attempt * 1s);
  }
}

TEST_F(SessionTest, AWrongTokenIsFatalOnlyAtFirstContact) {
  dialer.answer(std::unexpected(DialError{401, "unknown token"}));
  pump();
  EXPECT_EQ(session->end().value().error().message, "the server refused the token: unknown token");

  restart();
  join();
  wire.cut();
  pass(1s);
  dialer.answer(std::unexpected(DialError{401, "unknown token"}));
  pass(1s);
  EXPECT_FALSE(session->end());
  EXPECT_TRUE(dialer.pending);
}

TEST_F(SessionTest, AFinalRefusalEndsItAfterItsRuns) {
  join();
  dispatch({{1, slow}});
  connect();
  peer->refuse("name in use", /*retry=*/true);
  pump();
  connect();
  peer->refuse("no such group", /*retry=*/false);
  pass(1min);
  EXPECT_FALSE(session->end());
  EXPECT_FALSE(dialer.pending);
  end(1);
  EXPECT_EQ(session->end().value().error().message, "the server refused this executor: no such group");
}

TEST_F(SessionTest, LeavesOnceReleasedAndSettled) {
  join();
  session->stop();
  dispatch({{1, slow}});
  EXPECT_TRUE(peer->leaving);
  EXPECT_EQ(runner.started, Ids{1});
  join(Peer::kJournal, 1);
  EXPECT_TRUE(peer->hello->leaving);
  peer->release();
  pass(1min);
  end(1);
  EXPECT_FALSE(session->end());
  peer->settle({1});
  pump();
  EXPECT_TRUE(session->end().value());
}

TEST_F(SessionTest, LeavesWithoutTheServerOnceResultsAreSaved) {
  for (const bool full : {false, true}) {
    restart();
    join();
    dispatch({{1U + full, slow}});
    wire.cut();
    session->stop();
    storage.full = full;
    end(1U + full);
    EXPECT_EQ(session->end().has_value(), !full);
    pass(11s);
    EXPECT_EQ(session->end().value().has_value(), !full);
  }
}

TEST_F(SessionTest, TheDrainTimeOutEndsRunsAndGivesUpOnStubbornOnes) {
  restart(4, 30s);
  join();
  dispatch({{1, slow}, {2, slow}});
  session->stop();
  pass(29s);
  EXPECT_TRUE(runner.stopped.empty());
  pass(1s);
  end(1, {.status = Status::killed});
  dispatch({{3, slow}});
  EXPECT_EQ(peer->results[1].status, Status::failed);
  EXPECT_EQ(peer->results[1].message, "the executor's drain timed out");
  EXPECT_EQ(runner.started, (Ids{1, 2}));
  pass(15s);
  EXPECT_EQ(peer->results[2].status, Status::lost);
  EXPECT_TRUE(session->end().value());
}

}  // namespace
}  // namespace retick::executor
