#include "tools/replay/verify.h"

#include <gmock/gmock.h>

#include <random>

#include "journal/care/cutter.h"
#include "journal/snapshots.h"
#include "tests/journal/stored_files.h"
#include "tests/replay/stories.h"
#include "tests/support/temp_folder.h"
#include "tools/replay/checks.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string failure_message(const VerifyReport& report) { return report.failure ? report.failure->message : ""; }

// An event of a journal, and where it is stored.
struct Found {
  Seq seq = 0;
  BatchHeader header;
  Bytes stored;
  Event event;

  std::size_t offset_of(ByteView part) const { return static_cast<std::size_t>(part.data() - stored.data()); }
};

class VerifyTest : public testing::Test {
 protected:
  VerifyTest() {
    JournalBuilder builder(data);
    short_story(builder);
    head = builder.head();
  }

  template <typename Body>
  Found find_last() {
    const Journal journal = must(Journal::open(data));
    for (Seq seq = must(journal.head()).seq;; --seq) {
      const Bytes stored = must(journal.stored_batch(seq)).bytes;
      const Batch batch = must(Batch::decode(stored.view()));
      const Event event = events_of(batch.events)[seq - batch.header.first];
      if (event.as<Body>() != nullptr) return {seq, batch.header, stored, event};
    }
  }

  VerifyReport verify_forged(const Forgery& forge) {
    const TempFolder forged;
    copy_forged(must(Journal::open(data)), forged.path(), forge);
    return verify(forged.path());
  }

  // Puts these events in place of the found one, under a sound chain.
  VerifyFailure verify_replaced(const Found& found, const std::vector<Event>& replacements) {
    return verify_forged([&](const BatchHeader& header, std::vector<Event>& events, std::uint32_t&) {
             if (header.first != found.header.first) return;
             const auto place = events.erase(events.begin() + static_cast<std::ptrdiff_t>(found.seq - header.first));
             events.insert(place, replacements.begin(), replacements.end());
           })
        .failure.value();
  }

  VerifyFailure verify_flipped(const Found& found, std::size_t offset, std::uint8_t mask = 1) {
    const std::string sound = must(read_file(file));
    flip_within(file, found.stored.view(), offset, mask);
    VerifyFailure failure = verify(data).failure.value();
    must(replace_file(file, sound));
    EXPECT_THAT(failure.message, HasSubstr(fmt::format("events {} to {}", found.header.first, found.header.last())));
    EXPECT_EQ(failure.first, found.header.first);
    EXPECT_EQ(failure.last, found.header.last());
    return failure;
  }

  TempFolder temp;
  fs::path data = temp.path();
  fs::path file = journal_file(data);
  JournalHead head;
};

