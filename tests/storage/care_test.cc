// Exports, pruning, backup and salvage, on journals that a real engine writes.
#include <gmock/gmock.h>

#include "engine/snapshot/codec.h"
#include "history/export/export.h"
#include "journal/base.h"
#include "journal/folder.h"
#include "journal/snapshots.h"
#include "server/storage/backup.h"
#include "server/storage/pruner.h"
#include "server/storage/salvage.h"
#include "server/storage/staging.h"
#include "tests/journal/stored_files.h"
#include "tests/support/journal_builder.h"
#include "tests/support/temp_folder.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;

std::string bytes_of(const State& state) {
  std::string all;
  must(encode_snapshot(state.cut(), [&](ByteView chunk) -> Result<> {
    all += as_chars(chunk);
    return {};
  }));
  return all;
}

std::string state_at(const Journal& journal, Seq seq) { return bytes_of(must(recover(journal, {.seq = seq})).state); }

Result<std::vector<Bytes>> batches_of(BatchCursor cursor) {
  std::vector<Bytes> all;
  while (true) {
    RETICK_LET(batch, cursor.next());
    if (batch == nullptr) return all;
    all.emplace_back(batch->stored);
  }
}

template <typename T>
bool not_kept(const Result<T>& result) {
  return !result && is_not_kept(result.error());
}

// Four stretches of ten seconds, with a snapshot after each but the last.
class Storage : public testing::Test {
 protected:
  Storage() {
    builder->start();
    builder->add_executor("a");
    builder->add_job(JournalBuilder::every("report", 1s), JournalBuilder::shell("echo hunter2"), true);
    builder->commit({{"token/admin", "hash 0 0"}});
    for (int stretch = 0; stretch < 4; ++stretch) {
      builder->run_for(10s);
      if (stretch < 3) builder->snapshot();
      ends.push_back(builder->head().seq);
    }
    whole = must(batches_of(builder->journal().forwards()));
  }

  Journal journal() const { return must(Journal::open(data)); }
  Journal original() const { return Journal::in_memory(whole); }

  Pruner pruner(Retention retention) {
    return {JournalCutter(builder->writer()), std::move(retention), [this](const Bytes& command) -> Result<> {
              if (!can_record) return fail("killed");
              recorded.push_back(Event::of(command).as<command::Pruned>()->through());
              return {};
            }};
  }

  // Returns the first event of that batch.
  Seq damage_batch_after(Seq seq) {
    const Bytes stored = must(original().stored_batch(seq + 1)).bytes;
    flip_within(journal_file(data), stored.view(), stored.size() - 9);
    return BatchHeader::of(stored.view()).first;
  }

  Salvaged salvaged() {
    Salvaged report = must(salvage(data)).value();
    EXPECT_EQ(state_at(journal(), report.kept.last), state_at(original(), report.kept.last));
    EXPECT_TRUE(must(recover(must(JournalWriter::open(data)).journal())).state.held);
    EXPECT_FALSE(must(salvage(data)));
    return report;
  }

  TempFolder temp;
  fs::path data = temp.path() / "data";
  fs::path file = temp.path() / "export.retick";
  std::optional<JournalBuilder> builder{data};
  std::vector<Seq> ends;
  std::vector<Bytes> whole;
  std::vector<Seq> recorded;
  bool can_record = true;
};

