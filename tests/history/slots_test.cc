// Many slots at once, and histories that begin at a base.
#include <random>
#include <set>

#include "history/audit/format.h"
#include "history/export/export.h"
#include "tests/history/why_scene.h"

namespace retick {
namespace {

namespace json = boost::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

template <typename Query>
json::array all_pages(const History& history, Answer<JsonObject> (History::*method)(const Query&) const,
                      QueryFields fields, Instant now) {
  json::array items;
  fields.emplace_back("cursor", "");
  while (true) {
    const JsonObject page = answered((history.*method)(answered(Query::parse(fields, now))));
    items.insert(items.end(), page.at("items").as_array().begin(), page.at("items").as_array().end());
    if (page.at("next").is_null()) return items;
    fields.back().second = text(page.at("next"));
  }
}

Instant time_of(const json::value& value) { return must(parse_instant(text(value), "UTC", {})); }

class Slots : public Why {
 protected:
  json::value slots(const std::string& job, QueryFields fields = {}, Millis waited = 0s) {
    fields.emplace_back("job", job);
    return ask([&](const History& history) {
      return history.slots(answered(SlotsQuery::parse(fields, journal_.now() + waited)));
    });
  }

  json::value missed(const QueryFields& fields = {}, Millis waited = 0s) {
    return ask([&](const History& history) {
      return history.missed(answered(MissedQuery::parse(fields, journal_.now() + waited)));
    });
  }

  static std::vector<std::string> rows(const json::value& items, std::initializer_list<std::string_view> keys) {
    std::vector<std::string> lines = column(items, keys);
    for (std::string& line : lines) line = undated(line);
    return lines;
  }

  void tick_after(Millis time, Reason reason) {
    const event::Tick& clock = journal_.state().clock;
    const std::int64_t passed = Micros(time).count();
    journal_.step(Event::of(event::Tick(clock.wall_us() + passed, clock.elapsed_us() + passed, reason)));
  }

  void restore(Millis lost) {
    tick_after(lost, Reason::restored);
    journal_.command([](auto& b) { return command::CreateRestoredDirect(b, "backup", false, RunId{1'000'000}); }, {},
                     "");
    journal_.jump(lost, lost);
  }

  // A copy of the journal from now on, once `then` has happened.
  History export_after(const std::function<void()>& then, bool redact = false) {
    journal_.commit();
    const Seq first = journal_.head().seq + 1;
    then();
    journal_.commit();
    return exported({.first = first, .redact = redact});
  }

  History exported(const ExportOptions& options) {
    const std::filesystem::path file = folder_.path() / fmt::format("{}.export", ++exports_);
    must(write_export(journal_.journal(), file, options));
    return must(History::open(file));
  }

  JsonObject why_in(const History& history, const std::string& job, const std::string& at) {
    return answered(history.why({.job = job, .at = at.size() == 8 ? "2027-01-01 " + at : at, .now = journal_.now()}));
  }

