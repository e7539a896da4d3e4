// What-if on the journals of virtual worlds.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <gtest/gtest.h>

#include <random>

#include "base/time_text.h"
#include "server/replay/spec_change.h"
#include "tests/support/must.h"
#include "tests/world/commands.h"

namespace retick {
namespace {

namespace json = boost::json;
using Lines = std::vector<std::string>;

constexpr Instant kNine = instant(1'799'139'600'000);  // 2027-01-05T09:00:00Z

class Past {
 public:
  void happens(const Lines& lines) {
    for (const std::string& line : lines) {
      if (line.starts_with("pass ")) {
        world.pass(must(parse_duration(line.substr(5))));
      } else {
        ASSERT_EQ(steer(world, line), "") << line;
        world.settle();
      }
    }
  }

  Answer<JsonObject> ask(const std::string& job, std::string_view keys, QueryFields fields = {},
                         const ReplayProgress& progress = {}) const {
    fields.emplace_back("job", job);
    return replay_what_if({Journal::in_memory(world.log.batches()), fields, kNine, progress},
                          read_spec_change(json::parse(keys), kNine).value());
  }

  JsonObject what_if(const std::string& job, std::string_view keys, const QueryFields& fields = {}) const {
    Answer<JsonObject> answer = ask(job, keys, fields);
    if (!answer) throw std::runtime_error(answer.error().message);
    return *answer;
  }

