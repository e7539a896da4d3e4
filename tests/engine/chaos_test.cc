// Random faults and commands from a seed, with the promises checked from outside the engine.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "history/describe.h"
#include "tests/world/commands.h"
#include "tests/world/replays.h"

namespace retick {
namespace {

// Sees only the durable events and what executors start.
class Promises {
 public:
  explicit Promises(World& world) {
    world.on_durable = [this](const Batch& batch) {
      batch.events.for_each([&](const Event& event) {
        if (prints_) fmt::print("{}\n", event_line(event));
        event.visit([&](const auto& body) { see(body); });
      });
    };
    world.on_start = [this](const std::string&, const wire::Dispatch& run) { see_start(run); };
  }

  const std::set<RunId>& open_runs() const { return open_; }
  std::size_t starts() const { return started_.size(); }

 private:
  void see_start(const wire::Dispatch& run) {
    EXPECT_TRUE(dispatched_.contains(run.run())) << "run " << std::to_underlying(run.run()) << " left before its sync";
    EXPECT_TRUE(started_.insert(run.run()).second) << "run " << std::to_underlying(run.run()) << " started twice";
    EXPECT_FALSE(never_sent_.contains(run.run()))
        << "run " << std::to_underlying(run.run()) << " was said to be missed";
  }

  void see(const event::Tick& tick) { now_ms_ = tick.wall_us() / 1000; }
  void see(const event::Dispatched& dispatched) { dispatched_.insert(dispatched.run()); }
  void see(const event::Opened& opened) { open_.insert(opened.run()); }
  void see(const event::Planned& planned) { next_[planned.job()] = planned.next_ms(); }
  void see(const event::Skipped& skipped) {
    if (skipped.cause() == Cause::slot) follow(skipped.job(), skipped.first_ms(), skipped.next_ms());
  }
  void see(const event::Deferred& deferred) {
    if (deferred.cause() == Cause::catch_up) follow(deferred.job(), deferred.first_ms(), deferred.next_ms());
  }
  void see(const event::Triggered& triggered) {
    open_.insert(triggered.trigger());
    if (triggered.cause() == Cause::slot) follow(triggered.job(), triggered.due_ms(), triggered.next_ms());
    if (triggered.cause() > Cause::catch_up) return;
    EXPECT_TRUE(slots_.emplace(triggered.job(), triggered.due_ms()).second) << "a slot was triggered twice";
  }
  void see(const event::Closed& closed) {
    EXPECT_EQ(open_.erase(closed.run()), 1U);
    if (closed.status() == Status::missed) never_sent_.insert(closed.run());
    EXPECT_FALSE(closed.status() == Status::missed && started_.contains(closed.run())) << "a missed run had started";
    EXPECT_FALSE(closed.status() == Status::succeeded && !started_.contains(closed.run()));
  }
  void see(const auto&) {}

  // Each decision on slots begins at the one that the last decision named.
  void follow(JobId job, std::int64_t first_ms, std::int64_t next_ms) {
    EXPECT_EQ(std::exchange(next_[job], next_ms), first_ms) << "a slot is unaccounted for";
    EXPECT_LE(first_ms, now_ms_) << "a slot was decided early";
  }

  const bool prints_ = std::getenv("RETICK_SEED") != nullptr;
  std::int64_t now_ms_ = 0;
  std::map<JobId, std::int64_t> next_;
  std::set<std::pair<JobId, std::int64_t>> slots_;
  std::set<RunId> dispatched_;
  std::set<RunId> started_;
  std::set<RunId> never_sent_;
  std::set<RunId> open_;
};

class Chaos {
 public:
  Chaos(World& world, std::uint64_t seed) : world_(world), random_(seed) {}