  int exports_ = 0;
  std::optional<History> whole_;
};

TEST_F(Slots, StretchesOfOneFateAreFoldedAndCanBeListedOneByOne) {
  const JobId job = add("report", 10s, [](JobSpecT& spec) { spec.misfire = Misfire::skip; });
  journal_.run_for(35s);
  pause(job, true, "alice");
  journal_.run_for(20s);
  pause(job, false, "bob");
  journal_.advance(5s);
  finish_all(Status::failed);
  restart(37s);
  journal_.run_for(23s);

  const json::value page = slots("report", {{"until", "2027-01-01 00:02:20"}});
  EXPECT_THAT(rows(page.at("items"), {"first", "last", "count", "outcome", "reason", "run"}),
              ElementsAre("00:00:10Z 00:00:30Z 3 succeeded ran 1", "00:00:40Z 00:00:50Z 2 skipped paused null",
                          "00:01:00Z 00:01:00Z 1 failed ran 4", "00:01:10Z 00:01:30Z 3 skipped server_down null",
                          "00:01:40Z 00:02:00Z 3 succeeded ran 5", "00:02:10Z 00:02:20Z 2 pending future null"));
  EXPECT_EQ(
      rows(page.at("items"), {"message", "advice"})[3],
      "report did not run its 3 slots from 00:01:10Z to 00:01:30Z because the server was down from 00:01:00Z to "
      "00:01:37Z (37s, after a crash). Its misfire policy is skip; set it to once or all to catch up. To run them "
      "now: retick job backfill report --from 00:01:10Z --to 00:01:30Z");
  const json::value some = slots("report", {{"since", "2027-01-01 00:00:30"}, {"fold", "false"}, {"limit", "2"}});
  EXPECT_THAT(rows(some.at("items"), {"first", "count", "reason"}),
              ElementsAre("00:00:30Z 1 ran", "00:00:40Z 1 paused"));
  EXPECT_EQ(text(some.at("next")), std::to_string(to_ms(JournalBuilder::kStart + 50s)));
}

TEST_F(Slots, AYearOfSlotsIsCountedWithoutBeingVisited) {
  pause(add("quick", 10ms), true);
  restart(std::chrono::days{365});
  EXPECT_THAT(rows(slots("quick").at("items"), {"count", "reason"}), ElementsAre("3153600000 paused"));
  EXPECT_THAT(rows(missed().at("reasons"), {"reason", "count"}), ElementsAre("paused 3153600000"));
}

TEST_F(Slots, AJobThatRunsAfterAnotherHasItsParentsEndsForSlots) {
  add_child("load", {add("extract", 10s)});
  journal_.run_for(20s);
  journal_.advance(10s);
  finish_all(Status::failed);
  EXPECT_THAT(rows(slots("load").at("items"), {"first", "count", "reason"}),
              ElementsAre("00:00:10Z 2 ran", "00:00:30Z 1 parent_failed"));
}

TEST_F(Slots, MissedTellsFaultsFromPausesAndForgetsWhatWasMadeUpFor) {
  const JobId report = add("report", 10s);
  const JobId resting = add("resting", 10s);
  journal_.command([](auto& b) { return command::CreateAddGroupDirect(b, GroupId{2}, "empty"); });
  add("orphan", 50s, [](JobSpecT& spec) { spec.group = GroupId{2}; });
  journal_.run_for(5s);
  pause(resting, true, "alice");
  restart(42s);
  journal_.run_for(70s);
  journal_.command([&](auto& b) {
    return command::CreateBackfill(b, report, to_ms(JournalBuilder::kStart + 20s), to_ms(JournalBuilder::kStart + 20s));
  });
  journal_.run_for(1s);

  // The slot at 40 s was caught up, and that at 20 s backfilled.
  const json::value all = missed();
  EXPECT_THAT(rows(all.at("items"), {"job", "first", "count", "reason", "fault"}),
              ElementsAre("report 00:00:10Z 1 server_down true", "resting 00:00:10Z 11 paused false",
                          "report 00:00:30Z 1 server_down true", "orphan 00:00:50Z 1 no_executor true"));
  EXPECT_EQ(text(all.at("reasons").at(0)),
            R"({"reason":"server_down","fault":true,"count":2,"job_count":1,"jobs":[{"job":"report","count":2}]})");
  EXPECT_THAT(rows(missed({{"group", "empty"}}).at("items"), {"job"}), ElementsAre("orphan"));
  EXPECT_THAT(rows(missed({{"reason", "paused,overlap"}}).at("items"), {"job"}), ElementsAre("resting"));
  EXPECT_THAT(
      rows(missed({{"since", "2027-01-01 00:00:15"}, {"until", "2027-01-01 00:00:30"}}).at("items"), {"job", "count"}),
      ElementsAre("resting 2", "report 1"));
  EXPECT_EQ(MissedQuery::parse({{"reason", "ran"}}, {}).error().field, "reason");

  for (const QueryFields& filter :
       {QueryFields{{"job", "report"}}, QueryFields{{"group", "default"}, {"reason", "server_down"}}}) {
    EXPECT_THAT(rows(missed(filter, 1min).at("items"), {"first", "count", "message"}),
                Contains(HasSubstr("00:02:00Z 6 report has not run its 6 slots from 00:02:00Z to 00:02:50Z because the "
                                   "server has been down since 00:01:58Z")));
  }
}

TEST_F(Slots, LaterPagesOfMissedShareOneListUnlessTheQuestionChangesOrComesLate) {
  for (const char* name : {"a", "b", "c", "d"}) pause(add(name, 10s), true);
  journal_.run_for(15s);
  journal_.commit();
  const History history(journal_.journal());
  const auto page = [&](QueryFields fields) {
    fields.emplace_back("limit", "1");
    return answered(history.missed(answered(MissedQuery::parse(fields, journal_.now()))));
  };
  const std::string second = text(page({}).at("next"));
  const auto third_after = [&](Millis wait, QueryFields fields = {}) {
    fields.emplace_back("cursor", text(page({{"cursor", second}}).at("next")));
    journal_.run_for(wait);
    journal_.commit();
    return rows(page(fields).at("items"), {"job", "count"});
  };
  EXPECT_THAT(third_after(10s), ElementsAre("c 1"));
  EXPECT_THAT(third_after(10s, {{"reason", "paused"}}), ElementsAre("c 3"));
  EXPECT_THAT(third_after(70s), ElementsAre("c 10"));
  const QueryFields third{{"limit", "1"}, {"cursor", text(page({{"cursor", second}}).at("next"))}};
  const MissedQuery strangers = answered(MissedQuery::parse(third, journal_.now()));
  EXPECT_TRUE(answered(history.confined_to({}).missed(strangers)).at("items").as_array().empty());
  EXPECT_THAT(rows(all_pages(history, &History::missed, {{"limit", "1"}}, journal_.now()), {"job", "count"}),
              ElementsAre("a 10", "b 10", "c 10", "d 10"));
}

TEST_F(Slots, ASlotThatRanShowsItsStagesAndAFullPoolIsNamed) {
  journal_.command(
      [](auto& b) { return command::CreateStarted(b, 0, 7, 11, command::CreateSettings(b, 60'000, 1, 1)); });
  journal_.add_executor("a");
  add("first", 10s);
  add("second", 10s);
  journal_.advance(10300ms);
  EXPECT_THAT(told("second", "00:00:10"), HasSubstr("queued pool_full: second, due at 00:00:10Z, was triggered as run "
                                                    "2, which is still waiting because its trigger pool was full"));
  finish_all(Status::succeeded);
  journal_.advance(20ms);
  const DispatchOrder order = journal_.take_dispatches().at(0);
  journal_.acknowledge(order);
  journal_.advance(2s);
  journal_.report(order);
  const json::value answer = why("second", "00:00:10");
  const std::vector<std::string> stages = column(answer.at("stages"), {"stage", "ms"});
  EXPECT_THAT(stages, ElementsAre("trigger 0", "queue 300", "journal 20", "start 0", "run 2000"));
  EXPECT_THAT(text(answer.at("advice")), HasSubstr("--fast-pool"));
}

TEST_F(Slots, AZoneOrTheClockMayHaveMovedASlot) {
  const auto set_zone = [&](const std::vector<command::Offset>& offsets) {
    journal_.command([&](auto& b) { return command::CreateSetZoneDirect(b, "Europe/Berlin", &offsets); }, {}, "");
  };
  set_zone({{0, 3'600}});
  add_cron("backup", "0 5 * * *", "Europe/Berlin");
  set_zone({{0, 7'200}, {to_ms(JournalBuilder::kStart + 24h) / 1000, 10'800}});
  add("poll", 1min, [](JobSpecT& spec) { spec.schedule = ScheduleKind::delay; });
  journal_.run_for(10s);
  journal_.jump(-30s, 0s);
  journal_.run_for(90s);
  EXPECT_THAT(told("backup", "2027-01-01T04:00:00Z"),
              testing::AllOf(HasSubstr("not_due zone_changed: backup is not due at 06:00:00+02:00: the rules of its "
                                       "zone Europe/Berlin were updated"),
                             HasSubstr("05:00:00+02:00")));
  EXPECT_THAT(told("backup", "2027-01-02T03:00:00Z"),
              HasSubstr("the clocks in Europe/Berlin went forward by 1h at 2027-01-02T03:00:00+03:00"));
  EXPECT_THAT(told("poll", "00:01:00"),
              HasSubstr("not_due clock_step: poll was no longer due at 00:01:00Z: the clock stepped from 00:00:10Z"));
}

TEST_F(Slots, AnEditIsBlamedForADelayJobsSlotOnlyIfItMovedIt) {
  const auto save = [&](const std::string& name, Millis delay) {
    return add(name, delay, [](JobSpecT& spec) { spec.schedule = ScheduleKind::delay; });
  };
  save("moved", 1min);
  save("kept", 1min);
  journal_.run_for(10s);
  save("moved", 2min);
  pause(save("kept", 1min), true);
  journal_.run_for(1min);
  EXPECT_THAT(told("moved", "00:01:00"),
              testing::AllOf(HasSubstr("not_due edited: "), HasSubstr("The nearest slot is 00:02:10Z.")));
  EXPECT_THAT(told("kept", "00:01:00"), HasSubstr("skipped paused: "));
}

TEST_F(Slots, AfterARestoreTheGapIsUnknownAndTheHoldNamesWhoReleasedIt) {
  const JobId job = add("report", 10s);
  journal_.advance(12s);
  journal_.take_dispatches();
  restore(30s);
  journal_.step(Event::of(event::Reported(RunId{3}, 0, JobId{9}, ExecutorId{5}, 1, 0, Status::succeeded)));
  journal_.advance(20s);
  EXPECT_THAT(advice("report", "00:00:50"), HasSubstr("retick release"));
  journal_.command([](auto& b) { return command::CreateRelease(b); }, {}, "carol");
  journal_.step(Event::of(event::Traced(RunId{1}, job, Reason::restored)));
  journal_.run_for(10s);

  EXPECT_THAT(told("report", "00:00:10"), HasSubstr("lost outcome_unknown: "));
  EXPECT_EQ(told("report", "00:00:30"),
            "unknown restored: report may or may not have run at 00:00:30Z because the journal was restored and lacks "
            "what happened from 00:00:12Z to 00:00:42Z (30s).");
  EXPECT_EQ(told("report", "00:00:50"),
            "skipped held: report did not run at 00:00:50Z because all jobs were held after the restore at 00:00:42Z, "
            "until they were released by carol at 00:01:02Z.");
  EXPECT_THAT(rows(missed().at("items"), {"first", "count", "reason"}),
              ElementsAre("00:00:20Z 3 restored", "00:00:50Z 2 held"));
  EXPECT_THAT(column(runs().at("items"), {"id"}), ElementsAre("1000001", "1"));
  EXPECT_EQ(pick(run(1'000'001), {"status"}), "succeeded");
  EXPECT_EQ(History(journal_.journal()).run(RunId{3}).error().kind, QueryError::Kind::not_found);
  EXPECT_THAT(column(audit({{"kind", "reported"}}).at("items"), {"job"}), ElementsAre("#9", "report"));
}

TEST_F(Slots, C05TheJournalsStallOrFailureIsNamedForEachSlotThatItCost) {
  add_cron("daily", "30 0 0 * * ?");
  add("often", 5s, [](JobSpecT& spec) { spec.misfire = Misfire::skip; });
  journal_.run_for(11s);
  for (const Reason reason : {Reason::journal_stalled, Reason::journal_failed}) {
    tick_after(60s, reason);
    journal_.jump(60s, 60s);
    journal_.run_for(10s);
  }
  EXPECT_EQ(told("daily", "00:00:30"),
            "succeeded ran: daily, due at 00:00:30Z, ran on a, 41s late, and succeeded after 1ms (run 3). It was a "
            "catch-up, late because the journal could not be written from 00:00:11Z to 00:01:11Z (1m).");
  EXPECT_THAT(rows(slots("often").at("items"), {"first", "count", "reason"}),
              ElementsAre("00:00:05Z 2 ran", "00:00:15Z 11 journal_stalled", "00:01:10Z 3 ran",
                          "00:01:25Z 11 journal_failed", "00:02:20Z 3 ran"));
  EXPECT_THAT(column(missed().at("reasons"), {"reason", "count"}),
              ElementsAre("journal_stalled 11", "journal_failed 11"));
  EXPECT_EQ(runs({{"job", "daily"}}).at("items").as_array().size(), 1);
}

TEST_F(Slots, C24AnEditKeepsItsAccountAndValuesEvenWhereTheOldOnesAreInTheBase) {
  const JobId job = add_cron("backup", "0 2 * * *");
  journal_.run_for(10s);
  const History part = export_after([&] {
    JobSpecT spec;
    journal_.state().jobs[job].spec().UnPackTo(&spec);
    spec.cron = "0 3 * * *";
    journal_.command([&](auto& b) { return command::CreateSaveJob(b, job, embed(b, pack(spec).view())); },
                     JournalBuilder::shell("true"), "alice");
    restart(24h);
    remove(job, "bob");
  });
  for (const History* history : {&part, static_cast<const History*>(&whole_.emplace(journal_.journal()))}) {
    const json::array changes = all_pages(*history, &History::audit, {{"job", "backup"}, {"account", "alice"}}, {});
    EXPECT_THAT(column(changes, {"time", "account", "changes"}),
                ElementsAre(R"(2027-01-01T00:00:10Z alice {"cron":{"old":"0 2 * * *","new":"0 3 * * *"}})"));
    const JsonObject answer = why_in(*history, "backup", "02:00:00");
    EXPECT_THAT(text(answer.at("message")),
                testing::AllOf(HasSubstr("edited by alice"), HasSubstr("then removed by bob")));
    EXPECT_THAT(column(answer.at("events"), {"kind"}), ElementsAre("save_job", "remove_job"));
  }
}

TEST_F(Slots, WhatWasPrunedIsSaidToBeSoAndTheRestComesFromTheBase) {
  const std::vector<std::int32_t> days{20'900};
  journal_.command([&](auto& b) { return command::CreateSetCalendarDirect(b, "holidays", &days); });
  remove(add("gone", 10s));
  pause(add("resting", 10s), true, "alice");
  add("report", 10s, [](JobSpecT& spec) { spec.calendar = "holidays"; });
  journal_.run_for(15s);
  journal_.advance(6s);
  const DispatchOrder open = journal_.take_dispatches().at(0);
  journal_.acknowledge(open);
  const History part = export_after(
      [&] {
        journal_.advance(2s);
        journal_.report(open, Status::failed, "secret");
        const std::vector<std::int32_t> other_days{20'901};
        journal_.command([&](auto& b) { return command::CreateSetCalendarDirect(b, "holidays", &other_days); });
        journal_.run_for(10s);
      },
      true);

  for (const char* job : {"report", "resting", "gone"}) {
    EXPECT_EQ(pick(why_in(part, job, "00:00:10"), {"outcome", "reason"}), "unknown not_kept") << job;
  }
  journal_.run_for(20s);
  EXPECT_THAT(text(why_in(part, "report", "00:00:40").at("message")), HasSubstr("not in this copy"));
  EXPECT_THAT(text(why_in(part, "resting", "00:00:30").at("message")),
              HasSubstr("paused before the kept history begins"));
  EXPECT_EQ(pick(why_in(part, "report", "00:00:20"), {"outcome", "reason"}), "failed ran");
  EXPECT_THAT(
      column(answered(part.runs({})).at("items"), {"id", "job", "executor", "status", "message", "beginning_pruned"}),
      ElementsAre("3 report a succeeded  false", "2 report a failed  true"));
  EXPECT_EQ(part.run(RunId{1}).error().kind, QueryError::Kind::not_kept);
  EXPECT_EQ(part.audit(answered(AuditQuery::parse({{"cursor", "3"}}, {}))).error().kind, QueryError::Kind::not_kept);
  EXPECT_THAT(column(all_pages(part, &History::audit, {{"kind", "set_calendar"}}, {}), {"message"}),
              ElementsAre("calendar holidays was saved by admin: exclude +2027-03-24 -2027-03-23"));
  EXPECT_THAT(rows(all_pages(part, &History::slots, {{"job", "report"}, {"since", "2027-01-01"}}, journal_.now()),
                   {"first", "count", "reason"}),
              ElementsAre("00:00:00Z null not_kept", "00:00:20Z 1 ran", "00:00:30Z 1 ran"));
  EXPECT_THAT(rows(all_pages(part, &History::missed, {}, journal_.now()), {"job", "first", "count"}),
              ElementsAre("resting 00:00:30Z 1"));
}

// C03, from the journal's side, among other troubles.
TEST_F(Slots, EveryWayOfAskingGivesEachSlotTheSameFate) {
  std::vector<JobId> jobs;
  for (const Misfire policy : {Misfire::skip, Misfire::once, Misfire::all}) {
    jobs.push_back(add(EnumNameMisfire(policy), 3s, [&](JobSpecT& spec) {
      spec.misfire = policy;
      spec.misfire_limit = 2;
      spec.overlap = policy == Misfire::skip ? Overlap::skip : Overlap::queue;
      spec.queue_depth = 2;
    }));
  }
  std::mt19937 random(3 + GTEST_FLAG_GET(random_seed));
  Seq middle = 0;
  for (int step = 0; step < 70; ++step) {
    const Millis time{6'000 + random() % 9'000};
    const JobId job = jobs[random() % jobs.size()];
    const std::int64_t earlier = to_ms(journal_.now() - 3 * time);
    // clang-format off
    switch (random() % 11) {
      case 0: case 1: restart(time); break;
      case 2: journal_.jump(time, time); break;
      case 3: journal_.jump(random() % 2 == 0 ? time : -time, 0s); break;
      case 4: pause(job, !journal_.state().jobs[job].paused); break;
      case 5: journal_.command([&](auto& b) { return command::CreateBackfill(b, job, earlier, earlier + 4'000); }); break;
      case 6: journal_.advance(time); break;
      default: journal_.run_for(time / 3);
    }
    // clang-format on
    journal_.run_for(0s);
    if (step == 30) middle = journal_.head().seq;
  }
  for (const JobId job : jobs) pause(job, false);
  journal_.run_for(40s);
  journal_.advance(4s);
  disconnect(executor_);
  journal_.advance(1s);
  index_all(200);
  const History history(journal_.journal());
  const History part = exported({.first = middle + 1});
  const Instant kept_since = time_of(answered(part.runs({})).at("kept_since"));
  const Instant now = journal_.now();

  std::set<std::string> seen;
  std::set<std::string> triggers;
  for (const char* job : {"skip", "once", "all"}) {
    const QueryFields fields{{"job", job}, {"since", "2027-01-01 00:00:01"}, {"limit", "7"}};
    QueryFields unfolded = fields;
    unfolded.emplace_back("fold", "false");
    std::map<Instant, std::string> alone;
    std::map<Instant, std::string> not_run;
    Instant expected = JournalBuilder::kStart;
    for (const json::value& item : all_pages(history, &History::slots, unfolded, now)) {
      const Instant slot = time_of(item.at("first"));
      ASSERT_EQ(slot, expected += 3s) << job;
      const JsonObject answer = why_in(history, job, format_instant(slot));
      alone[slot] = text(answer.at("reason"));
      EXPECT_EQ(text(item.at("reason")), alone[slot]) << text(item) << text(answer.at("message"));
      if (slot > kept_since + 1min) {
        EXPECT_EQ(text(why_in(part, job, format_instant(slot)).at("reason")), alone[slot]) << text(item);
      }
      if (answer.at("outcome") == "skipped" || answer.at("outcome") == "missed") not_run[slot] = alone[slot];
      if (!item.at("run").is_null()) {
        EXPECT_TRUE(triggers.insert(text(item.at("run"))).second);
      }
      seen.insert(alone[slot]);
    }
    EXPECT_GT(expected + 3s, now);
    const auto spread = [](const json::array& stretches) {
      std::map<Instant, std::string> reasons;
      for (const json::value& item : stretches) {
        const Instant first = time_of(item.at("first"));
        EXPECT_EQ(item.at("count"), (time_of(item.at("last")) - first) / 3s + 1);
        for (Instant slot = first; slot <= time_of(item.at("last")); slot += 3s)
          reasons[slot] = text(item.at("reason"));
      }
      return reasons;
    };
    EXPECT_EQ(spread(all_pages(history, &History::slots, fields, now)), alone) << job;
    EXPECT_EQ(spread(all_pages(history, &History::missed, fields, now)), not_run) << job;
  }
  EXPECT_THAT(seen, IsSupersetOf({"ran", "server_down", "paused", "outcome_unknown"}));
  EXPECT_THAT(seen, testing::Not(Contains("unaccounted")));
  EXPECT_EQ(all_pages(history, &History::missed, {{"limit", "2"}}, now), all_pages(history, &History::missed, {}, now));
}

TEST_F(Slots, ADigestIsTheSameInARedactedExportAndTellsWhatIsNotKept) {
  add("report", 1s);
  journal_.run_for(5s);
  const History part = export_after(
      [&] {
        journal_.advance(5s);
        finish_all(Status::failed, "a text");
      },
      true);
  const History whole(journal_.journal());
  const std::string line = text(answered(whole.digest({.since = JournalBuilder::kStart + 6s})).at("line"));
  EXPECT_THAT(line, testing::MatchesRegex("retick-digest-1 events=[0-9]+-[0-9]+ since=2027-01-01T00:00:06Z "
                                          "until=2027-01-01T00:00:10Z sha256=[0-9a-f]{64}"));
  EXPECT_EQ(answered(part.digest({.check = line + "\n"})).at("matches"), true);
  const std::string all = text(answered(whole.digest({})).at("line"));
  EXPECT_EQ(part.digest({.check = all}).error().kind, QueryError::Kind::not_kept);
  EXPECT_EQ(part.digest({.since = JournalBuilder::kStart}).error().kind, QueryError::Kind::not_kept);
  EXPECT_EQ(whole.digest({.check = "sha256=00"}).error().field, "check");
  journal_.run_for(5s);
  EXPECT_EQ(answered(whole.digest({.check = all})).at("matches"), true);
  EXPECT_THAT(
      part.digest({.check = text(answered(whole.digest({.since = journal_.now()})).at("line"))}).error().message,
      HasSubstr("lacks"));
}

TEST(Digest, DiffersWhereOnlyATextDoes) {
  std::set<std::string> digests;
  const Text one = JournalBuilder::shell("pay alice");
  for (const Text& action : {one, one, JournalBuilder::shell("pay mallory")}) {
    const TempFolder folder;
    JournalBuilder builder(folder.path());
    builder.start();
    builder.add_job(JournalBuilder::every("payroll", 1h), action);
    builder.commit();
    digests.insert(text(answered(History(builder.journal()).digest({})).at("sha256")));
  }
  EXPECT_EQ(digests.size(), 2);
}

TEST(AuditFormat, NoCellOfCsvIsAFormulaOrEndsItsLine) {
  const JsonObject event{{"seq", 7},          {"account", "@x"}, {"job", " =cmd|'/C calc'!A0"},
                         {"executor", "＋1"}, {"group", "a;=1"}, {"message", "备份 said \"no\",\r\n-1"},
                         {"exit_code", -1}};
  EXPECT_EQ(audit_opening(AuditFormat::csv),
            "\xEF\xBB\xBFseq,time,kind,account,job,run,executor,group,message,details\r\n");
  EXPECT_EQ(
      audit_line(AuditFormat::csv, event, "UTC"),
      R"("7","","","'@x","' =cmd|'/C calc'!A0","","'＋1","a;'=1","备份 said ""no"",\u{d}\n-1","{""exit_code"":-1}")"
      "\r\n");
}

TEST_F(Slots, AQuestionReportsProgressAndEndsWhenTheHistoryIsStopped) {
  add("report", 1s);
  journal_.run_for(5s);
  whole_.emplace(journal_.journal(), [&](std::uint64_t done, std::uint64_t total) {
    EXPECT_LE(done, total);
    whole_->stop();
  });
  EXPECT_EQ(whole_->digest({}).error().kind, QueryError::Kind::stopped);
}

TEST_F(Slots, ABacklogThatAnEditDroppedKeepsItsSlotsWhenTheClockStepsBackIntoIt) {
  const auto catch_up_all = [](JobSpecT& spec) { spec.misfire = Misfire::all; };
  add("report", 10s, catch_up_all);
  journal_.run_for(2s);
  restart(66s);
  journal_.advance(1s);  // The first catch-up does not end, so the others stay deferred.
  add("report", 1h, catch_up_all);
  journal_.jump(-34s, 0s);
  journal_.run_for(40s);
  EXPECT_THAT(rows(slots("report").at("items"), {"first", "last", "count", "reason"}),
              Contains("00:00:20Z 00:01:00Z 5 edited"));
}

}  // namespace
}  // namespace retick
