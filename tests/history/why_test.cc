#include <random>
#include <set>

#include "tests/history/why_scene.h"
#include "tests/world/commands.h"

namespace retick {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Why, ASlotThatRanSaysWhereAndHowItEnded) {
  add("report", 10s);
  journal_.run_for(10s);
  journal_.advance(10s);
  EXPECT_EQ(told("report", "00:00:20"),
            "dispatched ran: report, due at 00:00:20Z, was dispatched to a, on time, and has not been acknowledged yet "
            "(run 2).");
  journal_.advance(1500ms);
  finish_all(Status::failed, "disk\nfull");

  EXPECT_EQ(told("report", "00:00:10"),
            "succeeded ran: report, due at 00:00:10Z, ran on a, on time, and succeeded after 1ms (run 1).");
  EXPECT_EQ(told("report", "00:00:20"),
            "failed ran: report, due at 00:00:20Z, ran on a, 1s500ms late, and failed after 1ms with exit code 1: "
            "\"disk\\nfull\" (run 2). It took 1s500ms to be written to the journal and sent.");
  const boost::json::value answer = why("report", "00:00:10");
  EXPECT_EQ(pick(answer, {"job", "due", "zone"}), "report 2027-01-01T00:00:10Z UTC");
  EXPECT_THAT(column(answer.at("runs"), {"id"}), ElementsAre("1"));
  EXPECT_THAT(column(answer.at("events"), {"kind"}),
              ElementsAre("triggered", "dispatched", "sent", "acknowledged", "reported", "closed"));
}

TEST_F(Why, ATimeToTheSecondMatchesASlotWithinIt) {
  add("offset", 700ms);
  add("quick", 250ms);
  journal_.run_for(3s);
  EXPECT_EQ(pick(why("offset", "00:00:01"), {"reason", "due"}), "ran 2027-01-01T00:00:01.400Z");
  EXPECT_EQ(pick(why("quick", "00:00:01"), {"reason", "due"}), "ran 2027-01-01T00:00:01Z");
  EXPECT_EQ(pick(why("quick", "00:00:01.500"), {"reason", "due"}), "ran 2027-01-01T00:00:01.500Z");
  EXPECT_EQ(pick(why("quick", "00:00:01.501"), {"reason"}), "not_due");
}

TEST_F(Why, ATimeWithNoSlotNamesTheNearestOrTheCreation) {
  journal_.advance(15s);
  add("report", 10s);
  journal_.run_for(20s);
  EXPECT_EQ(told("report", "00:00:10"),
            "not_due not_created: report did not exist at 00:00:10Z: it was created by admin at 00:00:15Z.");
  EXPECT_EQ(told("report", "00:00:25"),
            "not_due not_due: report was not due at 00:00:25Z: its schedule was every 10s. The nearest slots are "
            "00:00:20Z and 00:00:30Z.");
  EXPECT_THAT(told("report", "00:00:17"), testing::EndsWith("The nearest slot is 00:00:20Z."));
  EXPECT_EQ(told("report", "00:05:00"), "pending future: report is due at 00:05:00Z, which is still to come.");
  EXPECT_EQ(pick(why("report", "5s ago"), {"reason", "due"}), "ran 2027-01-01T00:00:30Z");
}

TEST_F(Why, DowntimeIsDatedAndACatchUpSaysWhyItWasLate) {
  add("report", 10s);
  journal_.run_for(12s);
  restart(45s);
  journal_.run_for(2s);
  EXPECT_EQ(told("report", "00:00:30"),
            "skipped server_down: report did not run at 00:00:30Z because the server was down from 00:00:12Z to "
            "00:00:57Z (45s, after a crash).");
  EXPECT_EQ(advice("report", "00:00:30"),
            "Its misfire policy, once, catches up only the latest missed slot; set it to all to have each. To run it "
            "now: retick job backfill report --from 00:00:30Z --to 00:00:30Z");
  EXPECT_THAT(column(why("report", "00:00:30").at("events"), {"kind"}), ElementsAre("gap", "skipped"));
  EXPECT_THAT(told("report", "00:00:50"), testing::AllOf(testing::StartsWith("succeeded ran: "),
                                                         HasSubstr("a catch-up, late because the server was down")));
  // It lies in the skipped range, but is no slot.
  EXPECT_EQ(pick(why("report", "00:00:35"), {"reason"}), "not_due");

  journal_.run_for(2s);
  stop();
  restart(60s);
  journal_.run_for(2s);
  EXPECT_THAT(told("report", "00:01:20"), HasSubstr("from 00:01:01Z to 00:02:01Z (1m, after a clean stop)"));
}

