#include <gtest/gtest.h>

#include <random>

#include "tests/world/commands.h"

namespace retick {
namespace {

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
