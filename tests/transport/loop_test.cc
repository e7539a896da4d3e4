#include "transport/loop.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <latch>
#include <optional>
#include <thread>

#include "base/clock.h"
#include "tests/transport/raw_socket.h"
#include "transport/timer.h"
#include "transport/watch.h"
#include "transport/workers.h"

namespace retick {
namespace {

class LoopTest : public testing::Test {
 protected:
  // Unlike run_until(), this adds no wake-ups that could hide a lost one.
  void run() {
    Timer watchdog(loop_, [&] {
      ADD_FAILURE() << "the loop slept on";
      loop_.stop();
    });
    watchdog.arm(Millis{30'000});
    loop_.run();
  }
  Task stop() {
    return [this] { loop_.stop(); };
  }

  Loop loop_;
  const Clock& clock_ = system_clock();
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    out = Fd(ends[0]);
    in = Fd(ends[1]);
  }
  void put() const { EXPECT_EQ(write(in.get(), "x", 1), 1); }

  Fd out;
  Fd in;
};

TEST_F(LoopTest, RunsPostsFromManyThreadsEachInOrder) {
  constexpr int kEach = 5000;
  std::array<int, 4> next{};
  int left = kEach * next.size();
  std::vector<std::jthread> threads;
  threads.reserve(next.size());
  for (int& expected : next) {
    threads.emplace_back([&] {
      for (int i = 0; i < kEach; ++i) {
        loop_.post([&, i] {
          EXPECT_EQ(expected++, i);
          if (--left == 0) loop_.stop();
        });
      }
    });
  }
  run();
  EXPECT_EQ(left, 0);
}

TEST_F(LoopTest, HooksRunAfterTheWorkOfATurnInOrderEvenWhenItStops) {
  std::string order;
  const BeforeSleep first(loop_, [&] { order += '1'; });
  const BeforeSleep second(loop_, [&] { order += '2'; });
  loop_.post([&] { order += 'a'; });
  loop_.post([&] {
    order += 'b';
    loop_.stop();
  });
  run();
  EXPECT_EQ(order, "12ab12");
}

TEST_F(LoopTest, WorkQueuedByAHookNeedsNoOtherWakeUp) {
  Timer timer(loop_, stop());
  DueTimer due(loop_, stop());
  const std::array<std::function<void()>, 4> works{[&] { loop_.post(stop()); }, [&] { timer.arm(Millis{0}); },
                                                   [&] { timer.arm(Millis{3}); },
                                                   [&] { due.arm(clock_.wall() + Millis{3}); }};
  for (const auto& work : works) {
    bool first = true;
    const BeforeSleep hook(loop_, [&] {
      if (std::exchange(first, false)) work();
    });
    run();
  }
}

TEST_F(LoopTest, AHookMayDestroyItselfAndOthers) {
  int calls = 0;
  std::optional<BeforeSleep> first;
  std::optional<BeforeSleep> second;
  first.emplace(loop_, [&, text = std::string(100, 'x')] {
    first.reset();
    second.reset();
    calls += text.front() == 'x' ? 1 : 0;
  });
  second.emplace(loop_, [] { ADD_FAILURE(); });
  turn(loop_, 3);
  EXPECT_EQ(calls, 1);
}

TEST(Loop, DestructionFreesWhatUnrunTasksOwn) {
  const auto token = std::make_shared<int>();
  {
    Loop loop;
    loop.post([timer = Timer(loop, [token] {})] { ADD_FAILURE(); });
  }
  EXPECT_EQ(token.use_count(), 1);
}

TEST_F(LoopTest, WritingToAClosedPipeIsAnErrorAndNotASignal) {
  Pipe pipe;
  pipe.out = Fd();
  EXPECT_EQ(write(pipe.in.get(), "x", 1), -1);
  EXPECT_EQ(errno, EPIPE);
}

TEST_F(LoopTest, TimerIsNotEarlyAfterALongTurn) {
  Timer timer(loop_, stop());
  Micros armed{};
  loop_.post([&] {
    std::this_thread::sleep_for(Millis{30});
    armed = clock_.steady();
    timer.arm(Millis{20});
  });
  run();
  EXPECT_GE(clock_.steady() - armed, Millis{20});
  EXPECT_FALSE(timer.armed());
}

TEST_F(LoopTest, TimerThatKeepsRearmingDoesNotStarvePosts) {
  int fired = 0;
  std::optional<Timer> timer;
  timer.emplace(loop_, [&] {
    if (fired++ == 0) loop_.post(stop());
    if (fired < 1000) timer->arm(Millis{0});
  });
  timer->arm(Millis{0});
  run();
  EXPECT_EQ(fired, 1);
}

TEST_F(LoopTest, TimersThatAreDisarmedMovedOnOrDestroyedStaySilent) {
  Timer disarmed(loop_, [] { ADD_FAILURE(); });
  DueTimer due_disarmed(loop_, [] { ADD_FAILURE(); });
  DueTimer postponed(loop_, [] { ADD_FAILURE(); });
  disarmed.arm(Millis{0});
  EXPECT_TRUE(disarmed.armed());
  disarmed.disarm();
  due_disarmed.arm(Micros{5});
  due_disarmed.disarm();
  postponed.arm(Micros{5});
  postponed.arm(Micros::max());
  Timer(loop_, [] { ADD_FAILURE(); }).arm(Millis{0});
  DueTimer(loop_, [] { ADD_FAILURE(); }).arm(Micros{5});
  run_for(loop_, Millis{20});
}

TEST_F(LoopTest, DueTimerIsNeverEarlyAndMayBeArmedForTheSameTimeAgain) {
  DueTimer timer(loop_, stop());
  for (const Micros due : {clock_.wall() + Micros{5'300}, Micros{0}, Micros{0}, Micros{-7}}) {
    timer.arm(due);
    timer.arm(due);
    run();
    EXPECT_GE(clock_.wall(), due);
  }
}

TEST_F(LoopTest, EachWatcherMayBeDestroyedInItsOwnCallback) {
  int calls = 0;
  const auto destroy = [&](auto& watcher) -> Task {
    return [&, step = std::make_unique<int>(1)] {
      watcher.reset();
      calls += *step;
    };
  };
  const Pipe pipe;
  std::optional<Timer> timer;
  std::optional<DueTimer> due;
  std::optional<Signal> signal;
  std::optional<FdWatch> watch;
  timer.emplace(loop_, destroy(timer)).arm(Millis{0});
  due.emplace(loop_, destroy(due)).arm(Micros{1});
  signal.emplace(loop_, SIGUSR1, destroy(signal));
  watch.emplace(loop_, pipe.out.get(), destroy(watch));
  ASSERT_EQ(raise(SIGUSR1), 0);
  pipe.put();
  ASSERT_TRUE(run_until(loop_, [&] { return calls == 4; }));
  turn(loop_, 5);
  EXPECT_EQ(calls, 4);
}

TEST_F(LoopTest, FdWatchPausesAndResumes) {
  const Pipe pipe;
  int calls = 0;
  FdWatch watch(loop_, pipe.out.get(), [&] { ++calls; });
  watch.pause();
  pipe.put();
  turn(loop_, 5);
  EXPECT_EQ(calls, 0);
  watch.resume();
  EXPECT_TRUE(run_until(loop_, [&] { return calls >= 2; }));
}

TEST_F(LoopTest, FdWatchKeepsReportingAHangUpAndAFailure) {
  Pipe hung_up;
  Pipe failed;
  hung_up.in = Fd();
  failed.out = Fd();
  int hang_ups = 0;
  int failures = 0;
  const FdWatch reader(loop_, hung_up.out.get(), [&] { ++hang_ups; });
  const FdWatch writer(loop_, failed.in.get(), [&] { ++failures; }, FdWatch::Until::kWritable);
  EXPECT_TRUE(run_until(loop_, [&] { return hang_ups >= 2 && failures >= 2; }));
}

TEST_F(LoopTest, WorkersRefuseWhenFullAndReturnResultsOnTheLoop) {
  std::latch started(1);
  std::latch release(1);
  std::vector<int> results;
  Workers workers(loop_, 1, 2);
  ASSERT_TRUE(workers.submit([&] {
    started.count_down();
    release.wait();
  }));
  started.wait();
  const auto loop_thread = std::this_thread::get_id();
  EXPECT_TRUE(workers.submit([] { return std::make_unique<std::thread::id>(std::this_thread::get_id()); },
                             [&](std::unique_ptr<std::thread::id> worker) {
                               EXPECT_NE(*worker, loop_thread);
                               EXPECT_EQ(std::this_thread::get_id(), loop_thread);
                               results.push_back(1);
                             }));
  EXPECT_TRUE(workers.submit([] {}, [&] { results.push_back(2); }));
  EXPECT_FALSE(workers.submit([] { ADD_FAILURE(); }));
  release.count_down();
  ASSERT_TRUE(run_until(loop_, [&] { return results.size() == 2; }));
  EXPECT_EQ(results, (std::vector{1, 2}));
}

TEST_F(LoopTest, DestroyedWorkersFinishWhatStartedAndDeliverNothing) {
  std::latch started(1);
  std::atomic<bool> finished = false;
  {
    Workers workers(loop_, 1, 1);
    const auto work = [&] {
      started.count_down();
      std::this_thread::sleep_for(Millis{20});
      finished = true;
    };
    ASSERT_TRUE(workers.submit(work, [] { ADD_FAILURE(); }));
    started.wait();
  }
  EXPECT_TRUE(finished);
  turn(loop_);
}

}  // namespace
}  // namespace retick