TEST_F(Storage, AnExportOfARangeHasItsStatesAndNothingEarlier) {
  const Exported done = must(write_export(journal(), file, {.first = ends[0] + 1, .last = ends[2]}));
  const Journal part = must(Journal::open(file));
  EXPECT_EQ(must(part.start()), done.start);
  EXPECT_EQ(done.start.head.seq, ends[0]);
  EXPECT_EQ(must(part.head()).seq, ends[2]);
  for (const Seq seq : {ends[0], ends[1] + 1, ends[2]}) EXPECT_EQ(state_at(part, seq), state_at(journal(), seq));
  EXPECT_EQ(must(batches_of(part.forwards())).size(), done.batches);
  EXPECT_EQ(must(batches_of(part.backwards())).size(), done.batches);
  EXPECT_TRUE(must(part.side_records()).empty());
  EXPECT_TRUE(not_kept(recover(part, {.seq = ends[0] - 1})));
  EXPECT_TRUE(not_kept(recover(part, {.time = JournalBuilder::kStart})));
  EXPECT_TRUE(not_kept(batches_of(part.forwards(1))));
  EXPECT_TRUE(not_kept(batches_of(part.backwards(kLastSeq, 1))));
  EXPECT_TRUE(not_kept(write_export(part, temp.path() / "none", {.last = 3})));

  const Instant since = JournalBuilder::kStart + 15s;
  const Exported again = must(write_export(part, temp.path() / "again", {.since = since, .until = since + 2s}));
  EXPECT_EQ(again.start.time, since - 1s);
  EXPECT_EQ(again.end_time, since + 2s);
  EXPECT_THAT(error_message(write_export(part, file, {.since = since + 1h})), HasSubstr("no event"));
}

