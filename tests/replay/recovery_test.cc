#include "history/recovery.h"

#include <gmock/gmock.h>

#include "journal/snapshots.h"
#include "schemas/snapshot_generated.h"
#include "tests/journal/stored_files.h"
#include "tests/replay/stories.h"
#include "tests/support/temp_folder.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Which fields of the snapshot's tables have been seen with other than their default. Only those can a round trip test.
class FieldsSeen {
 public:
  void add(const StateCut& cut) {
    must(encode_snapshot(cut, [&](ByteView bytes) {
      const auto* chunk = flatbuffers::GetRoot<snapshot::Chunk>(bytes.data());
      add("Basics", chunk->basics(), snapshot::Basics::VT_CALENDARS);
      add_all("Group", chunk->groups(), snapshot::Group::VT_EMPTY_SINCE_MS);
      add_all("Executor", chunk->executors(), snapshot::Executor::VT_SEEN_WALL_MS);
      add_all("Job", chunk->jobs(), snapshot::Job::VT_EXTRAS);
      add_all("Trigger", chunk->triggers(), snapshot::Trigger::VT_REPORTS);
      // A run has its report only between its Reported and its Closed, where no batch ends.
      add_all("Run", chunk->runs(), snapshot::Run::VT_DISPATCH);
      if (chunk->jobs() == nullptr) return Result<>();
      for (const auto* job : *chunk->jobs()) add("JobExtras", job->extras(), snapshot::JobExtras::VT_SCRIPTS);
      return Result<>();
    }));
  }

  std::vector<std::string> unseen() const {
    std::vector<std::string> fields;
    for (const auto& [field, seen] : seen_) {
      if (!seen) fields.push_back(field);
    }
    return fields;
  }

 private:
  void add(std::string_view name, const void* table, flatbuffers::voffset_t last) {
    for (flatbuffers::voffset_t field = 4; field <= last; field += 2) {
      seen_[fmt::format("{} field {}", name, field / 2 - 1)] |=
          table != nullptr && static_cast<const flatbuffers::Table*>(table)->CheckField(field);
    }
  }
  void add_all(std::string_view name, const auto* tables, flatbuffers::voffset_t last) {
    if (tables == nullptr) return;
    for (const auto* table : *tables) add(name, table, last);
  }

  std::map<std::string, bool> seen_;
};