  void act() {
    const std::uint64_t roll = below(100);
    if (roll < 25) {
      world_.pass(Millis{below(below(10) == 0 ? 40'000 : 1'500)});
    } else {
      steer(world_, roll < 60 ? operator_command() : roll < 85 ? executor_event() : server_event());
    }
    // Leaves frames and commits half way, for the next fault to find.
    for (std::uint64_t turns = below(4); turns > 0; --turns) world_.turn();
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  std::string any(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }
  std::string job() { return any({"a", "b", "c", "d", "e"}); }
  std::string executor() { return any({"A", "B", "C", "D"}); }

  std::string setting() {
    return any({"every=700ms",
                "every=3s",
                "delay=2s",
                "cron=\"*/2 * * * * ?\"",
                "jitter=2s",
                "misfire=skip",
                "misfire=once",
                "misfire=all misfire_limit=4",
                "overlap=queue",
                "overlap=skip",
                "overlap=replace",
                "overlap=allow",
                "overlap_scope=executor",
                "overlap_scope=group",
                "queue_depth=2",
                "timeout=2s",
                "retries=2",
                "retries=1 retry_delay=3s",
                "retries=1 retry_lost=true",
                "route=round",
                "route=first",
                "route=hash",
                "route=random",
                "route=lfu",
                "route=lru",
                "route=busyover",
                "route=least-loaded",
                "route=broadcast",
                "route=broadcast shards=3",
                "after=a",
                "after=a,b after_mode=all",
                "after=none",
                "group=other",
                "group=default",
                "paused=true",
                "paused=false"});
  }

  std::string operator_command() {
    const std::string verb = any({"add", "add", "edit", "edit", "edit", "edit", "run", "pin", "pause", "resume",
                                  "resume", "remove", "kill", "backfill", "group", "drain", "undrain"});
    const std::string name = job();
    if (verb == "add") return "add " + name + " " + any({"every=1s", "every=400ms", "delay=1s", "every=7s"});
    if (verb == "edit") return "edit " + name + " " + setting();
    if (verb == "pin") return "run " + name + " executor=" + executor();
    if (verb == "backfill") return "backfill " + name + " from=\"1m ago\" to=\"57s ago\"";
    if (verb == "group") return any({"pause-group default", "resume-group default", "resume-group default"});
    if (verb.ends_with("drain")) return verb + " " + executor();
    if (verb != "kill") return verb + " " + name;
    const std::uint64_t last = world_.is_up() ? std::to_underlying(world_.state().last_run) : 0;
    return "kill " + std::to_string(last - below(std::min<std::uint64_t>(last + 1, 8)));
  }

  std::string executor_event() {
    const std::string name = executor();
    return "executor " + name + " " +
           any({"returns",      "returns",       "returns",       "returns",          "drops",       "dies",
                "reboots",      "freezes",       "leaves",        "takes=0",          "takes=900ms", "takes=6s",
                "answers=0",    "answers=700ms", "result=failed", "result=succeeded", "capacity=1",  "capacity=50",
                "stops=ignore", "stops=obey"});
  }

  std::string server_event() {
    if (!world_.is_up()) return any({"start", "start fast_pool=3 slow_pool=1", "start fast_pool=100", "clock -8s"});
    if (world_.disk_stalled) return any({"disk resumes", "disk resumes", "crash", "crash synced"});
    return any(
        {"crash", "crash synced", "stop", "disk stalls", "freeze 8s", "clock +40s", "clock -25s", "clock -300ms"});
  }

  World& world_;
  std::mt19937_64 random_;
};

void calm_down(World& world) {
  steer(world, "disk resumes");
  if (!world.is_up()) steer(world, "start");
  world.settle();
  for (const std::string name : {"A", "B", "C", "D"}) steer(world, "executor " + name + " returns takes=0 answers=0");
  for (const std::string name : {"a", "b", "c", "d", "e"}) steer(world, "pause " + name);
  world.pass(std::chrono::minutes{3});
}

void run_seed(std::uint64_t seed) {
  World world(instant(1'799'139'600'000));
  world.seed = seed;
  const Promises promises(world);
  for (const char* line : {"start", "add-group other", "executor A takes=0", "executor B takes=900ms",
                           "executor C takes=0", "executor D group=other takes=0", "add a every=1s"}) {
    ASSERT_EQ(steer(world, line), "");
  }
  world.pass(Millis{1'500});
  Chaos chaos(world, seed);
  for (int step = 0; step < 250; ++step) chaos.act();
  calm_down(world);
  EXPECT_GT(promises.starts(), 0U);
  EXPECT_EQ(promises.open_runs().size(), 0U) << "a run never ends";
  EXPECT_TRUE(replays(world));
}

// RETICK_SEEDS=10000 runs more of them, and RETICK_SEED=7 runs one and prints its events.
TEST(Chaos, KeepsThePromises) {
  const char* wanted = std::getenv("RETICK_SEEDS");
  const char* only = std::getenv("RETICK_SEED");
  const std::uint64_t last = std::stoull(only != nullptr ? only : wanted != nullptr ? wanted : "25");
  for (std::uint64_t seed = only != nullptr ? last : 1; seed <= last && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    EXPECT_NO_THROW(run_seed(seed));
  }
}

// C22.
TEST(Pause, NothingStartsOnceItIsAcknowledged) {
  World world(instant(1'799'139'600'000));
  for (const char* line :
       {"start", "executor A takes=40ms result=failed", "add job every=1s retries=3 retry_delay=300ms"}) {
    ASSERT_EQ(steer(world, line), "");
  }
  int starts = 0;
  int cancelled_retries = 0;
  world.on_start = [&](const std::string&, const wire::Dispatch&) { ++starts; };
  world.on_durable = [&](const Batch& batch) {
    for (const event::Closed& closed : batch.events.all<event::Closed>()) {
      cancelled_retries += closed.reason() == Reason::paused && closed.outcome() == Status::failed ? 1 : 0;
    }
  };
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    world.pass(Millis{1'000 + random() % 1'000});
    ASSERT_EQ(steer(world, "pause job"), "");
    world.settle();
    ASSERT_GT(std::exchange(starts, 0), 0);
    if (round % 20 == 0) {
      steer(world, "crash");
      steer(world, "start");
    }
    world.pass(Millis{2'500});
    ASSERT_EQ(starts, 0) << "round " << round;
    ASSERT_EQ(steer(world, "resume job"), "");
  }
  EXPECT_GT(cancelled_retries, 150);
}

}  // namespace
}  // namespace retick
