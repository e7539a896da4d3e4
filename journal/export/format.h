// An export as it lies on disk: a preamble, zstd blocks, a table of those, and a trailer. Private to journal/export/.
#pragma once

#include <cstddef>
#include <cstdint>

#include "journal/journal.h"
#include "journal/raw.h"
#include "journal/snapshots.h"

namespace retick::export_format {

inline constexpr std::uint32_t kMagic = 0x786b7472;  // "rtkx"
inline constexpr std::uint32_t kFormat = 1;
// A block ends with the batch that takes it past this. A look-up unpacks one.
inline constexpr std::size_t kBlockBytes = 256 << 10;
inline constexpr std::uint64_t kBlockBytesMax = std::uint64_t{1} << 30U;

// The same in every format, so that a newer file can be told from a damaged one.
struct Preamble {
  std::uint32_t magic = kMagic;
  std::uint32_t format = kFormat;
  std::uint64_t checksum = 0;
};

// One chunk of the base, or whole batches.
struct Block {
  Seq last = 0;  // Its last event; 0 for a chunk of the base. Those come first.
  std::uint64_t offset = 0;
  std::uint32_t stored_size = 0;
  std::uint32_t size = 0;
  std::uint64_t checksum = 0;  // Of the stored bytes.
};

struct Trailer {
  JournalStart start;
  std::uint32_t snapshot_format = kSnapshotFormat;
  std::uint32_t redacted = 0;
  std::uint64_t blocks = 0;
  std::uint64_t checksum = 0;  // Of all above, seeded with the checksum of the table.
};

static_assert(sizeof(Preamble) == 16 && sizeof(Block) == 32 && sizeof(Trailer) == 64);

inline ByteView table_bytes(std::span<const Block> table) {
  return {reinterpret_cast<const std::uint8_t*>(table.data()), table.size_bytes()};
}

}  // namespace retick::export_format