  World world{kNine};
};

std::string brief(const json::value& fate) {
  if (fate.is_null()) return "none";
  std::string text;
  for (const auto& [key, value] : fate.as_object()) {
    const std::string word = value.is_string() ? std::string(value.get_string()) : json::serialize(value);
    text += (text.empty() ? "" : " ") + (key == "started" ? word.substr(14, 5) : word);
  }
  return text;
}

// "JOB MM:SS: was -> would be", with a * if that rests on an assumed run.
Lines slots_of(const JsonObject& answer) {
  Lines lines;
  for (const json::value& item : answer.at("items").as_array()) {
    lines.push_back(fmt::format("{} {}: {} -> {}{}", item.at("job").as_string().c_str(),
                                std::string_view(item.at("due").as_string()).substr(14, 5), brief(item.at("was")),
                                brief(item.at("would_be")), item.at("assumed").as_bool() ? "*" : ""));
  }
  return lines;
}

class WhatIf : public testing::Test, protected Past {};

TEST_F(WhatIf, MisfireAllCatchesUpOnAnOutage) {
  happens({"start", "executor A takes=2s", "add job every=1m misfire=skip", "pass 70s", "crash", "pass 2m", "start",
           "pass 60s"});
  const Lines slots = slots_of(what_if("job", R"({"misfire": "all"})"));
  ASSERT_EQ(slots.size(), 2U);
  EXPECT_TRUE(slots[0].starts_with("job 02:00: missed server_down -> succeeded 03:1")) << slots[0];
  EXPECT_TRUE(slots[1].starts_with("job 03:00: missed server_down -> succeeded 03:1")) << slots[1];
  const JsonObject failing = what_if("job", R"({"misfire": "all"})", {{"assume_result", "failed"}});
  EXPECT_EQ(failing.at("would_be"), json::parse(R"({"succeeded": 2, "failed": 2})"));
  EXPECT_EQ(failing.at("assumed_runs"), 2);
  EXPECT_TRUE(json::serialize(failing.at("assumptions")).contains("2s for this job"));
}

TEST_F(WhatIf, ANewScheduleFiresOnTimeAndChildrenFollow) {
  happens({"start", "executor A takes=3s", "add parent cron=\"0 * * * * ?\"", "add child after=parent", "pass 80s"});
  EXPECT_EQ(slots_of(what_if("parent", R"({"cron": "31 * * * * ?"})")),
            (Lines{"parent 00:31: none -> succeeded 00:31 A*", "parent 01:00: succeeded 01:00 A -> none",
                   "child 00:31: none -> succeeded 00:34 A*", "child 01:00: succeeded 01:03 A -> none"}));
}

TEST_F(WhatIf, ARunThatMovesKeepsItsDurationAndResult) {
  happens(
      {"start", "executor A", "add job every=10s", "pass 25s", "finish 1", "pass 3s", "finish 2 failed", "pass 1s"});
  // The second run starts 5 s sooner, and fails after its real 3 s.
  const JsonObject answer = what_if("job", R"({"overlap": "allow"})", {{"until", "2027-01-05 09:00:29"}});
  EXPECT_EQ(slots_of(answer), Lines{"job 00:20: failed 00:25 A -> failed 00:20 A"});
  EXPECT_EQ(answer.at("assumed_runs"), 0);
  EXPECT_EQ(slots_of(what_if("job", R"({"overlap": "skip"})")), Lines{"job 00:20: failed 00:25 A -> missed overlap"});
  EXPECT_EQ(slots_of(what_if("job", R"({"overlap": "replace"})")),
            (Lines{"job 00:10: succeeded 00:10 A -> killed replaced 00:10 A",
                   "job 00:20: failed 00:25 A -> failed 00:20 A"}));
  EXPECT_EQ(
      slots_of(what_if("job", R"({"timeout": "4s"})")),
      (Lines{"job 00:10: succeeded 00:10 A -> timed_out 00:10 A", "job 00:20: failed 00:25 A -> failed 00:20 A"}));
}

TEST_F(WhatIf, ResultsAndKillsFindTheirRunsWhenIdsShift) {
  happens({"start", "add-group other", "executor A takes=100ms", "executor B group=other", "add job every=1h",
           "add slow every=10s group=other overlap=allow", "pass 32s", "kill 2", "finish 1 failed", "finish 3",
           "run slow", "pass 1s", "kill 4", "pass 1s"});
  const JsonObject answer = what_if("job", R"({"every": "1s"})");
  EXPECT_GE(answer.at("total").to_number<int>(), 32);
  EXPECT_EQ(answer.at("other_jobs").at("total"), 0);
  EXPECT_EQ(answer.at("moved_runs"), 0);
}

TEST_F(WhatIf, SharedCapacityDelaysAnotherJob) {
  happens({"start", "executor A takes=4s capacity=1", "add job cron=\"30 * * * * ?\"",
           "add other cron=\"10 * * * * ?\"", "pass 40s"});
  EXPECT_EQ(slots_of(what_if("job", R"({"cron": "8 * * * * ?"})", {{"assume_duration", "7s"}})),
            (Lines{"job 00:08: none -> succeeded 00:08 A*", "job 00:30: succeeded 00:30 A -> none",
                   "other 00:10: succeeded 00:10 A -> succeeded 00:15 A"}));
}

TEST_F(WhatIf, AnotherRouteAvoidsADeadExecutor) {
  happens({"start", "executor A takes=1s", "executor B takes=1s", "add job every=20s route=first", "pass 39s",
           "executor A freezes", "pass 19s"});
  const Lines slots = slots_of(what_if("job", R"({"route": "last"})"));
  ASSERT_EQ(slots.size(), 2U);
  EXPECT_EQ(slots[0], "job 00:20: succeeded 00:20 A -> succeeded 00:20 B");
  EXPECT_TRUE(slots[1].ends_with("-> succeeded 00:40 B*")) << slots[1];
}

TEST_F(WhatIf, TheChangeOutlastsRealEdits) {
  happens({"start", "executor A takes=1s result=failed", "add job every=10s", "pass 15s", "edit job every=20s",
           "pass 25s"});
  const JsonObject answer = what_if("job", R"({"retries": 1})");
  EXPECT_EQ(slots_of(answer), (Lines{"job 00:10: failed 00:10 A -> succeeded 00:10 A 2*",
                                     "job 00:35: failed 00:35 A -> succeeded 00:35 A 2*"}));
  EXPECT_TRUE(json::serialize(answer.at("assumptions")).contains("Such edits: 1."));
  EXPECT_EQ(what_if("job", R"({"retries": 1})", {{"since", "2027-01-05 09:00:20"}}).at("total"), 1);
}

TEST_F(WhatIf, RefusesWhatMakesNoSenseAndGivesUpWhenTold) {
  happens({"start", "add job every=10s", "pass 15s"});
  EXPECT_EQ(ask("nope", "{}").error().kind, QueryError::Kind::not_found);
  EXPECT_EQ(ask("job", R"({"cron": "61 * * * *"})").error().field, "cron");
  EXPECT_EQ(ask("job", R"({"retry_delay": "1s"})").error().field, "retry_delay");
  EXPECT_EQ(ask("job", R"({"calendar": "x"})").error().field, "calendar");
  EXPECT_EQ(read_spec_change(json::parse(R"({"shell": "x"})"), kNine).error().field, "shell");
  EXPECT_EQ(ask("job", "{}", {}, [](Seq, Seq) -> Result<> { return fail("enough"); }).error().message, "enough");
}

// A command for each way in which a job, an executor or the server can surprise a rerun.
std::string random_command(World& world, std::mt19937_64& random) {
  const auto any = [&](std::initializer_list<std::string> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const std::string job = any({"a", "b", "c"});
  const std::string executor = "executor " + any({"A", "B", "C"}) + " ";
  if (!world.is_up()) return any({"start", "start fast_pool=3 slow_pool=1", "clock -8s"});
  if (world.disk_stalled && random() % 2 == 0) return "disk resumes";
  const std::uint64_t last_run = std::to_underlying(world.state().last_run);
  switch (random() % 5) {
    case 0:
      return "edit " + job + " " +
             any({"every=700ms", "delay=2s", "jitter=2s", "misfire=all", "misfire=skip", "overlap=skip",
                  "overlap=replace", "overlap=allow", "timeout=2s", "retries=2", "retries=1 retry_delay=3s",
                  "route=random", "route=lru", "route=broadcast", "route=busyover", "after=a"});
    case 1:
      return any({"run " + job, "pause " + job, "resume " + job, "resume " + job, "remove c", "add c every=3s",
                  "backfill " + job + " from=\"1m ago\" to=\"57s ago\"",
                  "kill " + std::to_string(last_run - std::min(last_run, random() % 4))});
    case 2:
      return executor + any({"drops", "dies", "reboots", "freezes", "leaves", "returns", "returns", "returns"});
    case 3:
      return executor + any({"returns", "takes=0", "takes=6s", "answers=700ms", "result=failed", "capacity=1"});
    default:
      return any(
          {"crash", "crash synced", "stop", "disk stalls", "freeze 8s", "freeze 3s", "clock +40s", "clock -25s"});
  }
}

void live_randomly(Past& past, std::uint64_t seed) {
  World& world = past.world;
  world.seed = seed;
  past.happens({"start", "executor A takes=0", "executor B takes=900ms", "executor C takes=200ms", "add a every=1s",
                "add b every=1500ms", "add c after=b", "pass 3s"});
  std::mt19937_64 random(seed);
  for (int step = 0; step < 100; ++step) {
    if (random() % 3 == 0) {
      world.pass(Millis{random() % (random() % 10 == 0 ? 20'000 : 2'000)});
    } else {
      steer(world, random_command(world, random));
    }
    for (std::uint64_t turns = random() % 4; turns > 0; --turns) world.turn();
  }
}

// RETICK_SEEDS=500 runs more of them.
TEST(WhatIfInRandomWorlds, NoChangeMakesNoDifferenceAndAnyChangeHasAnAnswer) {
  constexpr std::array kChanges{R"({"every": "450ms"})",  R"({"overlap": "replace"})", R"({"route": "broadcast"})",
                                R"({"misfire": "all"})",  R"({"delay": "1s"})",        R"({"retries": 2})",
                                R"({"timeout": "300ms"})"};
  const char* wanted = std::getenv("RETICK_SEEDS");
  const std::uint64_t seeds = std::stoull(wanted != nullptr ? wanted : "20");
  std::uint64_t changed = 0;
  for (std::uint64_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Past past;
    live_randomly(past, seed);
    for (const auto& [job, since] : {std::pair("a", ""), std::pair("b", "2027-01-05 09:00:20")}) {
      const JsonObject same = past.what_if(job, "{}", {{"since", since}});
      EXPECT_EQ(slots_of(same), Lines());
      EXPECT_EQ(same.at("was"), same.at("would_be"));
      EXPECT_EQ(same.at("assumed_runs"), 0);
      EXPECT_EQ(same.at("moved_runs"), 0);
    }
    changed += past.what_if("b", kChanges[seed % kChanges.size()]).at("total") != 0 ? 1 : 0;
  }
  EXPECT_GE(changed, seeds / 2);
}

}  // namespace
}  // namespace retick