TEST_F(Why, AJournalThatJustEndsMeansThatTheServerIsStillDown) {
  add("report", 10s);
  journal_.run_for(19s);
  EXPECT_EQ(told("report", "00:00:20", 1s),
            "pending pending: report is due at 00:00:20Z and is about to be triggered.");
  EXPECT_THAT(told("report", "00:00:20", 1h), HasSubstr("pending server_down: report has not run its slot at 00:00:20Z "
                                                        "because the server has been down since 00:00:19Z, when"));
  EXPECT_EQ(pick(why("report", "00:00:25", 1h), {"reason"}), "not_due");
  EXPECT_EQ(pick(why("report", "02:00:00", 1h), {"reason"}), "future");
  stop();
  EXPECT_THAT(told("report", "00:00:20", 1s), HasSubstr("down since 00:00:19Z, after a clean stop"));

  restart(0s);
  journal_.advance(2s);
  EXPECT_THAT(told("report", "00:00:20", 1h), HasSubstr("(run 2). The server has been down since 00:00:21Z"));
}

TEST_F(Why, StallsAndClockStepsAreToldApart) {
  add("report", 10s, [](JobSpecT& spec) { spec.misfire = Misfire::skip; });
  journal_.run_for(2s);
  journal_.jump(25s, 25s);
  EXPECT_THAT(told("report", "00:00:10"), HasSubstr("skipped server_stalled: report did not run at 00:00:10Z because "
                                                    "the server was stalled from 00:00:02Z to 00:00:27Z (25s)"));
  journal_.jump(1h, 0s);
  EXPECT_THAT(told("report", "00:00:40"), HasSubstr("skipped clock_step: report did not run at 00:00:40Z because the "
                                                    "clock stepped from 00:00:27Z to 01:00:27Z (1h)"));

  // The clock is put right, which reopens the skipped slots.
  journal_.jump(-1h, 0s);
  EXPECT_THAT(told("report", "00:00:40"), HasSubstr("pending future: report is due at 00:00:40Z, which is still to "
                                                    "come. It was skipped once, but the clock has since stepped back"));
  journal_.run_for(15s);
  EXPECT_EQ(pick(why("report", "00:00:40"), {"outcome", "reason"}), "succeeded ran");
  EXPECT_EQ(pick(why("report", "00:00:10"), {"reason"}), "server_stalled");
}

TEST_F(Why, ASlotBelongsToTheOutageThatItFellIntoThoughItIsDecidedLater) {
  const JobId job = add("report", 10s);
  add("other", 10s);
  journal_.run_for(2s);
  restart(25s);
  pause(job, true);
  journal_.jump(30s, 0s);
  const std::string down = "because the server was down from 00:00:02Z to 00:00:27Z (25s, after a crash).";
  EXPECT_THAT(told("other", "00:00:10"), HasSubstr("skipped server_down: other did not run at 00:00:10Z " + down));
  EXPECT_EQ(pick(why("other", "00:00:30"), {"reason"}), "clock_step");
  EXPECT_THAT(told("report", "00:00:10"), HasSubstr("paused by admin at 00:00:27Z. It was late " + down));
}

TEST_F(Why, AWithheldDispatchNamesTheJournalsStall) {
  const JobId job = add("report", 10s, [](JobSpecT& spec) { spec.misfire = Misfire::skip; });
  journal_.advance(10s);
  const Instant later = journal_.now() + 20s;
  journal_.step(Event::of(event::Tick(to_ms(later) * 1000, 30'000'000, Reason::journal_stalled)));
  journal_.step(Event::of(event::Traced(RunId{1}, job, Reason::withheld)));
  journal_.jump(20s, 20s);
  const std::string stall = "because the journal could not be written from 00:00:10Z to 00:00:30Z (20s)";
  EXPECT_THAT(told("report", "00:00:10"),
              testing::AllOf(testing::StartsWith("missed journal_stalled"), HasSubstr(stall)));
  EXPECT_THAT(told("report", "00:00:20"),
              testing::AllOf(testing::StartsWith("skipped journal_stalled"), HasSubstr(stall)));
}