TEST_F(VerifyTest, PassesAndCounts) {
  std::pair<Seq, Seq> progress;
  const VerifyReport report = verify(data, [&](Seq done, Seq total) { progress = {done, total}; });
  EXPECT_EQ(failure_message(report), "");
  EXPECT_EQ(report.head, head);
  EXPECT_EQ(report.events, head.seq);
  EXPECT_GE(report.decisions, 9U);  // Each run is triggered, dispatched and closed.
  EXPECT_EQ(report.texts, 1U);
  EXPECT_EQ(report.from, JournalBuilder::kStart);
  EXPECT_EQ(report.to, JournalBuilder::kStart + Millis{3'000});
  EXPECT_THAT(report.notes, IsEmpty());
  EXPECT_EQ(progress, std::pair(head.seq, head.seq));
}

TEST_F(VerifyTest, FailsWithoutAJournal) {
  EXPECT_THAT(failure_message(verify(data / "typo")), HasSubstr("there is no journal in"));
  EXPECT_FALSE(fs::exists(data / "typo"));
}

TEST_F(VerifyTest, PassesAnEventfulJournalWhileItIsWrittenAndAfterAKill) {
  const TempFolder live;
  Forked server([&](auto tell) {
    JournalBuilder builder(live.path());
    std::vector<DispatchOrder> open;
    for (std::uint32_t turn = 0; turn < 1'000; ++turn) {
      eventful_turn(builder, turn, open);
      builder.snapshot();
      if (turn % 15 == 14) tell(builder.head().seq);
    }
  });
  for (int round = 0; round < 4; ++round) {
    const Seq reached = server.hear().value();
    if (round == 3) server.kill();
    const VerifyReport report = verify(live.path());
    EXPECT_EQ(failure_message(report), "");
    EXPECT_GE(report.events, reached);
    EXPECT_GT(report.snapshots, 0U);
  }
}

TEST_F(VerifyTest, NamesADecisionThatWasAlteredUnderASoundChain) {
  const Found found = find_last<event::Closed>();
  const event::Closed altered(RunId{3}, JobId{1}, Status::failed, Reason::none, Status::failed, event::Sequel::none);
  const VerifyFailure failure = verify_replaced(found, {Event::of(altered)});
  EXPECT_EQ(failure.seq, found.seq);
  EXPECT_THAT(failure.message, AllOf(HasSubstr(fmt::format("event {} (closed", found.seq)), HasSubstr("run=3"),
                                     HasSubstr("job=report"), HasSubstr("differs")));
  EXPECT_THAT(failure.recorded, HasSubstr("failed"));
  EXPECT_THAT(failure.decided, HasSubstr("succeeded"));
}

TEST_F(VerifyTest, NamesAMissingDecision) {
  const Found found = find_last<event::Dispatched>();
  const VerifyFailure failure = verify_replaced(found, {});
  EXPECT_EQ(failure.seq, found.seq);
  EXPECT_THAT(failure.message, AllOf(HasSubstr("dispatched"), HasSubstr("is missing")));
  EXPECT_EQ(failure.recorded, "(no decision)");
}

TEST_F(VerifyTest, NamesAnExtraDecision) {
  const Found found = find_last<event::Dispatched>();
  const VerifyFailure failure = verify_replaced(found, {found.event, found.event});
  EXPECT_EQ(failure.seq, found.seq + 1);
  EXPECT_THAT(failure.message, HasSubstr("is extra"));
  EXPECT_EQ(failure.decided, "(no decision)");
}

TEST_F(VerifyTest, NamesAnInputThatCannotBeReplayed) {
  const Found found = find_last<command::SaveJob>();
  const Bytes stray = make_command("admin", [](auto& b) { return command::CreatePauseJob(b, JobId{9}, true); });
  const VerifyFailure failure = verify_replaced(found, {Event::of(stray), found.event});
  EXPECT_EQ(failure.seq, found.seq);
  EXPECT_THAT(failure.message, HasSubstr("cannot be replayed"));
}

TEST_F(VerifyTest, NamesATextThatWasAlteredUnderSoundChecksums) {
  const Found found = find_last<command::SaveJob>();
  const Bytes altered{found.event.text.digest(), found.event.text.salt(), as_bytes("something else")};
  const VerifyFailure failure =
      verify_replaced(found, {{found.event.kind, found.event.body, TextView(altered.view())}});
  EXPECT_EQ(failure.seq, found.seq);
  EXPECT_THAT(failure.message, HasSubstr("does not match its digest"));
}

TEST_F(VerifyTest, PassesARedactedJournalWithTheSameChain) {
  const VerifyReport report = verify_forged([](const BatchHeader&, std::vector<Event>& events, std::uint32_t&) {
    for (Event& event : events) event.text = TextView(event.text.digest());
  });
  EXPECT_EQ(failure_message(report), "");
  EXPECT_EQ(report.head, head);
}

TEST_F(VerifyTest, AppliesOtherRulesWithoutDecidingAgainAndSaysSo) {
  const Found found = find_last<event::Dispatched>();
  const event::Dispatched slow(RunId{3}, JobId{1}, ExecutorId{1}, Pool::slow);
  const VerifyReport report = verify_forged([&](const BatchHeader& header, auto& events, std::uint32_t& rules) {
    if (header.first != found.header.first) return;
    events[found.seq - header.first] = Event::of(slow);
    rules = kRulesVersion + 1;
  });
  EXPECT_EQ(failure_message(report), "");
  EXPECT_EQ(report.events, head.seq);
  EXPECT_EQ(report.other_rules_events, found.header.count);
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("not decided again")));
}

