#include "engine/snapshot/codec.h"

#include "engine/snapshot/fields.h"

namespace retick {
namespace {

using Write = std::function<Result<>(ByteView)>;

// A chunk ends with the row that takes it past this.
constexpr std::size_t kChunkBytes = 256 << 10;

template <typename Row, typename Saved>
Result<> encode_rows(
    const std::vector<const Row*>& rows,
    void (snapshot::ChunkBuilder::*add_rows)(flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<Saved>>>),
    snapshot::Builder& builder, const Write& write) {
  std::vector<flatbuffers::Offset<Saved>> saved;
  for (auto row = rows.begin(); row != rows.end();) {
    builder.Clear();
    saved.clear();
    while (row != rows.end() && builder.GetSize() < kChunkBytes) saved.push_back(snapshot::save(builder, **row++));
    const auto vector = builder.CreateVector(saved);
    snapshot::ChunkBuilder chunk(builder);
    (chunk.*add_rows)(vector);
    builder.Finish(chunk.Finish());
    RETICK_TRY(write(view(builder)));
  }
  return {};
}

void decode_rows(const auto* saved_rows, auto& table) {
  if (saved_rows == nullptr) return;
  for (const auto* saved : *saved_rows) snapshot::load(*saved, table.insert(saved->id()));
}

}  // namespace

Result<> encode_snapshot(const StateCut& cut, const Write& write) {
  static_assert(sizeof(StateCut) == sizeof(Basics) + 5 * sizeof(cut.jobs), "a new table must be saved and loaded");
  snapshot::Builder builder;
  builder.Finish(snapshot::CreateChunk(builder, snapshot::save(builder, cut)));
  RETICK_TRY(write(view(builder)));
  RETICK_TRY(encode_rows(cut.groups.sorted(), &snapshot::ChunkBuilder::add_groups, builder, write));
  RETICK_TRY(encode_rows(cut.executors.sorted(), &snapshot::ChunkBuilder::add_executors, builder, write));
  RETICK_TRY(encode_rows(cut.jobs.sorted(), &snapshot::ChunkBuilder::add_jobs, builder, write));
  RETICK_TRY(encode_rows(cut.triggers.sorted(), &snapshot::ChunkBuilder::add_triggers, builder, write));
  return encode_rows(cut.runs.sorted(), &snapshot::ChunkBuilder::add_runs, builder, write);
}

Result<State> decode_snapshot(const std::function<Result<ByteView>()>& read) {
  State state;
  for (bool first = true;; first = false) {
    const Result<ByteView> bytes = read();
    RETICK_TRY(bytes);
    if (bytes->empty() && !first) break;
    const auto* chunk = verified_root<snapshot::Chunk>(*bytes);
    if (chunk == nullptr || first != (chunk->basics() != nullptr)) {
      return fail("a chunk of the snapshot is malformed");
    }
    if (first) snapshot::load(*chunk->basics(), state);
    decode_rows(chunk->groups(), state.groups);
    decode_rows(chunk->executors(), state.executors);
    decode_rows(chunk->jobs(), state.jobs);
    decode_rows(chunk->triggers(), state.triggers);
    decode_rows(chunk->runs(), state.runs);
  }
  state.reindex();
  return state;
}

}  // namespace retick