class RecoveryTest : public testing::Test {
 protected:
  // Returns the sequence number of each.
  std::vector<Seq> take_snapshots(int count) {
    std::vector<Seq> seqs;
    for (int taken = 0; taken < count; ++taken) {
      builder.snapshot();
      seqs.push_back(builder.head().seq);
      builder.run_for(Millis{2'000});
    }
    return seqs;
  }

  Recovered expect_recovers() {
    Recovered recovered = must(recover(builder.journal()));
    EXPECT_EQ(recovered.head, builder.head());
    EXPECT_TRUE(encoded(recovered.state.cut()) == encoded(builder.state().cut()));
    return recovered;
  }

  TempFolder temp;
  fs::path data = temp.path() / "data";
  JournalBuilder builder{data};
};

TEST_F(RecoveryTest, OfANewJournalIsTheEmptyState) { EXPECT_EQ(expect_recovers().state.seq, 0U); }

TEST_F(RecoveryTest, BeginsAtTheNewestSnapshotAndCountsTheBytesSince) {
  short_story(builder);
  const std::uint64_t bytes_before = expect_recovers().journal_bytes;
  const Seq seq = take_snapshots(1)[0];
  const Recovered recovered = expect_recovers();
  EXPECT_EQ(recovered.snapshot_seq, seq);
  EXPECT_EQ(recovered.snapshot_bytes, fs::file_size(snapshot_file(data, seq)));
  EXPECT_THAT(recovered.warnings, IsEmpty());
  fs::remove(snapshot_file(data, seq));
  EXPECT_EQ(expect_recovers().journal_bytes, bytes_before + recovered.journal_bytes);

  builder.snapshot();
  EXPECT_EQ(expect_recovers().journal_bytes, 0U);
}

TEST_F(RecoveryTest, PassesOverDamagedSnapshots) {
  short_story(builder);
  const std::vector<Seq> seqs = take_snapshots(2);
  flip(snapshot_file(data, seqs[1]), fs::file_size(snapshot_file(data, seqs[1])) - 40);
  const Recovered recovered = expect_recovers();
  EXPECT_EQ(recovered.snapshot_seq, seqs[0]);
  EXPECT_THAT(recovered.warnings, ElementsAre(HasSubstr(snapshot_file(data, seqs[1]).string() + " is damaged")));

  fs::resize_file(snapshot_file(data, seqs[0]), 0);
  EXPECT_EQ(expect_recovers().warnings.size(), 2U);
}

TEST_F(RecoveryTest, PassesOverSnapshotsOfAnotherJournalOrFormat) {
  short_story(builder);
  JournalHead foreign = builder.head();
  foreign.chain[0] ^= 1U;
  must(save_snapshot(data, builder.state().cut(), foreign));
  EXPECT_THAT(expect_recovers().warnings, ElementsAre(HasSubstr("not taken from this journal")));
  builder.run_for(Millis{1'000});
  must(must(SnapshotWriter::create(data, {.format = kSnapshotFormat + 1, .head = builder.head()})).publish());
  EXPECT_THAT(expect_recovers().warnings, ElementsAre(HasSubstr("is in format"), HasSubstr("not taken from")));
}

TEST_F(RecoveryTest, FailsAtADamagedBatchOnlyIfItNeedsIt) {
  short_story(builder);
  builder.snapshot();
  const StoredBatch last = must(builder.journal().stored_batch(builder.head().seq));
  builder.run_for(Millis{1'000});
  flip_within(journal_file(data), last.bytes.view(), 100);
  expect_recovers();
  fs::remove(snapshot_file(data, last.last));
  EXPECT_THAT(error_message(recover(builder.journal())), HasSubstr(fmt::format("to {} cannot be read", last.last)));
}

TEST_F(RecoveryTest, NamesAnEventThatCannotFollow) {
  short_story(builder);
  const event::Dispatched stray(RunId{99}, JobId{1}, ExecutorId{1}, Pool::fast);
  copy_forged(builder.journal(), temp.path() / "forged", [&](const BatchHeader& header, auto& events, auto&) {
    if (header.last() == builder.head().seq) events.push_back(Event::of(stray));
  });
  EXPECT_THAT(error_message(recover(must(Journal::open(temp.path() / "forged")))),
              HasSubstr(fmt::format("event {} of the journal cannot follow", builder.head().seq + 1)));
}

TEST_F(RecoveryTest, StopsAtAnyEventOrInstant) {
  short_story(builder);
  const std::vector<Seq> seqs = take_snapshots(2);  // At 3 s and at 5 s.
  for (Seq seq = 0; seq <= builder.head().seq; ++seq) {
    ASSERT_EQ(must(recover(builder.journal(), {.seq = seq})).state.seq, seq);
  }
  const auto at = [&](int ms) {
    return must(recover(builder.journal(), {.time = JournalBuilder::kStart + Millis{ms}}));
  };
  EXPECT_EQ(at(-1).state.seq, 0U);
  EXPECT_EQ(at(1'999).state.last_run, RunId{1});
  EXPECT_EQ(at(2'000).state.last_run, RunId{2});
  EXPECT_EQ(at(4'500).state.last_run, RunId{4});
  EXPECT_EQ(at(4'500).snapshot_seq, seqs[0]);
}

TEST_F(RecoveryTest, ACancelledSnapshotLeavesNothing) {
  short_story(builder);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(save_snapshot(data, builder.state().cut(), builder.head(), stop.get_token()));
  EXPECT_TRUE(fs::is_empty(snapshot_folder(data)));
}

TEST_F(RecoveryTest, ASnapshotOfManyChunksRoundTrips) {
  builder.start();
  const Text action = JournalBuilder::shell(std::string(2'000, 'x'));
  for (int job = 0; job < 500; ++job)
    builder.add_job(JournalBuilder::every(std::to_string(job), Millis{1'000}), action);
  builder.advance(Millis{1'000});
  builder.snapshot();
  const Recovered recovered = expect_recovers();
  EXPECT_GT(recovered.snapshot_bytes, 1'000'000U);
  EXPECT_EQ(recovered.state.runs.size(), 500U);
  EXPECT_EQ(recovered.state.find_job("499")->id, JobId{500});
}

// What a snapshot forgot would show as another decision, even if both ways of the codec agreed.
TEST_F(RecoveryTest, AnEngineLoadedFromAnySnapshotDecidesTheSame) {
  constexpr std::uint32_t kTurns = 70;
  std::vector<DispatchOrder> open;
  std::vector<Recovered> loaded;
  FieldsSeen fields;
  for (std::uint32_t turn = 0; turn < kTurns; ++turn) {
    eventful_turn(builder, turn, open);
    builder.snapshot();
    loaded.push_back(expect_recovers());
    ASSERT_EQ(loaded.back().snapshot_seq, builder.head().seq);
    fields.add(builder.state().cut());
  }
  EXPECT_THAT(fields.unseen(), IsEmpty());
  for (std::uint32_t turn = 0; turn + 1 < kTurns; ++turn) {
    const JournalHead& end = loaded[std::min(turn + 8, kTurns - 1)].head;
    JournalHead head = loaded[turn].head;
    Engine engine(std::move(loaded[turn].state));
    BatchCursor cursor = builder.journal().forwards(head.seq + 1, end.seq);
    while (const Batch* batch = must(cursor.next())) {
      engine.begin_batch();
      batch->events.for_each([&](const Event& event) {
        if (is_input(event.kind)) engine.step(event);
      });
      BatchEncoder().encode(engine.events().list(), batch->header.epoch, head);
    }
    ASSERT_EQ(head, end) << "from turn " << turn;
  }
}

}  // namespace
}  // namespace retick
