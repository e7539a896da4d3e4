#include "tests/history/why_scene.h"

namespace retick {
namespace {

class WhyXxl : public Why {
 protected:
  WhyXxl() {
    journal_.command([](auto& b) { return command::CreateAddGroupDirect(b, kBilling, "billing"); });
    journal_.command([](auto& b) { return command::CreateSetXxlGroupDirect(b, kBilling, 1, "billing"); });
  }

  JobId add_billing(Millis period, Route route = Route::round) {
    return add("settle", period, [&](JobSpecT& spec) {
      spec.group = kBilling;
      spec.route = route;
    });
  }

  void trace(JobId job, Reason finding) { journal_.step(Event::of(event::Traced(RunId{1}, job, finding))); }

  static constexpr GroupId kBilling{2};
};

TEST_F(WhyXxl, AnExecutorThatCannotBeReachedIsNamedWithItsError) {
  const ExecutorId executor = journal_.add_executor("http://web-1:9999/", kBilling);
  journal_.command([&](auto& b) { return command::CreateDisconnectDirect(b, executor, "connection refused"); }, {}, "");
  add_billing(100s);
  journal_.advance(170s);
  EXPECT_EQ(told("settle", "00:01:40"),
            "missed no_executor: settle, due at 00:01:40Z, was triggered as run 1, which never started because no "
            "executor of group billing was available (http://web-1:9999/ could not be reached at 00:00:00Z: "
            "\"connection refused\").");
  EXPECT_THAT(advice("settle", "00:01:40"), testing::HasSubstr("retick executor list --group billing"));
}

TEST_F(WhyXxl, ARequestWithoutAnAnswerIsInDoubt) {
  journal_.add_executor("web", kBilling);
  const JobId job = add_billing(10s);
  journal_.advance(11s);
  trace(job, Reason::no_answer);
  EXPECT_EQ(
      told("settle", "00:00:10"),
      "unknown outcome_unknown: settle, due at 00:00:10Z, was dispatched to web, on time, and may or may not have "
      "started because its executor did not answer the request (run 1).");
  trace(job, Reason::no_sign);
  EXPECT_EQ(told("settle", "00:00:10"),
            "lost outcome_unknown: settle, due at 00:00:10Z, was dispatched to web, on time, and was lost because no "
            "answer to its dispatch is on record, and its executor showed no sign of it (run 1).");
}

TEST_F(WhyXxl, ARunThatAllDeclinedNeverStarted) {
  journal_.add_executor("web", kBilling);
  const JobId job = add_billing(10s, Route::busyover);
  journal_.advance(11s);
  trace(job, Reason::declined);
  EXPECT_EQ(told("settle", "00:00:10"),
            "failed declined: settle, due at 00:00:10Z, was triggered as run 1, which never started because each "
            "executor that was asked said that it was busy with this job.");
}

TEST_F(WhyXxl, AnImportedJobAwaitsItsRelease) {
  JobSpecT spec = JournalBuilder::every("settle", 10s);
  spec.group = kBilling;
  spec.awaits_release = true;
  journal_.command([&](auto& b) { return command::CreateSaveJob(b, JobId{7}, embed(b, pack(spec).view()), true); },
                   JournalBuilder::shell("true"));
  journal_.advance(11s);
  EXPECT_EQ(
      told("settle", "00:00:10"),
      "skipped paused: settle did not run at 00:00:10Z because it was held since its import by admin at 00:00:00Z.");
  EXPECT_THAT(advice("settle", "00:00:10"), testing::HasSubstr("retick import release"));
}

}  // namespace
}  // namespace retick