TEST_F(Why, WithNoExecutorItWaitsAndIsThenMissed) {
  add("report", 100s);
  journal_.advance(90s);
  disconnect(executor_);
  journal_.advance(20s);
  EXPECT_EQ(told("report", "00:01:40"),
            "queued no_executor: report, due at 00:01:40Z, was triggered as run 1, which is still waiting because no "
            "executor of group default was available (a disconnected at 00:01:30Z).");
  EXPECT_EQ(advice("report", "00:01:40"), "To add an executor: retick executor --group default");
  journal_.advance(60s);
  journal_.add_executor("a");
  EXPECT_THAT(told("report", "00:01:40"),
              HasSubstr("missed no_executor: report, due at 00:01:40Z, was triggered as run 1, "
                        "which never started because no executor of group default was "
                        "available (a disconnected at 00:01:30Z)"));
  EXPECT_THAT(column(why("report", "00:01:40").at("events"), {"kind"}), Contains("disconnect"));
}

TEST_F(Why, ABlockedSlotNamesTheRunInItsWay) {
  add("skips", 10s, [](JobSpecT& spec) { spec.overlap = Overlap::skip; });
  add("queues", 10s, [](JobSpecT& spec) { spec.queue_depth = 1; });
  journal_.advance(30s);
  EXPECT_EQ(told("skips", "00:00:20"),
            "skipped overlap: skips did not run at 00:00:20Z because run 1 of the job had not ended.");
  EXPECT_THAT(advice("skips", "00:00:20"), HasSubstr("Set overlap to queue"));
  EXPECT_THAT(told("queues", "00:00:20"), HasSubstr("queued overlap: queues, due at 00:00:20Z, was triggered as run 3, "
                                                    "which is still waiting because run 2 of the job had not ended"));
  EXPECT_THAT(told("queues", "00:00:30"), HasSubstr("skipped queue_full: queues did not run at 00:00:30Z because the "
                                                    "job's queue was full behind run 2."));
  EXPECT_THAT(advice("queues", "00:00:30"), HasSubstr("Raise queue_depth (now 1)"));
  journal_.run_for(1s);
  EXPECT_THAT(told("queues", "00:00:20"),
              HasSubstr("ran on a, 10s late, and succeeded after 1ms (run 3). It had to wait "
                        "because run 2 of the job had not ended."));
}

