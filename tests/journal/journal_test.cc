#include "journal/journal.h"

#include <gmock/gmock.h>
#include <lmdb.h>
#include <sys/resource.h>

#include <deque>
#include <future>
#include <thread>

#include "journal/disk_log.h"
#include "journal/snapshots.h"
#include "tests/journal/stored_files.h"
#include "tests/support/temp_folder.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

// Each event is a Tick that holds its own sequence number; the first has the text.
Bytes make_batch(JournalHead& head, std::size_t count, const Text& text = {}, std::uint64_t epoch = 1) {
  EventBuffer events;
  for (std::size_t place = 0; place < count; ++place) {
    const event::Tick tick(static_cast<std::int64_t>(head.seq + 1 + place), 0, Reason::none);
    events.add(Event::of(tick, place == 0 ? text.view() : TextView()));
  }
  return BatchEncoder().encode(events.list(), epoch, head);
}

Bytes append(JournalWriter& writer, std::size_t count, std::vector<SideRecord> records = {}) {
  JournalHead head = writer.head();
  const Commit commit{make_batch(head, count), std::move(records)};
  must(writer.append(1, writer.head().seq, commit));
  return commit.batch;
}

// The first sequence number of each batch.
Result<std::vector<Seq>> walk(BatchCursor cursor) {
  std::vector<Seq> firsts;
  while (true) {
    const Result<const Batch*> batch = cursor.next();
    RETICK_TRY(batch);
    if (*batch == nullptr) return firsts;
    firsts.push_back((*batch)->header.first);
    EXPECT_EQ((*batch)->events.all<event::Tick>().back().wall_us(), (*batch)->header.last());
  }
}

Bytes flipped(const Bytes& bytes, std::size_t offset, std::uint8_t mask) {
  std::vector<std::uint8_t> copy(bytes.view().begin(), bytes.view().end());
  copy[offset] ^= mask;
  return Bytes(ByteView(copy));
}

TEST(Batch, RoundTripsAndMovesTheHead) {
  JournalHead head;
  make_batch(head, 2);
  const JournalHead before = head;
  const Bytes stored = make_batch(head, 3, Text::seal(as_bytes("hello")), 4);
  const Batch batch = must(Batch::decode(stored.view()));
  EXPECT_EQ(stored.size() % 8, 0U);
  EXPECT_TRUE(batch.header.follows(before));
  EXPECT_EQ(batch.header.head(), head);
  EXPECT_EQ(head.seq, 5U);
  EXPECT_EQ(head.epoch, 4U);
  EXPECT_EQ(as_chars(batch.events.texts.at(0).text.bytes()), "hello");
}

TEST(Batch, HoldsEventsThatAreAlignedToLessThanEight) {
  EventBuffer events;
  for (int count = 0; count < 4; ++count) {
    events.add(Event::of(event::Heartbeat(ExecutorId{1})));
    events.add(Event::of(event::PresenceChanged(ExecutorId{1}, event::Presence::away)));
    events.add(Event::of(event::Doubted(RunId{1}, JobId{1}, Reason::disconnected)));
    JournalHead head;
    EXPECT_EQ(error_message(Batch::decode(BatchEncoder().encode(events.list(), 1, head).view())), "(no error)");
  }
}

TEST(Batch, NoticesEveryFlippedBitAsDamage) {
  JournalHead head;
  const Bytes stored = make_batch(head, 3, Text::seal(as_bytes("odd")));
  for (std::size_t bit = 0; bit < stored.size() * 8; ++bit) {
    const Bytes damaged = flipped(stored, bit / 8, static_cast<std::uint8_t>(1U << bit % 8));
    ASSERT_THAT(error_message(Batch::decode(damaged.view())), HasSubstr("damaged")) << "bit " << bit;
  }
}

TEST(Batch, KeepsItsChainWhenRedactedButNotWithAnotherText) {
  const Text text = Text::seal(as_bytes("secret"));
  JournalHead whole;
  JournalHead redacted;
  JournalHead other;
  make_batch(whole, 2, text);
  const Bytes stored = make_batch(redacted, 2, Text(TextView(text.view().digest())));
  make_batch(other, 2, Text::seal(as_bytes("public")));
  EXPECT_TRUE(Batch::decode(stored.view()));
  EXPECT_EQ(whole, redacted);
  EXPECT_NE(whole, other);
}

