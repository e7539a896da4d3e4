// The replay commands, through the real program.
#include <boost/json/serialize.hpp>

#include "base/files.h"
#include "history/replay/start.h"
#include "journal/snapshots.h"
#include "tests/harness/checks.h"
#include "tests/journal/stored_files.h"
#include "tests/replay/stories.h"

namespace retick {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;
namespace json = boost::json;

// Every byte that the export gives once it is unpacked.
std::string unpacked(const fs::path& file) {
  const Journal journal = must(Journal::open(file));
  std::string bytes;
  if (JournalBase base = must(journal.open_base()); base.start.has_base()) {
    for (ByteView chunk; !(chunk = must(base.next_chunk())).empty();) bytes += as_chars(chunk);
  }
  BatchCursor cursor = journal.forwards();
  while (const Batch* batch = must(cursor.next())) bytes += as_chars(batch->stored);
  return bytes;
}

// From 00:00:00: `report` runs every 10 s, and hangs at 00:00:30. The server is down from 00:00:35 to 00:01:35.
class ReplayCommands : public testing::Test {
 protected:
  ReplayCommands() {
    JournalBuilder builder(data_);
    builder.start();
    builder.add_executor("one");
    builder.add_job(JournalBuilder::every("report", 10s), JournalBuilder::shell("echo SECRET-old"), true);
    builder.add_job(JournalBuilder::every("hourly", 1h));
    builder.commit({{"token/admin", "SECRET-token"}});
    builder.run_for(25s);
    builder.snapshot();
    snapshot_ = builder.head().seq;
    builder.advance(10s);
    builder.start(1min);
    builder.add_executor("one");
    builder.report(builder.take_dispatches().at(0), Status::failed, "SECRET-message");
    builder.add_job(JournalBuilder::every("report", 20s), JournalBuilder::shell("echo SECRET-new"));
    builder.command([](auto& b) { return command::CreateRunJob(b, JobId{2}); }, JournalBuilder::shell("SECRET-param"));
    builder.run_for(30s);
    builder.command([](auto& b) { return command::CreateStopped(b); });
    builder.commit();
  }

  static Finished replay_on(const fs::path& data, const Words& words, const std::string& zone = "UTC") {
    return run_retick(Words{"replay"} + words + Words{"--data", data}, {"TZ=" + zone});
  }
  Finished replay(const Words& words) const { return replay_on(data_, words); }
  json::object answer(const Words& words) const { return objects(replay(words + Words{"--json"})).at(0); }
  static std::string at(const std::string& time) { return "2027-01-01T00:" + time + "Z"; }

