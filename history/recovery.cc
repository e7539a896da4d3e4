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

Result<> load_state(ChunkReader next_chunk, const JournalHead& head, std::string_view name, Recovered& recovered) {
  std::uint64_t size = 0;
  try {
    Result<State> state = decode_snapshot([&] {
      Result<ByteView> chunk = next_chunk();
      if (chunk) size += chunk->size();
      return chunk;
    });
    RETICK_TRY(state);
    RETICK_CHECK(state->seq == head.seq);
    recovered.state = std::move(*state);
  } catch (const BrokenInvariant& broken) {
    return fail("{} holds an impossible state: {}", name, broken.what());
  }
  recovered.head = head;
  recovered.snapshot_seq = head.seq;
  recovered.snapshot_bytes = size;
  recovered.snapshot_elapsed = recovered.state.elapsed_now();
  return {};
}

Result<> load_base(const Journal& journal, const Until& until, Recovered& recovered) {
  Result<JournalBase> base = journal.open_base();
  RETICK_TRY(base);
  const JournalStart& start = base->start;
  if (!start.has_base()) return {};
  if (until.seq < start.head.seq || until.time < start.time) return fail_not_kept(start);
  return load_state(std::move(base->next_chunk), start.head, "the journal's base", recovered);
}

// False if the snapshot is from after `time`.
Result<bool> load_snapshot(const Journal& journal, Seq seq, Instant time, Recovered& recovered) {
  Result<SnapshotReader> file = SnapshotReader::open(journal.folder(), seq);
  RETICK_TRY(file);
  if (file->header().time > time) return false;
  const Result<bool> on_chain = is_on_chain(journal, file->header().head);
  RETICK_TRY(on_chain);
  if (!*on_chain) return fail("{} was not taken from this journal", file->path().string());
  RETICK_TRY(load_state([&] { return file->next(); }, file->header().head, file->path().string(), recovered));
  recovered.snapshot_bytes = file->size();
  return true;
}

Result<> load_newest_snapshot(const Journal& journal, const Until& until, Recovered& recovered) {
  if (journal.folder().empty()) return {};
  const Result<JournalStart> start = journal.start();
  RETICK_TRY(start);
  const Result<std::vector<Seq>> seqs = list_snapshots(journal.folder());
  RETICK_TRY(seqs);
  for (const Seq seq : *seqs | std::views::reverse) {
    if (seq > until.seq || seq < start->head.seq) continue;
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

Result<Recovered> recover_once(const Journal& journal, const Until& until) {
  Recovered recovered;
  RETICK_TRY(load_newest_snapshot(journal, until, recovered));
  if (recovered.snapshot_seq == 0) RETICK_TRY(load_base(journal, until, recovered));
  RETICK_TRY(advance(journal, until, recovered));
  return recovered;
}

}  // namespace

Result<Recovered> recover(const Journal& journal, const Until& until) {
  // Pruning may overtake an attempt at a time that is still kept.
  constexpr int kAttemptsMax = 4;
  for (int attempt = 1;; ++attempt) {
    Result<Recovered> recovered = recover_once(journal, until);
    if (recovered || !is_not_kept(recovered.error()) || attempt == kAttemptsMax) return recovered;
  }
}

Result<Recovered> recover_base(const Journal& journal) {
  Recovered recovered;
  RETICK_TRY(load_base(journal, {}, recovered));
  return recovered;
}

Result<> advance(const Journal& journal, const Until& until, Recovered& recovered) {
  RETICK_CHECK(recovered.state.seq == recovered.head.seq);
  BatchCursor cursor = journal.forwards(recovered.head.seq + 1, until.seq);
  while (true) {
    const Result<const Batch*> batch = cursor.next();
    RETICK_TRY(batch);
    if (*batch == nullptr) return {};
    const Result<bool> whole = apply_batch(**batch, until, recovered.state);
    RETICK_TRY(whole);
    if (!*whole) return {};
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
