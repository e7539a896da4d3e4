#include "tests/history/scene.h"

namespace retick {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RunsOfGroups : public Scene {
 protected:
  static constexpr GroupId kOther{2};

  RunsOfGroups() {
    journal_.command([](auto& b) { return command::CreateAddGroupDirect(b, kOther, "other"); });
    journal_.add_executor("a");
    journal_.add_executor("b", kOther);
  }

  JobId add_other() {
    JobSpecT spec = unscheduled("other");
    spec.group = kOther;
    return journal_.add_job(spec);
  }

  void run_times(JobId job, int times, Status status) {
    for (int run = 0; run < times; ++run) {
      run_now(job);
      finish_all(status);
    }
  }

  History history() {
    journal_.commit();
    index_all();
    return History(journal_.journal());
  }

  static GroupRuns own(std::size_t blocks_max = kActivityBlocks) {
    return {.groups = {JournalBuilder::kGroup}, .blocks_max = blocks_max};
  }

  static std::vector<std::uint64_t> ids(const RunPage& page) {
    std::vector<std::uint64_t> found(page.items.size());
    std::ranges::transform(page.items, found.begin(), [](const ListedRun& run) { return std::to_underlying(run.id); });
    return found;
  }

  static std::string sums(const std::vector<MinuteOfRuns>& minutes) {
    MinuteOfRuns all;
    for (const MinuteOfRuns& minute : minutes) {
      all.open += minute.open;
      all.succeeded += minute.succeeded;
      all.unsuccessful += minute.unsuccessful;
    }
    return fmt::format("{} {} {}", all.open, all.succeeded, all.unsuccessful);
  }
};

TEST_F(RunsOfGroups, PagesAndCountsLeaveOutOtherGroupsButNotRemovedJobs) {
  const JobId job = journal_.add_job(unscheduled("own"));
  const JobId gone = journal_.add_job(unscheduled("gone"));
  const JobId other = add_other();
  run_times(job, 3, Status::succeeded);
  run_times(other, 2, Status::succeeded);
  run_times(gone, 2, Status::failed);
  remove(gone);
  run_now(job);
  const History asked = history();

  const RunPage page = answered(asked.group_runs({.runs = own(), .offset = 1, .size = 3}));
  EXPECT_THAT(ids(page), ElementsAre(7, 6, 3));
  EXPECT_EQ(page.total, 6);
  EXPECT_THAT(ids(answered(asked.group_runs({own(), RunPhase::open, 0, 9}))), ElementsAre(8));
  EXPECT_THAT(ids(answered(asked.group_runs({own(), RunPhase::unsuccessful, 0, 9}))), ElementsAre(7, 6));
  EXPECT_EQ(sums(answered(asked.group_activity(own()))), "1 3 2");
  EXPECT_EQ(answered(asked.group_of(RunId{4})), kOther);

  GroupRuns foreign = own();
  foreign.job = other;
  EXPECT_EQ(answered(asked.group_runs({.runs = foreign, .size = 9})).total, 0);
  EXPECT_EQ(answered(asked.group_runs({.size = 9})).total, 0);
}

TEST_F(RunsOfGroups, AJobThatMovesLeavesItsRunsBehind) {
  const JobId job = add_other();
  run_times(job, 2, Status::succeeded);
  journal_.add_job(unscheduled("other"));
  run_times(job, 1, Status::succeeded);
  const History asked = history();
  EXPECT_THAT(ids(answered(asked.group_runs({.runs = own(), .size = 9}))), ElementsAre(3));
  EXPECT_THAT(ids(answered(asked.group_runs({.runs = {.groups = {kOther}}, .size = 9}))), ElementsAre(2, 1));
  EXPECT_EQ(answered(asked.group_of(RunId{2})), kOther);
}

TEST_F(RunsOfGroups, PastTheBoundTheIndexCountsOnlyWhileNoOtherJobHasRun) {
  const JobId job = journal_.add_job(unscheduled("own"));
  run_times(job, 30, Status::succeeded);
  run_times(job, 10, Status::failed);
  run_now(job);
  EXPECT_EQ(answered(history().group_runs({.runs = own(1), .size = 5})).total, 41);
  EXPECT_EQ(answered(history().group_runs({own(1), RunPhase::succeeded, 0, 5})).total, 30);
  EXPECT_EQ(sums(answered(history().group_activity(own(1)))), "1 30 10");

  run_times(add_other(), 1, Status::succeeded);
  const RunPage page = answered(history().group_runs({.runs = own(1), .offset = 20, .size = 2}));
  EXPECT_THAT(ids(page), ElementsAre(21, 20));
  EXPECT_GT(page.total, 22);
  EXPECT_LT(page.total, 41);
  EXPECT_THAT(history().group_activity(own(1)).error().message, HasSubstr("too many runs"));
}

TEST_F(RunsOfGroups, AJobKnowsWhenItWasCreatedAndLastSaved) {
  const JobId job = journal_.add_job(unscheduled("own"));
  journal_.advance(3s);
  journal_.add_job(unscheduled("own"), JournalBuilder::shell("false"));
  const std::vector<JobTimes> times = answered(history().job_times({JobId{9}, job}));
  EXPECT_EQ(times.at(0).created, kNever);
  EXPECT_EQ(times.at(1).created, JournalBuilder::kStart);
  EXPECT_EQ(times.at(1).saved, JournalBuilder::kStart + 3s);
}

}  // namespace
}  // namespace retick