TEST(Batch, OfANewerFormatSaysSo) {
  const BatchHeader header{.format = kBatchFormat + 1};
  const Bytes stored(ByteView(reinterpret_cast<const std::uint8_t*>(&header), sizeof header));
  EXPECT_THAT(error_message(Batch::decode(stored.view())), AllOf(HasSubstr("format 2"), HasSubstr("newer retick")));
}

class JournalTest : public testing::Test {
 protected:
  JournalWriter open_writer() { return must(JournalWriter::open(data)); }

  // Batches of three events each.
  std::vector<Bytes> fill(int batches) {
    JournalWriter writer = open_writer();
    std::vector<Bytes> stored;
    stored.reserve(batches);
    for (int batch = 0; batch < batches; ++batch) stored.push_back(append(writer, 3));
    return stored;
  }

  void expect_refusal(const testing::Matcher<std::string>& message) {
    EXPECT_THAT(error_message(Journal::open(data)), message);
    EXPECT_THAT(error_message(JournalWriter::open(data)), message);
  }

  TempFolder temp;
  fs::path data = temp.path() / "data";
  fs::path file = journal_file(data);
};

TEST_F(JournalTest, BeginsEmptyAndPrivate) {
  EXPECT_THAT(error_message(Journal::open(data)), HasSubstr("there is no journal in " + data.string()));
  const Journal journal = open_writer().journal();
  EXPECT_EQ(must(journal.head()), JournalHead());
  EXPECT_THAT(must(walk(journal.forwards())), IsEmpty());
  EXPECT_THAT(must(walk(journal.backwards())), IsEmpty());
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(JournalTest, WalksBothWaysBetweenAnyEvents) {
  fill(4);
  const Journal journal = must(Journal::open(data));
  EXPECT_EQ(must(journal.head()).seq, 12U);
  EXPECT_THAT(must(walk(journal.forwards())), ElementsAre(1, 4, 7, 10));
  EXPECT_THAT(must(walk(journal.forwards(6, 7))), ElementsAre(4, 7));
  EXPECT_THAT(must(walk(journal.forwards(13))), IsEmpty());
  EXPECT_THAT(must(walk(journal.backwards())), ElementsAre(10, 7, 4, 1));
  EXPECT_THAT(must(walk(journal.backwards(7, 6))), ElementsAre(7, 4));
  EXPECT_THAT(must(walk(journal.backwards(0))), IsEmpty());
}

TEST_F(JournalTest, WalksOverManyBatchesOfMixedSizes) {
  JournalWriter writer = open_writer();
  std::vector<Seq> firsts;
  for (std::size_t batch = 0; batch < 200; ++batch) {
    firsts.push_back(writer.head().seq + 1);
    append(writer, batch % 70 == 9 ? 15'000 : 1 + batch);
  }
  EXPECT_EQ(must(walk(writer.journal().forwards())), firsts);
  EXPECT_EQ(must(walk(writer.journal().backwards())), std::vector(firsts.rbegin(), firsts.rend()));
  EXPECT_TRUE(writer.journal().check_search(writer.head().seq));
}

TEST_F(JournalTest, AWaitingCursorFindsNewBatchesAndDoesNotGrowTheFile) {
  JournalWriter writer = open_writer();
  append(writer, 1);
  BatchCursor cursor = must(Journal::open(data)).forwards();
  const Batch* first = must(cursor.next());
  for (int batch = 0; batch < 300; ++batch) append(writer, 1);
  EXPECT_LT(fs::file_size(file), 300U * 1024);
  EXPECT_EQ(first->events.all<event::Tick>()[0].wall_us(), 1);
  EXPECT_EQ(must(walk(cursor)).size(), 300U);
}

TEST_F(JournalTest, AReaderKilledInATransactionStopsGrowingTheFile) {
  JournalWriter writer = open_writer();
  Forked reader([&](auto tell) {
    MDB_env* env = nullptr;
    MDB_txn* txn = nullptr;
    mdb_env_create(&env);
    RETICK_CHECK(mdb_env_open(env, file.c_str(), MDB_NOSUBDIR | MDB_RDONLY, 0600) == 0);
    RETICK_CHECK(mdb_txn_begin(env, nullptr, MDB_RDONLY, &txn) == 0);
    tell(1);
    pause();
  });
  ASSERT_TRUE(reader.hear());
  reader.kill();
  for (int batch = 0; batch < 300; ++batch) append(writer, 1);
  const std::uintmax_t size = fs::file_size(file);
  for (int batch = 0; batch < 300; ++batch) append(writer, 1);
  EXPECT_EQ(fs::file_size(file), size);
}

TEST_F(JournalTest, ThreadsOpenAndReadWhileItIsWritten) {
  JournalWriter writer = open_writer();
  const auto read = [&] {
    for (int round = 0; round < 20; ++round) EXPECT_TRUE(walk(must(Journal::open(data)).forwards()));
  };
  const std::jthread one(read);
  const std::jthread two(read);
  for (int batch = 0; batch < 100; ++batch) append(writer, 2);
}

TEST_F(JournalTest, ReadsAReadOnlyFolder) {
  fill(2);
  fs::permissions(temp.path(), fs::perms{0755});
  for (const auto& entry : fs::directory_iterator(data)) fs::permissions(entry, fs::perms{0444});
  fs::permissions(data, fs::perms{0555});
  const Forked reader([&](auto tell) {
    constexpr uid_t kNobody = 65534;
    RETICK_CHECK(getuid() != 0 || setuid(kNobody) == 0);  // Root could write anyway.
    tell(must(must(Journal::open(data)).head()).seq);
  });
  EXPECT_EQ(reader.hear(), 6U);
  fs::permissions(data, fs::perms::owner_all);
}

TEST_F(JournalTest, LeavesNoDescriptorToChildProcesses) {
  const JournalWriter writer = open_writer();
  int found = 0;
  for (int fd = 0; fd < 256; ++fd) {
    std::error_code error;
    if (fs::read_symlink(fmt::format("/proc/self/fd/{}", fd), error).parent_path() != fs::canonical(data)) continue;
    ++found;
    EXPECT_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  }
  EXPECT_GE(found, 4);
}

TEST_F(JournalTest, SideRecordsAreReplacedErasedAndChecked) {
  {
    JournalWriter writer = open_writer();
    append(writer, 1, {{"a", "old"}, {"b", "gone"}, {"empty", ""}});
    append(writer, 1, {{"a", "a new secret"}, {"b", std::nullopt}, {"never", std::nullopt}});
  }
  EXPECT_THAT(must(must(Journal::open(data)).side_records()),
              ElementsAre(Pair("a", "a new secret"), Pair("empty", "")));
  flip_within(file, as_bytes("a new secret"), 3);
  EXPECT_THAT(error_message(must(Journal::open(data)).side_records()), HasSubstr("checksum"));
}

// A page that overstates its number of entries yields the same phantom many times.
TEST_F(JournalTest, NoticesPhantomSideRecords) {
  {
    JournalWriter writer = open_writer();
    append(writer, 1, {{"a", "the only secret"}});
  }
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kEntriesEnd = 12;  // Where LMDB's page header has it.
  const std::size_t page = must(read_file(file)).find("the only secret") / kPage * kPage;
  flip(file, page + kEntriesEnd, 4);
  EXPECT_THAT(error_message(must(Journal::open(data)).side_records()), HasSubstr("checksum"));
}

TEST_F(JournalTest, RefusesASecondWriter) {
  const JournalWriter writer = open_writer();
  EXPECT_THAT(error_message(JournalWriter::open(data)), HasSubstr(data.string() + " is in use"));
}

TEST_F(JournalTest, RefusesAStaleEpochAWrongSequenceAndAnotherChain) {
  JournalHead head;
  must(open_writer().append(2, 0, {make_batch(head, 1, {}, 2)}));
  const auto refusal = [&](std::uint64_t epoch, Seq expected, JournalHead after) {
    JournalWriter writer = open_writer();
    const Result<> refused = writer.append(epoch, expected, {make_batch(after, 1, {}, 2)});
    JournalHead next = head;
    EXPECT_THAT(error_message(writer.append(2, 1, {make_batch(next, 1, {}, 2)})), HasSubstr("after a failed commit"));
    EXPECT_EQ(must(writer.journal().head()), head);
    return error_message(refused);
  };
  EXPECT_THAT(refusal(1, 1, head), HasSubstr("epoch 2 has taken over"));
  EXPECT_THAT(refusal(2, 0, head), HasSubstr("ends with event 1"));
  EXPECT_THAT(refusal(2, 1, {1, 2, {}}), HasSubstr("not chained"));
}

TEST_F(JournalTest, AFailedWriteStoresNothingOfItsCommit) {
  fill(2);
  const Forked child([&](auto tell) {
    JournalWriter writer = open_writer();
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{fs::file_size(file) + 8192, RLIM_INFINITY};
    setrlimit(RLIMIT_FSIZE, &limit);
    JournalHead head = writer.head();
    tell(writer.append(1, 6, {make_batch(head, 10'000), {{"a", "1"}}}).has_value());
  });
  EXPECT_EQ(child.hear(), 0U);
  EXPECT_FALSE(child.hear());
  const Journal journal = must(Journal::open(data));
  EXPECT_EQ(must(journal.head()).seq, 6U);
  EXPECT_THAT(must(journal.side_records()), IsEmpty());
}

TEST_F(JournalTest, NamesADamagedBatchAndReadsTheOthers) {
  const std::vector<Bytes> stored = fill(3);
  flip_within(file, stored[1].view(), stored[1].size() - 20);
  const Journal journal = must(Journal::open(data));
  EXPECT_THAT(error_message(walk(journal.forwards())), HasSubstr("events 4 to 6 cannot be read: it is damaged"));
  EXPECT_THAT(error_message(walk(journal.backwards())), HasSubstr("events 4 to 6 cannot be read: it is damaged"));
  EXPECT_THAT(must(walk(journal.forwards(1, 3))), ElementsAre(1));
  EXPECT_THAT(must(walk(journal.forwards(7))), ElementsAre(7));
}

TEST_F(JournalTest, NoticesADamagedKey) {
  const std::vector<Bytes> stored = fill(3);
  const Seq key = std::byteswap(Seq{6});
  flip_within(file, Bytes{ByteView(reinterpret_cast<const std::uint8_t*>(&key), 8), stored[1].view()}.view(), 7);
  EXPECT_THAT(error_message(walk(must(Journal::open(data)).forwards())),
              HasSubstr("events 4 to 6 is stored under a damaged key"));
}

TEST_F(JournalTest, RefusesAFileThatIsCutShortEmptiedOrMissing) {
  fill(3);
  fs::resize_file(file, fs::file_size(file) - 1);
  expect_refusal(HasSubstr("cut short"));
  fs::resize_file(file, 100);
  expect_refusal(HasSubstr("damaged"));
  fs::resize_file(file, 0);
  expect_refusal(HasSubstr("emptied"));
  fs::remove(file);
  expect_refusal(HasSubstr(file.string() + " is missing"));
}

TEST_F(JournalTest, RefusesAFileThatHasLostItsLastCommit) {
  fill(2);
  const std::string older = must(read_file(file));
  fill(1);
  must(replace_file(file, older));
  expect_refusal(AllOf(HasSubstr("has lost events 7 to 9"), HasSubstr("journal.end")));

  fs::remove(data / "journal.end");
  must(must(SnapshotWriter::create(data, {.head = {.seq = 9}})).publish());
  expect_refusal(AllOf(HasSubstr("has lost events 7 to 9"), HasSubstr("9.snapshot")));

  fs::remove(snapshot_file(data, 9));
  EXPECT_EQ(open_writer().head().seq, 6U);
}

TEST_F(JournalTest, StartsAfterAFirstStartThatWasKilled) {
  fs::create_directories(data);
  must(replace_file(file.string() + ".tmp", "half a meta page"));
  fill(1);
  for (int round = 0; round < 60; ++round) {
    data = temp.path() / std::to_string(round);
    Forked first([&](auto tell) {
      tell(1);
      fill(1);
    });
    ASSERT_TRUE(first.hear());
    std::this_thread::sleep_for(Micros{round * 80});
    first.kill();
    EXPECT_EQ(error_message(JournalWriter::open(data)), "(no error)");
  }
}

TEST_F(JournalTest, KeepsEveryAcknowledgedCommitAcrossKills) {
  for (int round = 0; round < 20; ++round) {
    Forked child([&](auto tell) {
      JournalWriter writer = open_writer();
      for (std::size_t batch = 0; batch < 2'000; ++batch) {
        const std::size_t count = 1 + batch * 97 % 300;
        append(writer, count, {{"end", std::to_string(writer.head().seq + count)}});
        tell(writer.head().seq);
      }
    });
    Seq acknowledged = child.hear().value();
    // In odd rounds a reader outlives the writer, and with it LMDB's lock table.
    std::optional<Journal> journal;
    if (round % 2 == 1) journal = must(Journal::open(data));
    std::this_thread::sleep_for(Micros{round * 317});
    child.kill();
    while (const auto seq = child.hear()) acknowledged = *seq;

    if (!journal) journal = must(Journal::open(data));
    const Seq end = must(journal->head()).seq;
    EXPECT_GE(end, acknowledged);
    EXPECT_THAT(must(journal->side_records()), ElementsAre(Pair("end", std::to_string(end))));
    ASSERT_TRUE(walk(journal->forwards()));
  }
}

TEST_F(JournalTest, DiskLogPostsEachResultOnceItIsStored) {
  JournalWriter writer = open_writer();
  const Journal journal = writer.journal();
  std::promise<std::move_only_function<void()>>* posted = nullptr;
  std::deque<std::promise<std::move_only_function<void()>>> promises;
  DiskLog log(std::move(writer), [&](auto task) { posted->set_value(std::move(task)); });
  const auto commit = [&](Seq expected, Bytes batch) {
    posted = &promises.emplace_back();
    auto task = posted->get_future();
    Result<> result = fail("not done");
    log.append(1, expected, {std::move(batch)}, [&](Result<> given) { result = std::move(given); });
    task.get()();
    return result;
  };
  JournalHead head;
  for (Seq seq = 0; seq < 50; ++seq) {
    must(commit(seq, make_batch(head, 1)));
    EXPECT_EQ(must(journal.head()), head);
  }
  EXPECT_THAT(error_message(commit(7, make_batch(head, 1))), HasSubstr("ends with event 50"));
}

class SnapshotFileTest : public JournalTest {
 protected:
  void write(Seq seq, const std::vector<std::string>& chunks = {}) {
    SnapshotWriter writer = must(SnapshotWriter::create(data, {.head = {.seq = seq}}));
    for (const std::string& chunk : chunks) must(writer.add(as_bytes(chunk)));
    const std::uint64_t size = must(writer.publish());
    EXPECT_EQ(size, fs::file_size(snapshot_file(data, seq)));
  }

  Result<std::vector<std::string>> read(Seq seq) {
    Result<SnapshotReader> reader = SnapshotReader::open(data, seq);
    RETICK_TRY(reader);
    std::vector<std::string> chunks;
    while (true) {
      const Result<ByteView> chunk = reader->next();
      RETICK_TRY(chunk);
      if (chunk->empty()) return chunks;
      chunks.emplace_back(as_chars(*chunk));
    }
  }
};

TEST_F(SnapshotFileTest, RoundTrips) {
  const std::vector<std::string> chunks{"one", std::string(3 << 20, 'x'), "three"};
  write(5, chunks);
  EXPECT_EQ(must(read(5)), chunks);
  fs::rename(snapshot_file(data, 5), snapshot_file(data, 6));
  EXPECT_THAT(error_message(read(6)), HasSubstr("misnamed"));
}

TEST_F(SnapshotFileTest, NoticesEveryFlippedByteAndEveryWrongLength) {
  write(5, {"one", "two"});
  const fs::path path = snapshot_file(data, 5);
  const std::size_t size = fs::file_size(path);
  for (std::size_t offset = 0; offset < size; ++offset) {
    flip(path, offset);
    EXPECT_THAT(error_message(read(5)), HasSubstr(path.string())) << offset;
    flip(path, offset);
  }
  for (std::size_t length = size + 2; length-- > 0;) {
    fs::resize_file(path, length);
    EXPECT_EQ(read(5).has_value(), length == size) << length;
  }
}

TEST_F(SnapshotFileTest, AnUnfinishedOneLeavesNothing) {
  fill(1);
  must(must(SnapshotWriter::create(data, {})).add(as_bytes("abandoned")));
  EXPECT_TRUE(fs::is_empty(snapshot_folder(data)));

  Forked child([&](auto tell) {
    const SnapshotWriter writer = must(SnapshotWriter::create(data, {}));
    tell(1);
    pause();
  });
  ASSERT_TRUE(child.hear());
  child.kill();
  EXPECT_THAT(must(list_snapshots(data)), IsEmpty());
  EXPECT_FALSE(fs::is_empty(snapshot_folder(data)));
  open_writer();
  EXPECT_TRUE(fs::is_empty(snapshot_folder(data)));
}

TEST_F(SnapshotFileTest, ThinOutWhereTheyAreClosest) {
  fs::create_directories(snapshot_folder(data));
  std::vector<Seq> spread;
  for (Seq seq = 100; spread.size() < kSnapshotsMax - 1; seq += 100) spread.push_back(seq);
  spread.push_back(spread.back() + 1);
  const auto touch = [&](Seq seq) { Fd(creat(snapshot_file(data, seq).c_str(), 0600)); };
  std::ranges::for_each(spread, touch);
  for (const Seq crowded : {101, 102, 103}) touch(crowded);
  must(thin_snapshots(data));
  EXPECT_EQ(must(list_snapshots(data)), spread);
}

}  // namespace
}  // namespace retick