TEST_F(VerifyTest, GoesOnFromTheNewBaseWhenPruningOvertakesIt) {
  Seq last = 0;
  {
    JournalBuilder builder(data);
    builder.snapshot();
    builder.run_for(Millis{3'000});
    last = builder.head().seq;
  }
  {
    const JournalWriter writer = must(JournalWriter::open(data));
    bool pruned = false;
    const VerifyReport overtaken = run_checks(data, {}, [&](const VerifyReport&, Seq) {
      if (!std::exchange(pruned, true)) must(JournalCutter(writer).cut_at(head.seq));
    });
    EXPECT_EQ(failure_message(overtaken), "");
    EXPECT_EQ(overtaken.events, last - head.seq);
    EXPECT_THAT(overtaken.notes, ElementsAre(HasSubstr(fmt::format("events 1 to {} were pruned", head.seq))));
  }
  const VerifyReport later = verify(data, {}, {.first = Place{.seq = 2}});
  EXPECT_EQ(failure_message(later), "");
  EXPECT_EQ(later.trusted, Trusted::base);
  EXPECT_EQ(later.events, last - head.seq);
  EXPECT_THAT(later.notes, ElementsAre(HasSubstr("no longer kept")));
}

TEST_F(VerifyTest, NarrowsAFlippedByteToItsEvent) {
  for (const Found& found : {find_last<event::Triggered>(), find_last<event::Tick>(), find_last<event::Reported>(),
                             find_last<command::Register>()}) {
    for (const std::uint8_t mask : {0x01, 0x5a}) {
      const VerifyFailure failure = verify_flipped(found, found.offset_of(found.event.body) + 2, mask);
      EXPECT_EQ(failure.seq, found.seq) << failure.message;
      EXPECT_NE(failure.recorded, failure.decided);
    }
  }
  const Found saved = find_last<command::SaveJob>();
  EXPECT_EQ(verify_flipped(saved, saved.offset_of(saved.event.text.bytes())).seq, saved.seq);
  EXPECT_EQ(verify_flipped(saved, saved.offset_of(saved.event.text.digest())).seq, saved.seq);
  EXPECT_THAT(verify_flipped(saved, offsetof(BatchHeader, epoch)).message, HasSubstr("outside any event"));
}

TEST_F(VerifyTest, NarrowsWiderDamageByDecidingAgain) {
  const Found found = find_last<event::Triggered>();
  const std::size_t due = found.offset_of(found.event.body) + 8;
  flip_within(file, found.stored.view(), due);
  flip_within(file, found.stored.view().subspan(due + 1), 0);
  const VerifyFailure failure = verify(data).failure.value();
  EXPECT_EQ(failure.seq, found.seq);
  EXPECT_THAT(failure.message, HasSubstr("differs from what the engine decides"));
}

TEST_F(VerifyTest, ChecksEachSnapshotAgainstTheEvents) {
  JournalBuilder builder(data);
  builder.snapshot();
  EXPECT_EQ(verify(data).snapshots, 1U);
  const fs::path path = snapshot_file(data, head.seq);

  flip(path, 200);
  EXPECT_THAT(failure_message(verify(data)), HasSubstr(path.string() + " is damaged"));

  StateCut wrong = builder.state().cut();
  ++wrong.seed;
  must(save_snapshot(data, wrong, head));
  EXPECT_THAT(failure_message(verify(data)), HasSubstr(path.string() + " is not the state"));

  must(save_snapshot(data, builder.state().cut(), {head.seq, head.epoch, {}}));
  EXPECT_THAT(failure_message(verify(data)), HasSubstr(path.string() + " was not taken from this journal"));
}

TEST_F(VerifyTest, SaysWhenNothingWitnessesTheEnd) {
  fs::remove(data / "journal.end");
  EXPECT_THAT(verify(data).notes, ElementsAre(HasSubstr("journal.end")));
}

// Aims at what LMDB itself reads: its two meta pages and the start of every other page.
TEST_F(VerifyTest, AFlipAnywhereFailsOrChangesNothing) {
  constexpr std::size_t kPage = 4096;
  const std::size_t size = fs::file_size(file);
  std::vector<std::size_t> offsets;
  for (std::size_t offset = 40; offset < 152; offset += 8) offsets.insert(offsets.end(), {offset, kPage + offset});
  for (std::size_t page = 2 * kPage; page < size; page += kPage) {
    offsets.insert(offsets.end(), {page + 10, page + 12, page + 17});
  }
  std::mt19937 random(1);
  for (int count = 0; count < 30; ++count) offsets.push_back(random() % size);

  std::vector<std::string> failures;
  for (const std::size_t offset : offsets) {
    for (const std::uint8_t mask : {0x02, 0xff}) {
      flip(file, offset, mask);
      const VerifyReport report = verify(data);
      if (report.failure) {
        failures.push_back(report.failure->message);
      } else {
        ASSERT_EQ(report.head, head) << "byte " << offset;
        const Journal journal = must(Journal::open(data));
        ASSERT_EQ(must(recover(journal)).head, head) << "byte " << offset;
        ASSERT_EQ(must(journal.side_records()).size(), 1U) << "byte " << offset;
      }
      flip(file, offset, mask);
    }
  }
  EXPECT_THAT(failures, Contains(HasSubstr("has lost events")));
  EXPECT_THAT(failures, Contains(HasSubstr("reading it crashed")));
}

}  // namespace
}  // namespace retick
