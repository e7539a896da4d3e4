#include <fcntl.h>

#include <fstream>
#include <random>
#include <thread>

#include "base/files.h"
#include "history/describe.h"
#include "history/job_json.h"
#include "journal/care/cutter.h"
#include "tests/history/scene.h"

namespace retick {
namespace {

namespace json = boost::json;
using testing::ElementsAre;
using testing::HasSubstr;

Text action_with(const std::string& param) {
  ActionT action;
  action.kind = ActionKind::shell;
  action.source = "true";
  action.param = param;
  return Text::seal(pack(action).view());
}

using Runs = Scene;

TEST_F(Runs, ARunShowsEachStageAndTheParameterThatItWasSentWith) {
  journal_.add_executor("a");
  const JobSpecT spec = JournalBuilder::every("report", 10s);
  journal_.add_job(spec, action_with("day={{due_date}}"));
  journal_.advance(10s + 250ms);
  const DispatchOrder order = journal_.take_dispatches().at(0);
  EXPECT_EQ(pick(run(1), {"status", "executor", "sent", "outcome"}), "dispatched a null null");
  journal_.add_job(spec, action_with("edited"));
  journal_.acknowledge(order);
  journal_.advance(1s);
  EXPECT_EQ(pick(run(1), {"status"}), "running");
  journal_.report(order, Status::failed, "caf\xe9");

  EXPECT_EQ(text(run(1)),
            R"({"id":1,"job":"report","due":"2027-01-01T00:00:10Z","planned":"2027-01-01T00:00:10Z",)"
            R"("status":"failed","reason":null,)"
            "\"message\":\"caf\uFFFD\","
            R"("param":"day=2027-01-01","attempt":1,"shard":0,"shards":1,"trigger":1,"cause":"slot","account":null,)"
            R"("outcome":"failed","executor":"a","blocker":null,"exit_code":1,"triggered":"2027-01-01T00:00:10Z",)"
            R"("dispatched":"2027-01-01T00:00:10Z","sent":"2027-01-01T00:00:10.250Z",)"
            R"("acknowledged":"2027-01-01T00:00:10.250Z","started":"2027-01-01T00:00:11.250Z",)"
            R"("ended":"2027-01-01T00:00:11.250Z","late_ms":250,"duration_ms":1,"late_result":null,)"
            R"("contradiction":null,"beginning_pruned":false})");
}

TEST_F(Runs, ShardsAndRetriesShareTheirTriggersOutcome) {
  journal_.add_executor("a");
  JobSpecT spec = unscheduled("fan");
  spec.route = Route::broadcast;
  spec.shards = 2;
  spec.retries = 1;
  const JobId job = journal_.add_job(spec);
  run_now(job, action_with("by hand"));
  finish_all(Status::failed);
  journal_.advance(10s);
  finish_all(Status::succeeded);
  run_now(job);
  EXPECT_THAT(column(runs({{"trigger", "1"}}).at("items"), {"id", "shard", "shards", "attempt", "status", "outcome"}),
              ElementsAre("4 1 2 2 succeeded succeeded", "3 0 2 2 succeeded succeeded", "2 1 2 1 failed succeeded",
                          "1 0 2 1 failed succeeded"));
  EXPECT_EQ(pick(run(4), {"param", "cause", "account", "trigger"}), "by hand manual alice 1");
}

TEST_F(Runs, ALostRunExplainsItselfAndKeepsItsLateResult) {
  const ExecutorId executor = journal_.add_executor("a");
  const JobId job = journal_.add_job(unscheduled("slow"));
  run_now(job);
  journal_.commit();
  const DispatchOrder order = journal_.take_dispatches().at(0);
  disconnect(executor);
  EXPECT_EQ(pick(run(1), {"status", "reason"}), "unknown disconnected");
  journal_.step(Event::of(event::Traced(order.run, job, Reason::executor_restarted)));
  journal_.advance(20s);
  EXPECT_EQ(pick(run(1), {"status", "message", "late_result"}),
            "lost no result came because its executor restarted null");

  flatbuffers::FlatBufferBuilder report;
  const std::vector<std::uint8_t> tail{'e', 'n', 'd'};
  report.Finish(CreateReportDirect(report, "done after all", &tail, 1'000));
  const Text sealed = Text::seal(view(report));
  journal_.step(Event::of(event::Reported(order.run, 0, job, executor, 5, 0, Status::succeeded), sealed.view()));
  journal_.report(order, Status::failed, "a contradiction");
  EXPECT_EQ(pick(run(1), {"status"}), "lost");
  EXPECT_EQ(pick(run(1).at("late_result"), {"status", "message"}), "succeeded done after all");

  const RunOutput output = answered(must(History::open(folder_.path())).output(order.run));
  EXPECT_EQ(std::tuple(output.executor, output.closed, output.tail, output.size),
            std::tuple(executor, true, "end", 1'000));
}

TEST_F(Runs, ARecalledRunIsQueuedAgainAndOneNeverSentIsMissed) {
  const ExecutorId executor = journal_.add_executor("a");
  const JobId job = journal_.add_job(unscheduled("report"));
  run_now(job);
  disconnect(executor);
  journal_.step(Event::of(event::Traced(RunId{1}, job, Reason::not_received)));
  EXPECT_EQ(pick(run(1), {"status", "reason", "executor", "dispatched"}), "queued no_executor null null");
  journal_.advance(62s);
  EXPECT_EQ(pick(run(1), {"status", "message"}), "missed never started because no executor was available");
}

TEST_F(Runs, ErrorsNameTheFieldOrWhatIsMissing) {
  const auto refused = [&](const QueryFields& fields) {
    const QueryError error = RunsQuery::parse(fields, journal_.now()).error();
    EXPECT_EQ(error.kind, QueryError::Kind::bad_field);
    return error.field + ": " + error.message;
  };
  EXPECT_THAT(refused({{"status", "failed,bad"}}),
              HasSubstr("status: \"bad\" is not a status; use queued, dispatched"));
  EXPECT_EQ(refused({{"limit", "10001"}}), "limit: \"10001\" is not a number from 1 to 10000");
  EXPECT_THAT(refused({{"cursor", "-1"}}), HasSubstr("cursor: "));
  EXPECT_THAT(refused({{"since", "teatime"}}), HasSubstr("since: "));
  EXPECT_THAT(refused({{"zone", "Mars/Base"}, {"since", "02:00"}}), HasSubstr("zone: "));
  EXPECT_EQ(refused({{"since", "now"}, {"until", "1h ago"}}), "until: is before since");
  EXPECT_EQ(refused({{"job", "a"}, {"job", "b"}}), "job: is given more than once");
  EXPECT_THAT(refused({{"jbo", "a"}}), HasSubstr("jbo: is not a known key; use job, status"));
  EXPECT_THAT(AuditQuery::parse({{"kind", "nope"}}, journal_.now()).error().message, HasSubstr("save_job"));
  EXPECT_EQ(parse_run_id("id", "12x").error().field, "id");
  EXPECT_EQ(parse_run_id("id", "12").value(), RunId{12});

  const History history(journal_.journal());
  EXPECT_EQ(history.run(RunId{1}).error().kind, QueryError::Kind::not_found);
  RunsQuery query;
  query.job = "nope";
  EXPECT_EQ(history.runs(query).error().message, "no job was ever named \"nope\"");
}

using Audit = Scene;

TEST_F(Audit, TellsWhoDidWhatWithTheNamesOfTheDay) {
  const ExecutorId executor = journal_.add_executor("a");
  JobSpecT spec = JournalBuilder::every("report", 10s);
  const JobId job = journal_.add_job(spec);
  journal_.run_for(10s);
  spec.period_ms = 60'000;
  spec.timeout_ms = 5'000;
  journal_.add_job(spec);
  remove(job, "bob");
  disconnect(executor);

  EXPECT_THAT(column(audit({{"job", "report"}}).at("items"), {"message"}),
              ElementsAre("report was created by admin", "report is next due at 2027-01-01T00:00:10Z (created)",
                          "report was triggered as run 1, due 2027-01-01T00:00:10Z (slot)",
                          "run 1 of report was dispatched to a", "run 1 of report started",
                          "a reported run 1 of report as succeeded after 1 ms", "run 1 of report ended as succeeded",
                          "report was edited by admin: every 10s -> 1m, timeout unset -> 5s",
                          "report is next due at 2027-01-01T00:01:00Z (edited)", "report was removed by bob",
                          "report has no next slot (removed)"));
  EXPECT_THAT(column(audit({{"account", "bob"}}).at("items"), {"time", "kind", "job"}),
              ElementsAre("2027-01-01T00:00:10Z remove_job report"));
  EXPECT_THAT(column(audit({{"run", "1"}}).at("items"), {"kind"}),
              ElementsAre("triggered", "dispatched", "sent", "acknowledged", "reported", "closed"));
  EXPECT_THAT(column(audit({{"executor", "a"}, {"kind", "command"}}).at("items"), {"message"}),
              ElementsAre("executor a joined group default from 127.0.0.1:1", "executor a disconnected: reset"));
  EXPECT_THAT(column(audit().at("items"), {"kind"}), testing::Not(testing::Contains("tick")));
  EXPECT_THAT(
      column(audit({{"kind", "tick"}, {"since", "2027-01-01 00:00:03"}, {"until", "4s ago"}}).at("items"), {"time"}),
      ElementsAre("2027-01-01T00:00:04Z", "2027-01-01T00:00:06Z"));
}

TEST_F(Audit, AClientFollowsItLive) {
  const History history(journal_.journal());
  std::string cursor = "end";
  const auto poll = [&] {
    journal_.commit();
    const JsonObject page = answered(history.audit(answered(AuditQuery::parse({{"cursor", cursor}}, journal_.now()))));
    cursor = text(page.at("follow"));
    return column(page.at("items"), {"kind"});
  };
  EXPECT_THAT(poll(), ElementsAre());
  journal_.add_executor("a");
  EXPECT_THAT(poll(), ElementsAre("register"));
  journal_.advance(4s);
  EXPECT_THAT(poll(), ElementsAre());
  journal_.add_job(unscheduled("x"));
  EXPECT_THAT(poll(), ElementsAre("save_job", "planned"));
}

TEST(Describe, WithoutNamesItShowsIdsAndKeepsTextOnOneLine) {
  const event::Triggered triggered(RunId{7}, 1'000, to_ms(kNever), JobId{3}, Cause::manual);
  const Text param = action_with("a\nb");
  EXPECT_EQ(event_line(Event::of(triggered, param.view())),
            "triggered run=7 job=#3 due=1970-01-01T00:00:01Z cause=manual param=a\\nb");
  const TextView redacted(param.view().digest());
  EXPECT_FALSE(describe_event(Event::of(triggered, redacted)).contains("param"));
}

TEST(Describe, EveryStructHasAMessageWhateverItsBytes) {
  for (const std::uint8_t filler : {0x00, 0x7f, 0x80, 0xff}) {
    const Bytes bytes(std::vector<std::uint8_t>(64, filler));
    for (std::size_t kind = 1; kind < kKindCount; ++kind) {
      const JsonObject described = describe_event({static_cast<event::Kind>(kind), bytes.view()});
      EXPECT_EQ(text(described.at("kind")), event::EnumNameKind(static_cast<event::Kind>(kind)));
      EXPECT_THAT(text(described.at("message")), testing::MatchesRegex("[^]{}[]+"));
    }
  }
}

TEST(JobJson, LeavesOutWhatDoesNotApply) {
  JobSpecT spec = JournalBuilder::every("ping", 90s);
  spec.route = Route::least_loaded;
  spec.overlap = Overlap::allow;
  spec.after = {JobId{2}};
  ActionT action;
  action.kind = ActionKind::http;
  action.http = std::make_unique<HttpCallT>();
  action.http->url = "http://127.0.0.1/";
  const auto written = [&] {
    const Bytes spec_bytes = pack(spec);
    const Bytes action_bytes = pack(action);
    const Names names{.job = [](JobId) { return "parent"; }, .group = [](GroupId) { return "default"; }};
    return job_json(*verified_root<JobSpec>(spec_bytes.view()), verified_root<Action>(action_bytes.view()), true,
                    names);
  };
  EXPECT_EQ(
      text(written()),
      R"({"name":"ping","group":"default","every":"1m30s","zone":"UTC","misfire":"once","after":["parent"],)"
      R"("after_mode":"any","http":"http://127.0.0.1/","route":"least-loaded","overlap":"allow","queue_depth":10,"retries":0,)"
      R"("paused":true})");
  action.http->accept = {204};
  EXPECT_EQ(text(written().at("http")), R"({"url":"http://127.0.0.1/","accept":[204]})");
}

// A journal with a bit of everything, in which runs outlast many blocks and the clock goes back.
class Indexing : public Scene {
 protected:
  Indexing() {
    journal_.add_executor("a");
    journal_.add_executor("b");
    for (int number = 0; number < 6; ++number) {
      JobSpecT spec = JournalBuilder::every(fmt::format("job{}", number), 1s + number * 700ms);
      spec.route = number == 2 ? Route::broadcast : Route::round;
      spec.retries = number % 2;
      spec.queue_depth = 2;
      journal_.add_job(spec);
    }
    live_for(25);
    journal_.jump(-12s, 0s);
    journal_.add_job(JournalBuilder::every("late", 2s));
    live_for(20);
  }

  void live_for(int seconds) {
    for (int second = 0; second < seconds; ++second) {
      journal_.advance(1s);
      for (const DispatchOrder& order : journal_.take_dispatches()) {
        journal_.acknowledge(order);
        running_.push_back(order);
      }
      std::erase_if(running_, [&](const DispatchOrder& order) {
        const bool ends = random_() % 4 != 0;
        if (ends) journal_.report(order, random_() % 5 == 0 ? Status::failed : Status::succeeded);
        return ends;
      });
    }
    journal_.commit();
  }

  template <typename Query>
  json::array all_pages(const History& history, Answer<JsonObject> (History::*list)(const Query&) const,
                        QueryFields fields, int limit) const {
    fields.emplace_back("limit", std::to_string(limit));
    fields.emplace_back("cursor", "");
    json::array all;
    while (true) {
      const JsonObject page = answered((history.*list)(answered(Query::parse(fields, journal_.now()))));
      for (const json::value& item : page.at("items").as_array()) all.push_back(item);
      if (page.at("next").is_null()) return all;
      EXPECT_EQ(page.at("items").as_array().size(), limit);
      fields.back().second = text(page.at("next"));
    }
  }

  json::array answers(const History& history) const {
    json::array all{answered(history.activity(Instant::min(), kNever)),
                    answered(history.missed(answered(MissedQuery::parse({}, journal_.now()))))};
    for (const QueryFields& fields : {QueryFields{{"job", "job3"}}, {{"status", "failed,running"}}}) {
      all.push_back(all_pages(history, &History::runs, fields, 1'000));
    }
    for (const QueryFields& fields :
         {QueryFields{{"job", "job5"}}, {{"kind", "skipped,gap"}}, {{"account", "admin"}}}) {
      all.push_back(all_pages(history, &History::audit, fields, 1'000));
    }
    for (const char* at : {"2027-01-01 00:00:05", "2027-01-01 00:00:20", "2027-01-01 00:00:30"}) {
      for (const char* job : {"job0", "late"}) {
        all.push_back(answered(history.why({.job = job, .at = at, .now = journal_.now()})));
      }
    }
    return all;
  }
  json::array answers() const { return answers(History(journal_.journal())); }

  std::string index_bytes() const { return must(read_file(index_path())); }
  void set_index(std::string_view bytes) const { std::ofstream(index_path(), std::ios::binary) << bytes; }

  std::mt19937 random_{1};
  std::vector<DispatchOrder> running_;
};

TEST_F(Indexing, FilteredPagesOfRunsAreThePartsOfTheWholeList) {
  const json::array all = all_pages(History(journal_.journal()), &History::runs, {}, 10'000);
  ASSERT_EQ(all.size(), std::to_underlying(journal_.state().last_run));
  for (const json::value& item : all) {
    const retick::Run* open = journal_.state().runs.find(RunId{item.at("id").as_uint64()});
    EXPECT_EQ(item.at("ended").is_null(), open != nullptr);
    if (open != nullptr) {
      EXPECT_EQ(text(item.at("status")), EnumNameStatus(open->status));
    }
  }

  index_all(100);
  const History history(journal_.journal());
  const auto check = [&](const QueryFields& fields, auto wanted) {
    json::array expected;
    std::ranges::copy_if(all, std::back_inserter(expected), wanted);
    EXPECT_FALSE(expected.empty()) << testing::PrintToString(fields);
    EXPECT_EQ(all_pages(history, &History::runs, fields, 7), expected) << testing::PrintToString(fields);
  };
  check({}, [](auto&) { return true; });
  for (const char* status : {"succeeded", "failed", "running", "dispatched"}) {
    if (std::ranges::none_of(all, [&](auto& run) { return run.at("status") == status; })) continue;
    check({{"status", status}}, [&](auto& run) { return run.at("status") == status; });
  }
  for (const std::string job : {"job0", "job1", "job2"}) {
    check({{"job", job}, {"status", "failed"}},
          [&](auto& run) { return pick(run, {"job", "status"}) == job + " failed"; });
  }
  // The clock passed through this range twice.
  check({{"since", "2027-01-01 00:00:15"}, {"until", "2027-01-01 00:00:18.999"}}, [](auto& run) {
    const std::string second = text(run.at("triggered")).substr(17, 2);
    return second >= "15" && second <= "18";
  });
}

TEST_F(Indexing, FilteredPagesOfAuditAreThePartsOfTheWholeList) {
  const json::array all = all_pages(History(journal_.journal()), &History::audit, {}, 10'000);
  index_all(100);
  const History history(journal_.journal());
  EXPECT_EQ(all_pages(history, &History::audit, {}, 97), all);
  for (const auto& [key, value] :
       QueryFields{{"job", "job4"}, {"executor", "b"}, {"kind", "waiting"}, {"account", "admin"}}) {
    json::array expected;
    for (const json::value& item : all) {
      if (item.as_object().contains(key) && text(item.at(key)) == value) expected.push_back(item);
    }
    EXPECT_FALSE(expected.empty()) << key;
    EXPECT_EQ(all_pages(history, &History::audit, {{key, value}}, 13), expected) << key;
  }
}

TEST_F(Indexing, ActivityCountsEveryRun) {
  const json::value minute =
      ask([](const History& history) { return history.activity(Instant::min(), kNever); }).at("items").at(0);
  EXPECT_EQ(pick(minute, {"minute", "opened"}),
            fmt::format("2027-01-01T00:00:00Z {}", runs({{"limit", "1000"}}).at("items").as_array().size()));
  EXPECT_EQ(minute.at("unsuccessful"), runs({{"status", "failed"}}).at("items").as_array().size());
}

TEST_F(Indexing, AnswersAreTheSameWhateverStateTheIndexIsIn) {
  const json::array expected = answers();
  index_all(100);
  const std::string whole = index_bytes();
  ASSERT_GT(whole.size(), 4'000);
  EXPECT_EQ(answers(), expected);

  std::vector<std::string> harmed{"", whole.substr(0, whole.size() / 2 + 3), whole + whole, whole.substr(1'000)};
  for (int flip = 0; flip < 6; ++flip) harmed.emplace_back(whole)[random_() % whole.size()] ^= 0x10;
  // The filters are wiped, while the records' headers stay whole.
  history::StoredIndex stored;
  stored.load(Fd(::open(index_path().c_str(), O_RDONLY)), journal_.journal());
  std::string& wiped = harmed.emplace_back(whole);
  for (const auto& block : stored.blocks) wiped.replace(block.filter_at, 60, 60, '\0');

  // Each record ends with its excerpts, if it has any.
  std::string& smudged = harmed.emplace_back(whole);
  for (const auto& block : std::span(stored.blocks).subspan(1)) smudged[block.record_at - 1] ^= 0x10;

  for (const std::string& bytes : harmed) {
    set_index(bytes);
    EXPECT_EQ(answers(), expected);
    index_all(100);
    EXPECT_EQ(index_bytes(), whole);
  }
}

TEST_F(Indexing, PruningLeavesTheLaterAnswersAsTheyWereAndShortensTheIndex) {
  JournalCutter cutter(journal_.writer());
  Indexer indexer(journal_.journal(), 300);
  const auto catch_up = [&] {
    while (must(indexer.catch_up())) {
    }
  };
  const History lasting(journal_.journal());
  for (int round = 0; round < 2; ++round) {
    journal_.snapshot();
    const Seq base = journal_.head().seq;
    const std::uint64_t last_run = std::to_underlying(journal_.state().last_run);
    const std::string since = format_instant(journal_.now() + 1s);
    live_for(12);
    const auto later = [&](const History& history) {
      json::array all = all_pages(history, &History::audit, {{"since", since}}, 1'000);
      all.push_back(
          answered(history.missed(answered(MissedQuery::parse({{"since", since}}, journal_.now())))).at("items"));
      for (const char* job : {"job0", "job2", "job5"}) {
        const SlotsQuery query{.job = job, .since = since, .now = journal_.now()};
        all.push_back(answered(history.slots(query)).at("items"));
      }
      return all;
    };
    catch_up();
    const json::array expected = later(lasting);
    const std::size_t size_before = index_bytes().size();

    must(cutter.cut_at(base));
    while (must(cutter.drop_leftovers())) {
    }
    EXPECT_EQ(later(lasting), expected);
    catch_up();
    history::StoredIndex stored{.origin = {.last = base}};
    stored.load(Fd(::open(index_path().c_str(), O_RDONLY)), journal_.journal());
    EXPECT_EQ(stored.blocks.at(0).record_at, 0);
    EXPECT_LT(index_bytes().size(), size_before);
    EXPECT_EQ(later(lasting), expected);
    const json::array indexed = all_pages(lasting, &History::runs, {}, 7);
    const json::array failed = all_pages(lasting, &History::runs, {{"status", "failed,succeeded"}, {"job", "job1"}}, 7);
    EXPECT_LE(indexed.back().at("id").to_number<std::uint64_t>(), last_run);
    EXPECT_EQ(indexed.back().at("beginning_pruned"), true);
    const std::string kept = index_bytes();
    set_index("");
    const History unindexed(journal_.journal());
    EXPECT_EQ(all_pages(unindexed, &History::runs, {}, 7), indexed);
    EXPECT_EQ(all_pages(unindexed, &History::runs, {{"status", "failed,succeeded"}, {"job", "job1"}}, 7), failed);
    set_index(kept);
  }
}

TEST_F(Indexing, AQuestionThatAPruneOvertakesBeginsAgainFromTheNewBase) {
  journal_.snapshot();
  const Seq base = journal_.head().seq;
  live_for(3);
  index_all(100);
  JournalCutter cutter(journal_.writer());
  int steps = 0;
  const History history(journal_.journal(), [&](std::uint64_t, std::uint64_t) {
    if (++steps == 3) must(cutter.cut_at(base));
  });
  const JsonObject page = answered(history.audit(answered(AuditQuery::parse({{"kind", "tick"}}, {}))));
  EXPECT_GT(page.at("items").at(0).at("seq").to_number<Seq>(), base);
  EXPECT_FALSE(page.at("kept_since").is_null());
}

TEST_F(Indexing, AnotherJournalsIndexIsIgnoredAndReplaced) {
  const json::array expected = answers();
  index_all(100);
  const std::string own = index_bytes();

  const TempFolder elsewhere;
  JournalBuilder other(elsewhere.path());
  other.start();
  other.add_executor("a");
  other.add_job(JournalBuilder::every("job3", 1s));
  other.run_for(30s);
  Indexer indexer(other.journal(), 100);
  while (must(indexer.catch_up())) {
  }
  set_index(must(read_file(history::index_file(elsewhere.path()))));
  EXPECT_EQ(answers(), expected);
  index_all(100);
  EXPECT_EQ(index_bytes(), own);
}

TEST_F(Indexing, OneHistoryServesThreadsWhileJournalAndIndexGrowAndTheIndexIsDeleted) {
  const History history(journal_.journal());
  Indexer indexer(journal_.journal(), 100);
  const JsonObject first_run = answered(history.run(RunId{1}));
  const auto keep_asking = [&](const std::stop_token& stop) {
    for (int asked = 0; asked < 200 && !stop.stop_requested(); ++asked) {
      EXPECT_EQ(answered(history.run(RunId{1})), first_run);
    }
  };
  {
    const std::jthread one(keep_asking);
    const std::jthread other(keep_asking);
    for (int round = 0; round < 8; ++round) {
      live_for(2);
      if (round == 3) std::filesystem::remove(index_path());
      while (must(indexer.catch_up())) {
      }
    }
  }
  const std::string grown = index_bytes();
  const json::array from_cache = answers(history);
  std::filesystem::remove(index_path());
  EXPECT_EQ(from_cache, answers());
  index_all(100);
  EXPECT_EQ(index_bytes(), grown);
}

TEST_F(Scene, TheIndexTakesUnderTwoBytesARun) {
  journal_.add_executor("a");
  for (int number = 0; number < 2'000; ++number) journal_.add_job(JournalBuilder::every(std::to_string(number), 1s));
  journal_.run_for(9s);
  index_all(kBlockWeight);
  history::StoredIndex stored;
  stored.load(Fd(::open(index_path().c_str(), O_RDONLY)), journal_.journal());
  // The first block is that of the jobs' creation.
  ASSERT_GE(stored.blocks.size(), 3);
  const std::uint64_t indexed_runs =
      std::to_underlying(stored.blocks.back().last_run) - std::to_underlying(stored.blocks[0].last_run);
  EXPECT_LT(stored.size - stored.blocks[1].record_at, 2 * indexed_runs);
}

// That the index spares reading shows when what it spares is unreadable.
TEST_F(Scene, AQueryReadsOnlyTheBlocksThatConcernItAndReportsDamageInThose) {
  journal_.add_executor("a");
  const JobId sound = journal_.add_job(unscheduled("sound"));
  const JobId harmed = journal_.add_job(unscheduled("harmed"));
  for (const JobId job : {sound, harmed, sound}) {
    journal_.advance(10s);
    run_now(job);
    finish_all(Status::succeeded, job == harmed ? "to be damaged" : "");
  }
  journal_.advance(10s);
  index_all();
  const std::filesystem::path file = journal_file(folder_.path());
  const std::string bytes = must(read_file(file));
  std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
  for (std::size_t at = 0; (at = bytes.find("to be damaged", at + 1)) != std::string::npos;) {
    stream.seekp(static_cast<std::streamoff>(at)).put('X').flush();
  }

  const History history(journal_.journal());
  RunsQuery query;
  query.job = "sound";
  EXPECT_THAT(column(answered(history.runs(query)).at("items"), {"id"}), ElementsAre("3", "1"));
  EXPECT_EQ(history.run(RunId{2}).error().kind, QueryError::Kind::damaged);
}

}  // namespace
}  // namespace retick