TEST_F(Why, PausesNameWhoAndWhen) {
  const JobId job = add("report", 10s);
  journal_.run_for(5s);
  pause(job, true, "alice");
  journal_.run_for(10s);
  pause(job, false, "bob");
  journal_.command([](auto& b) { return command::CreatePauseGroup(b, JournalBuilder::kGroup, true); }, {}, "carol");
  journal_.run_for(10s);
  EXPECT_EQ(told("report", "00:00:10"),
            "skipped paused: report did not run at 00:00:10Z because it was paused by alice at 00:00:05Z, until it was "
            "resumed by bob at 00:00:15Z.");
  EXPECT_THAT(advice("report", "00:00:10"), HasSubstr("Resuming never catches up. To run it now: retick job backfill"));
  EXPECT_THAT(told("report", "00:00:20"), HasSubstr("skipped group_paused: report did not run at 00:00:20Z because its "
                                                    "group default was paused by carol at 00:00:15Z"));
  EXPECT_EQ(pick(why("report", "00:00:12"), {"reason"}), "not_due");

  journal_.command([](auto& b) { return command::CreatePauseGroup(b, JournalBuilder::kGroup, false); });
  const std::int64_t start = to_ms(JournalBuilder::kStart);
  journal_.command([&](auto& b) { return command::CreateBackfill(b, job, start + 1, start + 25'000); });
  EXPECT_THAT(told("report", "00:00:20"), HasSubstr("A backfill from 00:00:25Z is still to run it."));
  journal_.run_for(1s);
  EXPECT_THAT(told("report", "00:00:10"),
              testing::AllOf(testing::StartsWith("succeeded ran: "), HasSubstr("paused by alice"),
                             HasSubstr("In a backfill it ran on a, 15s late")));
}

TEST_F(Why, AnEditIsPointedToEvenAfterTheJobIsRemoved) {
  const JobId job = add_cron("backup", "0 2 * * *");
  journal_.run_for(4s);
  add_cron("backup", "0 3 * * *");
  restart(4h);
  journal_.run_for(2s);
  remove(job, "bob");
  restart(24h);
  EXPECT_EQ(told("backup", "02:00"),
            "not_due edited: backup was no longer due at 02:00:00Z: it was edited by admin at 00:00:04Z, and its "
            "schedule went from cron \"0 2 * * *\" in UTC to cron \"0 3 * * *\" in UTC. It was then removed by bob at "
            "04:00:06Z. The nearest slot is 03:00:00Z.");
  EXPECT_EQ(text(why("backup", "02:00").at("events").at(0).at("changes")),
            R"({"cron":{"old":"0 2 * * *","new":"0 3 * * *"}})");
  EXPECT_EQ(told("backup", "2027-01-02 03:00"),
            "not_due removed: backup did not run at 2027-01-02T03:00:00Z because it was removed by bob at 04:00:06Z.");
}

TEST_F(Why, AReusedNameMeansTheJobThatHadItThen) {
  const JobId first = add("report", 10s);
  journal_.run_for(15s);
  remove(first);
  journal_.run_for(10s);
  add("report", 7s);
  journal_.run_for(10s);
  EXPECT_EQ(pick(why("report", "00:00:10"), {"reason"}), "ran");
  EXPECT_EQ(pick(why("report", "00:00:20"), {"reason"}), "removed");
  EXPECT_EQ(pick(why("report", "00:00:28"), {"reason"}), "ran");
  EXPECT_EQ(pick(why("report", "00:00:30"), {"reason"}), "not_due");
}

TEST_F(Why, CalendarsAndLimitsTakeSlotsAway) {
  const std::vector<std::int32_t> holidays{must(parse_date("2027-01-03"))};
  journal_.command([&](auto& b) { return command::CreateSetCalendarDirect(b, "holidays", &holidays); }, {}, "carol");
  add("payroll", 24h, [](JobSpecT& spec) {
    spec.calendar = "holidays";
    spec.start_ms = to_ms(JournalBuilder::kStart + 30h);
    spec.end_ms = to_ms(JournalBuilder::kStart + 100h);
  });
  EXPECT_EQ(told("payroll", "2027-01-03"),
            "not_due calendar: payroll is not due at 2027-01-03T00:00:00Z: its calendar holidays, saved by carol at "
            "00:00:00Z, excludes that day. The nearest slot is 2027-01-04T00:00:00Z.");
  EXPECT_THAT(told("payroll", "2027-01-02"), HasSubstr("before_start: payroll is not due at 2027-01-02T00:00:00Z: its "
                                                       "schedule starts at 2027-01-02T06:00:00Z."));
  EXPECT_EQ(pick(why("payroll", "2027-01-04"), {"reason"}), "future");
  EXPECT_EQ(pick(why("payroll", "2027-01-06"), {"reason"}), "after_end");
}

TEST_F(Why, TimesAreReadInTheJobsZoneAndSlotsComeFromTheJournalsTable) {
  // Not what the host says of Tokyo, which is nine hours ahead.
  const std::vector<command::Offset> offsets{{0, 8 * 3600}};
  journal_.command([&](auto& b) { return command::CreateSetZoneDirect(b, "Asia/Tokyo", &offsets); }, {}, "");
  add_cron("report", "0 12 * * *", "Asia/Tokyo");
  EXPECT_EQ(pick(why("report", "13:00"), {"reason", "zone", "due"}), "future Asia/Tokyo 2027-01-01T04:00:00Z");
  EXPECT_THAT(told("report", "13:00"), HasSubstr("12:00:00+08:00"));
  EXPECT_EQ(pick(why("report", "12:00"), {"reason"}), "not_due");

  const auto in_utc = WhyQuery::parse({{"job", "report"}, {"at", "2027-01-01 04:00"}, {"zone", "UTC"}}, journal_.now());
  EXPECT_EQ(pick(ask([&](const History& history) { return history.why(*in_utc); }), {"reason", "zone"}), "future UTC");
}

TEST_F(Why, ADelayJobHasTheSlotsThatItsRunsGaveIt) {
  add("poll", 10s, [](JobSpecT& spec) { spec.schedule = ScheduleKind::delay; });
  journal_.advance(13s);
  journal_.run_for(12s);
  EXPECT_EQ(pick(why("poll", "00:00:23"), {"reason"}), "ran");
  EXPECT_THAT(told("poll", "00:00:20"), HasSubstr("not_due: poll was not due at 00:00:20Z: its schedule was 10s after "
                                                  "each run. The nearest slots are 00:00:10Z and 00:00:23Z."));
  EXPECT_EQ(pick(why("poll", "00:00:33"), {"reason"}), "future");
}

TEST_F(Why, AManualRunNamesWhoAskedAndARetryItsAttempt) {
  JobSpecT spec = unscheduled("deploy");
  spec.retries = 1;
  const JobId job = journal_.add_job(spec);
  journal_.advance(2300ms);
  run_now(job);
  finish_all(Status::failed);
  finish_all(Status::succeeded);
  EXPECT_EQ(told("deploy", "00:00:02"),
            "succeeded ran: deploy, started by alice at 00:00:02.300Z, ran on time, and attempt 2 on a succeeded after "
            "1ms (run 2).");
  EXPECT_THAT(told("deploy", "00:00:01"), HasSubstr("it has no schedule, and runs only when asked to"));
}

TEST_F(Why, AChildNamesTheParentAndShardThatFailed) {
  journal_.add_executor("b");
  const JobId parent = add("extract", 10s, [](JobSpecT& spec) { spec.route = Route::broadcast; });
  add_child("report", {add_child("load", {parent})});
  journal_.run_for(10s);
  journal_.advance(12s);
  EXPECT_THAT(told("load", "00:00:20"),
              HasSubstr("pending parent_pending: load has not run yet, as it runs after extract."));
  for (const DispatchOrder& order : journal_.take_dispatches()) {
    journal_.acknowledge(order);
    journal_.report(order, order.shard == 1 ? Status::failed : Status::succeeded);
  }
  journal_.advance(4s);

  EXPECT_THAT(told("report", "00:00:10"), HasSubstr("succeeded ran: report, set off by load at 00:00:10Z, ran on"));
  const std::string failed =
      "load did not run because its parent extract ended as failed at 00:00:22Z. extract, due at 00:00:20Z, ran in 2 "
      "shards, 2s late, and shard 1 on b failed after 1ms with exit code 1 (run 6).";
  for (const char* at : {"00:00:20", "00:00:22", "00:00:24"})
    EXPECT_EQ(told("load", at), "skipped parent_failed: " + failed);
  EXPECT_EQ(told("report", "00:00:20"), "skipped parent_not_run: report did not run, as it runs after load. " + failed);
  EXPECT_THAT(told("load", "00:00:15"), HasSubstr("not_due: load was not due at 00:00:15Z: it runs after extract"));
}

TEST_F(Why, AChildOfAllItsParentsNamesThoseItAwaits) {
  add_child("merge", {add("left", 10s), add("right", 15s)}, AfterMode::all);
  journal_.run_for(16s);
  EXPECT_EQ(told("merge", "00:00:10"),
            "not_due other_parents: merge did not run when left succeeded at 00:00:10Z: it runs after all its parents, "
            "and still awaited right.");
  EXPECT_EQ(pick(why("merge", "00:00:15"), {"reason"}), "ran");
}

// The model knows only what it did to the server and what the executor was sent.
TEST_F(Why, EverySlotOfATroubledDayHasItsTrueReason) {
  const std::array<Misfire, 3> policies{Misfire::skip, Misfire::once, Misfire::all};
  std::vector<JobId> jobs;
  jobs.reserve(policies.size());
  for (const Misfire policy : policies) {
    jobs.push_back(add(EnumNameMisfire(policy), 3s, [&](JobSpecT& spec) {
      spec.misfire = policy;
      spec.misfire_limit = 2;
    }));
  }
  std::map<std::pair<JobId, Instant>, std::string> truth;
  std::set<JobId> paused;
  const auto pass = [&](Millis time, const std::string& trouble, auto let_pass) {
    const Instant from = journal_.now();
    let_pass(time);
    for (Instant slot = JournalBuilder::kStart + 3s; slot <= journal_.now(); slot += 3s) {
      for (const JobId job : jobs) {
        if (slot > from) truth[{job, slot}] = paused.contains(job) ? "paused" : trouble;
      }
    }
    journal_.jump(0s, 0s);
    journal_.advance(0s);
    for (auto orders = journal_.take_dispatches(); !orders.empty(); orders = journal_.take_dispatches()) {
      for (const DispatchOrder& order : orders) {
        truth.at({order.job, order.due}) = "ran";
        journal_.report(order);
      }
      journal_.commit();
    }
  };

  std::mt19937 random(7);
  for (int step = 0; step < 60; ++step) {
    const Millis time{6'000 + random() % 12'000};
    const JobId job = jobs[random() % jobs.size()];
    switch (random() % 6) {
      case 0:
        pass(time, "server_down", [&](Millis down) { restart(down); });
        break;
      case 1:
        pass(time, "server_stalled", [&](Millis stall) { journal_.jump(stall, stall); });
        break;
      case 2:
        pass(time, "clock_step", [&](Millis leap) { journal_.jump(leap, 0s); });
        break;
      case 3:
        pause(job, paused.insert(job).second || paused.erase(job) == 0);
        break;
      default:
        pass(time / 4, "nothing stood in its way", [&](Millis calm) { journal_.advance(calm); });
    }
  }

  journal_.commit();
  index_all(200);
  const History history(journal_.journal());
  std::set<std::string> seen;
  for (const auto& [slot, reason] : truth) {
    const WhyQuery query{.job = std::string(journal_.state().jobs[slot.first].name()),
                         .at = format_instant(slot.second),
                         .now = journal_.now()};
    const JsonObject answer = answered(history.why(query));
    EXPECT_EQ(text(answer.at("reason")), reason) << text(answer.at("message"));
    seen.insert(reason);
  }
  EXPECT_THAT(seen, ElementsAre("clock_step", "paused", "ran", "server_down", "server_stalled"));
}

TEST_F(Why, BadQuestionsSayWhatIsWrong) {
  add("report", 10s);
  journal_.commit();
  const History history(journal_.journal());
  const auto error = [&](const std::string& job, const std::string& at) {
    return history.why({.job = job, .at = at, .now = journal_.now()}).error();
  };
  EXPECT_EQ(error("nope", "now").kind, QueryError::Kind::not_found);
  EXPECT_EQ(error("report", "teatime").kind, QueryError::Kind::bad_field);
  EXPECT_EQ(error("report", "teatime").field, "at");
  EXPECT_EQ(WhyQuery::parse({{"job", "report"}}, journal_.now()).error().field, "at");
}

TEST_F(Why, AShortStallIsNamedAndNotTheMomentInTheQueueAfterIt) {
  add("report", 1s);
  journal_.run_for(1s);
  journal_.jump(4s, 4s);
  journal_.advance(7ms);
  journal_.run_for(500ms);
  EXPECT_EQ(
      told("report", "00:00:02"),
      "succeeded ran: report, due at 00:00:02Z, ran on a, 3s7ms late, and succeeded after 1ms (run 2). It took 3s "
      "to be triggered: the server was stalled or busy until 00:00:05Z.");
  EXPECT_EQ(
      told("report", "00:00:03"),
      "succeeded ran: report, due at 00:00:03Z, ran on a, 2s7ms late, and succeeded after 1ms (run 3). It took 2s "
      "to be triggered: the server was stalled or busy until 00:00:05Z.");
}

TEST_F(Why, AShortCrashIsNamedForTheRunThatItMadeLate) {
  add("report", 10s);
  journal_.run_for(9s);
  restart(3s);
  journal_.run_for(2s);
  EXPECT_THAT(told("report", "00:00:10"),
              testing::EndsWith(" to be triggered. It was late because the server was down from 00:00:09Z to 00:00:12Z "
                                "(3s, after a crash)."));
  EXPECT_THAT(column(why("report", "00:00:10").at("events"), {"kind"}), Contains("gap"));
}

TEST_F(Why, JitterIsNotTakenForAStall) {
  add("report", 100s, [](JobSpecT& spec) { spec.jitter_ms = 60'000; });
  journal_.run_for(170s);
  EXPECT_THAT(told("report", "00:01:40"), testing::EndsWith(" to be triggered, with a jitter of up to 1m."));
}

TEST(WhyAfterAFreeze, ADiskStallThatFollowsItIsTheDisksFault) {
  World world(JournalBuilder::kStart);
  const auto order = [&](const char* line) { EXPECT_EQ(steer(world, line), ""); };
  order("start");
  order("executor A takes=0");
  order("add report every=5s misfire=skip");
  world.pass(1s);
  // One commit is on its way when the process freezes, and another waits behind it.
  world.disk_stalled = true;
  order("add-group first");
  world.settle();
  order("add-group second");
  world.clock.advance(30s);
  world.disk_stalled = false;
  world.turn();
  world.disk_stalled = true;
  world.pass(12s);
  world.disk_stalled = false;
  world.pass(1s);

  const History history(Journal::in_memory(world.log.batches()));
  const auto reason = [&](const std::string& at) {
    return text(answered(history.why({.job = "report", .at = at, .now = world.state().now()})).at("reason"));
  };
  EXPECT_EQ(reason("2027-01-01 00:00:10"), "server_stalled");
  EXPECT_EQ(reason("2027-01-01 00:00:35"), "journal_stalled");
}

}  // namespace
}  // namespace retick
