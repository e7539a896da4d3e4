#include "journal/batch.h"

#define XXH_STATIC_LINKING_ONLY  // For a hash state on the stack.
#include <xxhash.h>

#include <bit>
#include <cstddef>
#include <cstring>

#include "journal/raw.h"
#include "journal/way_back.h"

namespace retick {
namespace {

static_assert(sizeof(BatchHeader) == 80);

// All that `stored` holds after its header must be what `header` says.
Result<EventList> decode_contents(const BatchHeader& header, ByteView stored) {
  const ByteView contents = stored.subspan(sizeof header);
  if (header.events_size > contents.size() || header.stored_size() != stored.size()) {
    return fail("its size is not the one in its header");
  }
  const ByteView events = contents.first(header.events_size);
  const ByteView texts = contents.subspan(header.events_size);
  if (checksum_of(texts) != header.texts_checksum) return fail("its texts do not match their checksum");
  Result<EventList> list = EventList::decode(events, texts);
  if (!list) return list;
  if (chain_of(header, events, list->texts) != header.chain) return fail("it does not match its hash");
  if (header.count == 0 || list->size() != header.count) return fail("its header miscounts its events");
  return list;
}

// Tells a batch of another format from one whose format number was hit.
std::unexpected<Error> fail_format(BatchHeader header, ByteView stored) {
  const std::uint32_t format = std::exchange(header.format, kBatchFormat);
  if (format < kBatchFormat || decode_contents(header, stored)) return fail("it is damaged (its format is wrong)");
  return fail("it is in format {}, and this retick reads format {}; {}", format, kBatchFormat, kUseNewer);
}

}  // namespace

BatchHeader BatchHeader::of(ByteView stored) { return from_raw<BatchHeader>(stored); }

ChainHash chain_of(const BatchHeader& header, ByteView events, std::span<const EventList::PlacedText> texts) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  const auto add = [&](ByteView bytes) { XXH3_128bits_update(&state, bytes.data(), bytes.size()); };
  add(raw_bytes(header).first(offsetof(BatchHeader, chain)));
  add(events);
  for (const auto& [place, text] : texts) {
    add(raw_bytes(place));
    add(text.digest());
  }
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
  return std::bit_cast<ChainHash>(hash);
}

Result<Batch> Batch::decode(ByteView stored) {
  if (stored.size() < sizeof(BatchHeader)) return fail("it is damaged (it is shorter than a header)");
  const BatchHeader header = BatchHeader::of(stored);
  if (header.magic != kBatchMagic) return fail("it is damaged (it does not begin as a batch does)");
  if (header.format != kBatchFormat) return fail_format(header, stored);
  Result<EventList> events = decode_contents(header, stored);
  if (!events) return fail("it is damaged ({})", events.error().message);
  return Batch{header, std::move(*events), stored};
}

std::optional<ByteView> batch_at(ByteView bytes) {
  if (bytes.size() < sizeof(BatchHeader)) return std::nullopt;
  const BatchHeader header = BatchHeader::of(bytes);
  const bool fits = header.texts_size <= bytes.size() && header.stored_size() <= bytes.size();
  if (header.magic != kBatchMagic || !fits || header.stored_size() % 8 != 0) return std::nullopt;
  return bytes.first(header.stored_size());
}

Bytes redacted(const Batch& batch) {
  EventList events = batch.events;
  for (EventList::PlacedText& placed : events.texts) placed.text = TextView(placed.text.digest());
  flatbuffers::FlatBufferBuilder texts;
  events.encode_texts(texts);
  BatchHeader header = batch.header;
  header.texts_size = texts.GetSize();
  header.texts_checksum = checksum_of(view(texts));
  return {raw_bytes(header), batch.stored.subspan(sizeof header, header.events_size), view(texts)};
}

Bytes BatchEncoder::encode(const EventList& events, std::uint64_t epoch, JournalHead& head) {
  RETICK_CHECK(events.size() > 0 && epoch >= head.epoch);
  events.encode_events(events_);
  if (!events.texts.empty()) events.encode_texts(texts_);
  const ByteView event_bytes = view(events_);
  const ByteView text_bytes = events.texts.empty() ? ByteView() : view(texts_);
  // FlatBuffers pads both, so no byte lies outside the checks, and LMDB keeps every value aligned.
  RETICK_CHECK(event_bytes.size() % 8 == 0 && text_bytes.size() % 8 == 0);

  BatchHeader header{.epoch = epoch,
                     .first = head.seq + 1,
                     .count = static_cast<std::uint32_t>(events.size()),
                     .events_size = static_cast<std::uint32_t>(event_bytes.size()),
                     .previous = head.chain,
                     .texts_size = text_bytes.size(),
                     .texts_checksum = checksum_of(text_bytes)};
  header.chain = chain_of(header, event_bytes, events.texts);
  head = header.head();
  Bytes stored{raw_bytes(header), event_bytes, text_bytes};

  // One huge batch must not keep its memory for ever.
  constexpr std::size_t kKeptBytesMax = 4 << 20;
  for (flatbuffers::FlatBufferBuilder* builder : {&events_, &texts_}) {
    builder->GetSize() > kKeptBytesMax ? builder->Reset() : builder->Clear();
  }
  return stored;
}

}  // namespace retick