TEST_F(Storage, ACursorSeeksInAnExportOfManyBlocks) {
  for (int job = 0; job < 12; ++job) {
    builder->add_job(JournalBuilder::every(std::to_string(job), 1h), JournalBuilder::shell(std::string(100'000, 'x')));
    builder->commit();
  }
  must(write_export(journal(), file));
  const Journal copy = must(Journal::open(file));
  for (Seq seq = ends[3]; seq <= builder->head().seq; ++seq) {
    EXPECT_EQ(must(copy.stored_batch(seq)).last, must(journal().stored_batch(seq)).last);
  }
  EXPECT_EQ(must(batches_of(copy.backwards())).size(), whole.size() + 12);
}

TEST_F(Storage, RedactionLeavesNoTextAndTheSameChain) {
  builder->add_job(JournalBuilder::every("late", 1s), JournalBuilder::shell("echo hunter2"));
  builder->commit();
  for (const bool redact : {false, true}) {
    must(write_export(journal(), file, {.first = ends[0] + 1, .redact = redact}));
    const Journal part = must(Journal::open(file));
    EXPECT_EQ(part.is_redacted(), redact);
    EXPECT_EQ(must(recover(part)).head, builder->head());
    EXPECT_EQ(bytes_of(must(recover_base(part)).state).contains("hunter2"), !redact);
    EXPECT_EQ(as_chars(must(batches_of(part.backwards())).front().view()).contains("hunter2"), !redact);
  }
}

TEST_F(Storage, EveryByteOfAnExportIsChecked) {
  const std::uint64_t size = must(write_export(journal(), file, {.first = ends[3] - 3})).bytes;
  const auto read = [&]() -> Result<> {
    RETICK_LET(part, Journal::open(file));
    return check_journal(part);
  };
  must(read());
  for (std::size_t offset = 0; offset < size; ++offset) {
    flip(file, offset);
    EXPECT_THAT(error_message(read()), HasSubstr("damaged")) << offset;
    flip(file, offset);
  }
  for (const std::uint64_t length : {size + 1, size - 1, size / 2, std::uint64_t{20}, std::uint64_t{0}}) {
    fs::resize_file(file, length);
    EXPECT_THAT(error_message(read()), HasSubstr("damaged")) << length;
  }
}

TEST_F(Storage, PruningByAgeArchivesWhatItCutsAndOvertakesACursor) {
  BatchCursor slow = journal().forwards();
  must(slow.next());
  Pruner by_age = pruner({.age = 15s, .archive = temp.path() / "archive"});
  EXPECT_TRUE(must(by_age.prune()));
  EXPECT_FALSE(must(by_age.prune()));
  EXPECT_EQ(recorded, std::vector{ends[1]});
  EXPECT_EQ(must(by_age.status()).since, JournalBuilder::kStart + 20s);
  EXPECT_EQ(must(list_snapshots(data)), std::vector{ends[2]});
  EXPECT_TRUE(not_kept(slow.next()));
  EXPECT_TRUE(not_kept(recover(journal(), {.seq = ends[1] - 1})));
  EXPECT_EQ(state_at(journal(), ends[1] + 2), state_at(original(), ends[1] + 2));

  EXPECT_TRUE(must(pruner({.age = 5s, .archive = temp.path() / "archive"}).prune()));
  const std::vector<std::string> names = must(names_in(temp.path() / "archive"));
  ASSERT_EQ(names.size(), 2U);
  const Journal second = must(Journal::open(temp.path() / "archive" / names[1]));
  EXPECT_EQ(must(must(Journal::open(temp.path() / "archive" / names[0])).head()), must(second.start()).head);
  EXPECT_EQ(state_at(second, kLastSeq), state_at(journal(), ends[2]));
  EXPECT_EQ(must(names_in(base_folder(data))).size(), 2U);
}

TEST_F(Storage, AJumpOfTheWallClockPrunesNothing) {
  builder->jump(24h * 3'650, 1s);
  builder->run_for(5s);
  EXPECT_FALSE(must(pruner({.age = 1h}).prune()));
}

TEST_F(Storage, NothingIsCutUnlessItIsVerifiedAndArchived) {
  must(replace_file(file, "not a folder"));
  EXPECT_THAT(error_message(pruner({.age = 15s, .archive = file}).prune()), HasSubstr(file.string()));

  Recovered wrong = must(recover(journal(), {.seq = ends[1]}));
  wrong.state.held = true;
  must(save_snapshot(data, wrong.state.cut(), wrong.head));
  EXPECT_THAT(error_message(pruner({.age = 15s}).prune()), HasSubstr("is not the state that the events lead to"));

  damage_batch_after(ends[0] / 2);
  EXPECT_THAT(error_message(pruner({.age = 15s}).prune()), HasSubstr("retick salvage"));
  EXPECT_FALSE(must(journal().start()).has_base());
}

TEST_F(Storage, AnInterruptedCutIsRecordedAndFinishedLater) {
  can_record = false;
  EXPECT_FALSE(pruner({.age = 15s}).prune());
  EXPECT_EQ(must(batches_of(journal().forwards())).size(), must(batches_of(journal().backwards())).size());
  must(check_journal(journal()));
  can_record = true;
  EXPECT_FALSE(must(pruner({}).prune()));
  EXPECT_EQ(recorded, std::vector{ends[1]});
  EXPECT_FALSE(must(JournalCutter(builder->writer()).has_leftovers()));
}

TEST_F(Storage, EitherCopyOfTheBaseIsEnoughAndMendsTheOther) {
  must(pruner({.age = 15s}).prune());
  for (const fs::path& copy : base_files(data, ends[1])) {
    flip(copy, fs::file_size(copy) / 2);
    EXPECT_EQ(state_at(journal(), ends[1]), state_at(original(), ends[1]));
    EXPECT_THAT(error_message(journal().check_base()), HasSubstr(copy.string()));
    must(pruner({}).prune());
    must(journal().check_base());
  }
  for (const fs::path& copy : base_files(data, ends[1])) fs::resize_file(copy, 100);
  EXPECT_THAT(error_message(recover_base(journal())), HasSubstr("retick salvage"));
  builder.reset();
  EXPECT_EQ(salvaged().kept.last, ends[3]);
}

TEST_F(Storage, TheFileShrinksOnlyWhileNobodyReadsIt) {
  builder->add_job(JournalBuilder::every("large", 1h), JournalBuilder::shell(std::string(1 << 20, 'x')));
  builder->snapshot();
  builder->run_for(10s);
  must(pruner({.age = 5s}).prune());
  const std::string state = bytes_of(builder->state());
  builder.reset();
  {
    const Journal reader = journal();
    EXPECT_THAT(error_message(shrink_journal(data, 1 << 19)), HasSubstr("reading"));
  }
  EXPECT_TRUE(must(shrink_journal(data, 1 << 19)));
  EXPECT_LT(fs::file_size(journal_file(data)), 1U << 19);
  EXPECT_EQ(must(journal().side_records()).size(), 1U);
  EXPECT_EQ(bytes_of(JournalBuilder(data).state()), state);
}

TEST_F(Storage, ARestoreHoldsJobsAndRaisesRunIds) {
  must(pruner({.age = 15s}).prune());
  const fs::path backup = temp.path() / "backup";
  const fs::path restored = temp.path() / "restored";
  EXPECT_EQ(must(back_up(data, backup)).head, builder->head());
  EXPECT_THAT(error_message(back_up(data, backup)), HasSubstr("not empty"));
  EXPECT_THAT(error_message(back_up(data, data / "inside")), HasSubstr("lies in the data folder"));
  EXPECT_THAT(error_message(restore(backup, data)), HasSubstr("not empty"));
  EXPECT_THAT(error_message(restore(data, restored)), HasSubstr("not a finished backup"));

  // What a kill leaves is not taken for a new data folder, and is no obstacle.
  fs::create_directories(staging_folder(restored) / "base");
  EXPECT_THAT(error_message(JournalWriter::open(restored)), HasSubstr("not finished"));
  must(restore(backup, restored));
  JournalBuilder after(restored);
  EXPECT_EQ(state_at(after.journal(), ends[1] + 1), state_at(original(), ends[1] + 1));
  EXPECT_EQ(must(after.journal().side_records()), must(journal().side_records()));
  EXPECT_TRUE(after.state().held);
  EXPECT_GT(std::to_underlying(after.state().last_run), 1'000'000'000'000'000U);
}

TEST_F(Storage, SalvageKeepsThePrefixBeforeLateDamageAndSetsTheRestAside) {
  builder.reset();
  const Seq lost = damage_batch_after(ends[2] + 20);
  const std::string damaged = must(read_file(journal_file(data)));
  const Salvaged report = salvaged();
  EXPECT_EQ(report.kept.first, 1U);
  EXPECT_EQ(report.kept.last, lost - 1);
  ASSERT_EQ(report.left_out.size(), 1U);
  EXPECT_EQ(report.left_out[0].events.last, ends[3]);
  EXPECT_EQ(report.left_out[0].intact, ends[3] - must(original().stored_batch(lost)).last);
  EXPECT_EQ(must(read_file(journal_file(report.damaged_files))), damaged);
  EXPECT_EQ(must(journal().side_records()).size(), 1U);
}

TEST_F(Storage, SalvageKeepsTheNewestStateAfterEarlyDamageAndExportsWhatCameBefore) {
  builder.reset();
  const Seq lost = damage_batch_after(ends[0] + 20);
  const Salvaged report = salvaged();
  EXPECT_EQ(report.kept.first, ends[1] + 1);
  EXPECT_EQ(report.kept.last, ends[3]);
  ASSERT_EQ(report.left_out.size(), 2U);
  EXPECT_EQ(state_at(must(Journal::open(report.left_out[0].file)), kLastSeq), state_at(original(), lost - 1));
  EXPECT_EQ(report.left_out[1].events.first, lost);
}

TEST_F(Storage, SalvageNeedsNoTreeToFindEveryBatch) {
  builder.reset();
  std::string contents = must(read_file(journal_file(data)));
  std::fill_n(contents.begin(), 2 * getpagesize(), 0);
  must(replace_file(journal_file(data), contents));
  const Salvaged report = salvaged();
  EXPECT_EQ(report.kept.first, 1U);
  EXPECT_EQ(report.kept.last, ends[3]);
  EXPECT_FALSE(report.credentials_kept);
}

TEST_F(Storage, SalvageOfAnEmptiedFileKeepsTheNewestSoundSnapshot) {
  builder.reset();
  fs::resize_file(journal_file(data), 0);
  flip(snapshot_file(data, ends[2]), 100);
  const Salvaged report = salvaged();
  EXPECT_EQ(report.kept.last, ends[1]);
  EXPECT_EQ(report.left_out.back().events.last, ends[3]);
}

TEST_F(Storage, SalvageDropsTheTokensOfAGroupThatIsLost) {
  builder->command([](auto& b) { return command::CreateAddGroupDirect(b, GroupId{2}, "late"); });
  builder->commit({{"token/late", "hash 2 0"}, {"token/executor", "hash 1 0"}});
  builder.reset();
  damage_batch_after(ends[3] - 1);
  salvaged();
  EXPECT_THAT(must(journal().side_records()),
              testing::ElementsAre(testing::Key("token/admin"), testing::Key("token/executor")));
}

}  // namespace
}  // namespace retick
