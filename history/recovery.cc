#include "history/recovery.h"

#include <ranges>

#include "engine/snapshot/codec.h"
#include "engine/state/apply.h"
#include "journal/snapshots.h"

namespace retick {
namespace {

// Asks the batch after the snapshot if there is one, so that recovery needs nothing from before it.
Result<bool> is_on_chain(const Journal& journal, const JournalHead& head) {
  BatchCursor after = journal.forwards(head.seq + 1);
  const Result<const Batch*> next = after.next();
  RETICK_TRY(next);
  if (*next != nullptr) return (*next)->header.follows(head);
  BatchCursor before = journal.backwards(head.seq);
  const Result<const Batch*> last = before.next();
  RETICK_TRY(last);
  return *last != nullptr && (*last)->header.head() == head;
}

// False if the snapshot is from after `time`.
Result<bool> load_snapshot(const Journal& journal, Seq seq, Instant time, Recovered& recovered) {
  Result<SnapshotReader> file = SnapshotReader::open(journal.folder(), seq);
  RETICK_TRY(file);
  if (file->header().time > time) return false;
  const Result<bool> on_chain = is_on_chain(journal, file->header().head);
  RETICK_TRY(on_chain);
  if (!*on_chain) return fail("{} was not taken from this journal", file->path().string());
  try {
    Result<State> state = decode_snapshot([&] { return file->next(); });
    RETICK_TRY(state);
    RETICK_CHECK(state->seq == seq);
    recovered.state = std::move(*state);
  } catch (const BrokenInvariant& broken) {
    return fail("{} holds an impossible state: {}", file->path().string(), broken.what());
  }
  recovered.head = file->header().head;
  recovered.snapshot_seq = seq;
  recovered.snapshot_bytes = file->size();
  return true;
}

Result<> load_newest_snapshot(const Journal& journal, const Until& until, Recovered& recovered) {
  const Result<std::vector<Seq>> seqs = list_snapshots(journal.folder());
  RETICK_TRY(seqs);
  for (const Seq seq : *seqs | std::views::reverse) {
    if (seq > until.seq) continue;
    const Result<bool> loaded = load_snapshot(journal, seq, until.time, recovered);
    if (loaded.value_or(false)) break;
    if (!loaded) {
      recovered.warnings.push_back(
          fmt::format("passed over the snapshot at event {}: {}", seq, loaded.error().message));
    }
  }
  return {};
}

// False if `until` lies inside the batch.
Result<bool> apply_batch(const Batch& batch, const Until& until, State& state) {
  Seq seq = batch.header.first;
  bool stopped = false;
  try {
    batch.events.for_each([&](const Event& event) {
      const auto* tick = event.as<event::Tick>();
      stopped = stopped || seq > until.seq || (tick != nullptr && wall_of(*tick) > until.time);
      if (stopped) return;
      apply(state, event);
      ++seq;
    });
  } catch (const BrokenInvariant& broken) {
    return fail("event {} of the journal cannot follow from those before it: {}", seq, broken.what());
  }
  return !stopped;
}

}  // namespace

Result<Recovered> recover(const Journal& journal, const Until& until) {
  Recovered recovered;
  RETICK_TRY(load_newest_snapshot(journal, until, recovered));
  BatchCursor cursor = journal.forwards(recovered.head.seq + 1, until.seq);
  while (true) {
    const Result<const Batch*> batch = cursor.next();
    RETICK_TRY(batch);
    if (*batch == nullptr) return recovered;
    const Result<bool> whole = apply_batch(**batch, until, recovered.state);
    RETICK_TRY(whole);
    if (!*whole) return recovered;
    recovered.head = (*batch)->header.head();
    recovered.journal_bytes += (*batch)->header.stored_size();
  }
}

Result<std::uint64_t> save_snapshot(const std::filesystem::path& data, const StateCut& cut, const JournalHead& head,
                                    const std::stop_token& stop) {
  RETICK_CHECK(cut.seq == head.seq);
  Result<SnapshotWriter> file = SnapshotWriter::create(data, {.head = head, .time = cut.now()});
  RETICK_TRY(file);
  RETICK_TRY(encode_snapshot(cut, [&](ByteView chunk) -> Result<> {
    if (stop.stop_requested()) return fail("the snapshot at event {} was cancelled", head.seq);
    return file->add(chunk);
  }));
  const Result<std::uint64_t> size = file->publish();
  RETICK_TRY(size);
  RETICK_TRY(thin_snapshots(data));
  return *size;
}

}  // namespace retick