  TempFolder folder_;
  fs::path data_ = folder_.path() / "data";
  std::string file_ = folder_.path() / "part.retick";
  Seq snapshot_ = 0;
};

TEST_F(ReplayCommands, StateShowsEachPartAtAnInstant) {
  const json::object before = answer({"state", "--at", at("00:27.500")});
  EXPECT_EQ(before.at("server"), "running");
  EXPECT_EQ(before.at("jobs").at("total"), 2);
  EXPECT_EQ(before.at("ring").at("total"), 1);
  EXPECT_EQ(before.at("ring").at("items").at(0).at("fires").as_string(), at("00:30"));
  EXPECT_EQ(before.at("runs").at("total"), 0);

  const Finished during = replay({"state", "--at", at("00:31")});
  EXPECT_TRUE(prints(during, "report  default  every 10s  active  2027-01-01 00:00:40  1"));
  EXPECT_TRUE(prints(during, "3   report  2027-01-01 00:00:30  slot   1        dispatched  one"));
  EXPECT_TRUE(prints(during, "fast  65536  1"));
  EXPECT_TRUE(prints(replay({"state", "--limit", "1"}), "... and 1 more"));
  EXPECT_EQ(answer({"state", "--at", at("00:31"), "--job", "hourly"}).at("runs").at("total"), 0);
  EXPECT_EQ(answer({"state", "--seq", "4"}).at("jobs").at("total"), 0);
}

TEST_F(ReplayCommands, StateSaysWhenThereWasNoServerOrNoHistory) {
  EXPECT_TRUE(prints(replay({"state", "--at", at("01:00")}),
                     "The server was down from 2027-01-01 00:00:35 to 2027-01-01 00:01:35, after a crash."));
  EXPECT_TRUE(prints(replay({"state", "--at", at("30:00")}), "it stopped cleanly at 2027-01-01 00:02:05"));
  EXPECT_TRUE(remarks(replay({"state", "--at", "2020-01-01"}), 1, "had not begun"));
  EXPECT_TRUE(remarks(replay({"state", "--seq", "99999"}), 1, "there is no event 99999"));
  EXPECT_TRUE(remarks(replay({"state", "--job", "nope"}), 1, "no job named \"nope\""));
  EXPECT_TRUE(remarks(replay({"state", "--diff", "soon"}), 2, "--diff"));
  EXPECT_TRUE(remarks(replay({"state", "--step"}), 2, "job"));
}

TEST_F(ReplayCommands, DiffAndStepsShowWhatChanged) {
  const Finished diff = replay({"state", "--at", at("00:31"), "--diff", at("02:00")});
  EXPECT_TRUE(prints(diff, "every: 10s -> 20s"));
  EXPECT_TRUE(prints(diff, "3 (report)  closed"));
  EXPECT_FALSE(diff.out.contains("hourly"));
  EXPECT_TRUE(prints(replay({"state", "--from", at("00:21"), "--to", at("00:24")}), "Nothing differs."));

  const Finished steps = replay({"state", "--step", "--job", "report", "--at", at("00:10"), "--limit", "3"});
  EXPECT_TRUE(prints(steps, "next: 2027-01-01 00:00:10 -> 2027-01-01 00:00:20"));
  EXPECT_TRUE(prints(steps, "run 1 status: dispatched -> running"));
  const json::object page = answer({"state", "--step", "--job", "report", "--at", at("00:10"), "--limit", "3"});
  const json::object rest = answer({"state", "--step", "--job", "report", "--from", json::serialize(page.at("next"))});
  EXPECT_EQ(rest.at("items").at(0).at("kind"), "reported");
}

TEST_F(ReplayCommands, VerifyBeginsAtTheNearestSnapshotAndSaysSo) {
  const json::object all = answer({"verify"});
  EXPECT_EQ(all.at("trusted"), "nothing");
  EXPECT_EQ(all.at("snapshots"), 1);
  EXPECT_TRUE(prints(replay({"verify", "--since", at("00:32")}), fmt::format("the snapshot at event {}", snapshot_)));
  EXPECT_EQ(answer({"verify", "--until", at("00:20")}).at("to").as_string(), at("00:20"));
  EXPECT_TRUE(remarks(replay({"verify", "--from", "99999"}), 1, "no event in that range"));
  EXPECT_TRUE(remarks(replay({"verify", "--from", "9", "--to", "3"}), 2, "--to"));

  // Damage counts only in a range that has it, and a damaged snapshot is not trusted.
  flip(snapshot_file(data_, snapshot_), 200);
  EXPECT_TRUE(prints(replay({"verify", "--until", at("00:20")})));
  EXPECT_TRUE(remarks(replay({"verify", "--since", at("00:32")}), 1, "is damaged"));
}

TEST_F(ReplayCommands, WhatIfListsSlotsAndAssumptions) {
  const Finished changed = replay({"what-if", "report", "--retries", "1", "--assume-duration", "2s"});
  EXPECT_TRUE(prints(changed, "retries: 0 -> 1"));
  EXPECT_TRUE(prints(changed, "failed, sent 00:00:30 to one"));
  EXPECT_TRUE(prints(changed, "succeeded, sent 00:00:30 to one, 2 attempts [assumed]"));
  EXPECT_TRUE(prints(changed, "succeeds and takes 2s"));
  EXPECT_TRUE(prints(replay({"what-if", "report"}), "No slot changes."));
  EXPECT_TRUE(remarks(replay({"what-if", "report", "--misfire", "al"}), 2, "--misfire"));
  EXPECT_TRUE(remarks(replay({"what-if", "report", "--assume-result", "x"}), 2, "--assume-result"));
}

TEST_F(ReplayCommands, AnExportGivesTheSameAnswersInAnyZone) {
  ASSERT_TRUE(prints(replay({"export", file_, "--since", at("00:28")}), "Exported events"));
  for (const Words& words : {Words{"state", "--at", at("01:00")}, Words{"state", "--from", at("00:31")},
                             Words{"state", "--step", "--job", "report", "--at", at("00:30")},
                             Words{"what-if", "report", "--cron", "*/7 * * * * ?", "--since", at("00:29")}}) {
    EXPECT_EQ(objects(replay_on(file_, words + Words{"--json"}, "Asia/Kathmandu")).at(0), answer(words));
  }
  EXPECT_TRUE(prints(replay_on(file_, {"verify"}, "Asia/Kathmandu"), "the base at event"));
  EXPECT_TRUE(remarks(replay_on(file_, {"state", "--at", at("00:05")}), 1, "no longer kept"));
  EXPECT_TRUE(remarks(replay_on(file_, {"verify", "--until", at("00:05")}), 1, "no longer kept"));
  EXPECT_TRUE(prints(replay_on(file_, {"export", file_ + "2", "--since", at("01:40")})));
  EXPECT_TRUE(prints(replay_on(file_ + "2", {"verify"})));
}

TEST_F(ReplayCommands, EachOpensABackup) {
  const fs::path backup = folder_.path() / "backup";
  ASSERT_TRUE(prints(run_retick({"backup", backup, "--data", data_})));
  for (const Words& words : {Words{"state", "--at", at("00:31")}, Words{"what-if", "report", "--retries", "1"}}) {
    EXPECT_EQ(objects(replay_on(backup, words + Words{"--json"})).at(0), answer(words));
  }
  EXPECT_TRUE(prints(replay_on(backup, {"verify", "--since", at("00:32")})));
  EXPECT_TRUE(prints(replay_on(backup, {"export", file_})));
}

TEST_F(ReplayCommands, TheHistoryCommandsOpenAnExport) {
  ASSERT_TRUE(prints(replay({"export", file_, "--since", at("00:28"), "--redact"})));
  const auto on_file = [&](const Words& words) {
    return run_retick(words + Words{"--data", file_}, {"TZ=Asia/Tokyo"});
  };
  EXPECT_TRUE(prints(on_file({"why", "report", "--at", at("00:50"), "--json"}), "server_down"));
  EXPECT_TRUE(prints(on_file({"runs", "--job", "report"}), "failed"));
  EXPECT_TRUE(prints(on_file({"audit", "--job", "report"}), "triggered"));
}

TEST_F(ReplayCommands, ARedactedExportVerifiesAndHasNoText) {
  const std::string plain = file_ + ".plain";
  ASSERT_TRUE(prints(replay({"export", plain, "--since", at("00:28")})));
  for (const char* text : {"SECRET-old", "SECRET-new", "SECRET-param", "SECRET-message"}) {
    EXPECT_TRUE(unpacked(plain).contains(text)) << text;
  }
  EXPECT_FALSE((unpacked(plain) + must(read_file(plain))).contains("SECRET-token"));

  ASSERT_TRUE(prints(replay({"export", file_, "--since", at("00:28"), "--redact"})));
  EXPECT_FALSE((unpacked(file_) + must(read_file(file_))).contains("SECRET"));
  EXPECT_TRUE(prints(replay_on(file_, {"verify"}), "it is redacted"));
  EXPECT_TRUE(prints(replay_on(file_, {"what-if", "report", "--retries", "1"}), "2 attempts"));
  EXPECT_TRUE(prints(replay_on(file_, {"state", "--from", at("00:31")}), "every: 10s -> 20s"));
}

TEST_F(ReplayCommands, ExportNeverOverwritesSilently) {
  must(replace_file(file_, "mine"));
  must(replace_file(file_ + ".tmp", "mine too"));
  EXPECT_TRUE(remarks(replay({"export", file_}), 1, "exists already"));
  EXPECT_TRUE(remarks(replay({"export", file_, "--force", "--from", "99999"}), 1, "no event in that range"));
  EXPECT_EQ(must(read_file(file_)), "mine");
  EXPECT_TRUE(prints(replay({"export", file_, "--force"})));
  EXPECT_TRUE(prints(replay_on(file_, {"verify"})));
  EXPECT_TRUE(remarks(replay_on(file_, {"export", file_, "--force"}), 1, "is being read"));
  EXPECT_TRUE(remarks(replay({"export", journal_file(data_), "--force"}), 1, "lies in the data folder"));
  EXPECT_TRUE(remarks(replay({"export", data_ / "snapshots" / "new"}), 1, "lies in the data folder"));
  EXPECT_TRUE(prints(replay({"verify"})));
  EXPECT_EQ(must(read_file(file_ + ".tmp")), "mine too");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 3);
}

}  // namespace
}  // namespace retick
