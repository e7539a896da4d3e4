// A batch as it is stored: a header, its events and its texts, chained to the batch before.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "schemas/event_list.h"

namespace retick {

using ChainHash = std::array<std::uint8_t, 16>;

// Where a journal ends. A new one ends at sequence 0 with a chain of zeros.
struct JournalHead {
  Seq seq = 0;
  std::uint64_t epoch = 0;  // Rises with each server that takes over the journal.
  ChainHash chain{};
  bool operator==(const JournalHead&) const = default;
};

inline constexpr std::uint32_t kBatchMagic = 0x626b7472;  // "rtkb"
inline constexpr std::uint32_t kBatchFormat = 1;

// The start of a stored batch. The Events and the Texts follow it, each a multiple of 8 bytes long.
struct BatchHeader {
  std::uint32_t magic = kBatchMagic;
  std::uint32_t format = kBatchFormat;
  std::uint64_t epoch = 0;
  Seq first = 0;
  std::uint32_t count = 0;
  std::uint32_t events_size = 0;
  ChainHash previous{};
  ChainHash chain{};  // Of all above, the Events, and each text's place and digest: redaction leaves it as it is.
  std::uint64_t texts_size = 0;
  std::uint64_t texts_checksum = 0;

  // Unchecked. `stored` is at least as long as a header.
  static BatchHeader of(ByteView stored);

  Seq last() const { return first + count - 1; }
  std::uint64_t stored_size() const { return sizeof(BatchHeader) + events_size + texts_size; }
  JournalHead head() const { return {last(), epoch, chain}; }
  bool follows(const JournalHead& before) const {
    return first == before.seq + 1 && previous == before.chain && epoch >= before.epoch;
  }
};

// A batch whose every byte has been checked. A view of the stored bytes.
struct Batch {
  BatchHeader header;
  EventList events;  // The one at place i has the sequence number header.first + i.
  ByteView stored;

  // `stored` is aligned to 8. An error continues "the batch cannot be read: ".
  static Result<Batch> decode(ByteView stored);
};

// The batch that `bytes` begin with, if its header looks like one and its size fits. Otherwise unchecked.
std::optional<ByteView> batch_at(ByteView bytes);

// The same batch, with the same chain hash, but each text cut down to its digest.
Bytes redacted(const Batch& batch);

// What `header.chain` must be, given the stored Events and the texts.
ChainHash chain_of(const BatchHeader& header, ByteView events, std::span<const EventList::PlacedText> texts);

// Keeps its buffers from one batch to the next.
class BatchEncoder {
 public:
  // The batch of `events` (not empty) that follows `head`, which moves past it.
  Bytes encode(const EventList& events, std::uint64_t epoch, JournalHead& head);

 private:
  flatbuffers::FlatBufferBuilder events_;
  flatbuffers::FlatBufferBuilder texts_;
};

}  // namespace retick
