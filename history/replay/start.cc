#include "history/replay/start.h"

#include <ranges>

#include "engine/snapshot/codec.h"
#include "journal/snapshots.h"

namespace retick {

Until through(const std::optional<Place>& place) {
  if (!place) return {};
  return place->seq != 0 ? Until{.seq = place->seq} : Until{.time = place->time};
}

Until before(const Place& place) {
  return place.seq != 0 ? Until{.seq = place.seq - 1} : Until{.time = place.time - Millis{1}};
}

bool is_before_start(const Until& until, const JournalStart& start) {
  return start.has_base() && (until.seq < start.head.seq || until.time < start.time);
}

Result<Recovered> nearest_start(const Journal& journal, const Until& until) {
  if (journal.folder().empty()) return recover_base(journal);
  RETICK_LET(seqs, list_snapshots(journal.folder()));
  for (const Seq seq : seqs | std::views::reverse) {
    if (seq > until.seq) continue;
    const Result<SnapshotReader> file = SnapshotReader::open(journal.folder(), seq);
    if (!file || file->header().time > until.time) continue;
    Result<Recovered> recovered = recover(journal, {.seq = seq});
    if (recovered && recovered->snapshot_seq == seq) return recovered;
  }
  return recover_base(journal);
}

State copy_of(const State& state) {
  std::vector<Bytes> chunks;
  RETICK_CHECK(encode_snapshot(state.cut(), [&](ByteView chunk) {
                 chunks.emplace_back(chunk);
                 return Result<>();
               }).has_value());
  chunks.emplace_back();
  return decode_snapshot([chunk = chunks.begin()]() mutable { return Result<ByteView>((chunk++)->view()); }).value();
}

}  // namespace retick
