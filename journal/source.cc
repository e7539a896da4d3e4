#include "journal/source.h"

#include <algorithm>

#include "journal/way_back.h"

namespace retick {
namespace {

class MemorySource final : public BatchSource {
 public:
  explicit MemorySource(std::vector<Bytes> batches) : BatchSource({}, "the journal"), owned_(std::move(batches)) {
    for (const Bytes& batch : owned_) batches_.push_back({BatchHeader::of(batch.view()).last(), batch.view()});
  }

  Result<JournalStart> walk(Seq from, bool forwards, const Visit& visit) const override {
    walk_batches(batches_, from, forwards, visit);
    return {};
  }

 private:
  std::vector<Bytes> owned_;
  std::vector<KeyedBatch> batches_;
};

}  // namespace

Journal Journal::in_memory(std::vector<Bytes> batches) {
  return Journal(std::make_shared<MemorySource>(std::move(batches)));
}

Result<JournalStart> BatchSource::start() const {
  return walk(kLastSeq, true, [](Seq, ByteView) { return false; });
}

Result<> BatchSource::check_base() const {
  Result<JournalBase> base = open_base();
  RETICK_TRY(base);
  return base->next_chunk ? check_chunks(std::move(base->next_chunk)) : Result<>();
}

std::unexpected<Error> BatchSource::fail_file(std::string_view what) const {
  return fail("{}: {}", file_.string(), what);
}

std::unexpected<Error> BatchSource::fail_damaged(std::string_view what) const {
  return fail("{}: {}; {}", file_.string(), what, folder_.empty() ? "use another copy of it" : kWayBack);
}

bool walk_batches(std::span<const KeyedBatch> batches, Seq from, bool forwards, const BatchSource::Visit& visit) {
  auto place = std::ranges::lower_bound(batches, from, {}, &KeyedBatch::key) - batches.begin();
  if (!forwards) place = std::min(place, std::ssize(batches) - 1);
  for (; place >= 0 && place < std::ssize(batches); place += forwards ? 1 : -1) {
    const KeyedBatch& batch = batches[static_cast<std::size_t>(place)];
    if (!visit(batch.key, batch.bytes)) return false;
  }
  return true;
}

Result<> check_chunks(ChunkReader next_chunk) {
  while (true) {
    const Result<ByteView> chunk = next_chunk();
    RETICK_TRY(chunk);
    if (chunk->empty()) return {};
  }
}

}  // namespace retick
