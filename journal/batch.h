// A batch as it is stored: a header, its events and its texts, chained to the batch before.
#pragma once

#include <array>
#include <cstdint>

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
