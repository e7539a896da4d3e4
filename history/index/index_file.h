// The index on disk: one record for each full block, appended and never synced.
//
// A record is trusted only if its checksum holds and its chain hashes are the journal's. Loading stops at the first one
// that is not, so a torn, damaged or foreign file is merely a shorter one. Filters and
// excerpts stay on disk. No record depends on where it lies, so those of pruned blocks can be cut off.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "history/index/block.h"

namespace retick::history {

inline std::filesystem::path index_file(const std::filesystem::path& data) { return data / "history.index"; }

struct StoredExcerpt {
  std::uint64_t words = 0;
  std::uint64_t checksum = 0;
};

struct StoredBlock : Block {
  std::uint64_t record_at = 0;
  std::uint64_t filter_at = 0;
  std::uint32_t filter_lines = 0;
  std::array<StoredExcerpt, 2> excerpts;  // By Excerpt. They follow the filter.
};

// The trusted records from the start of the file, but for those of blocks that are wholly pruned.
struct StoredIndex {
  Block origin;  // What the kept events follow. The first block may begin before them.
  std::vector<StoredBlock> blocks;
  std::vector<MinuteCounts> minutes;  // A minute appears once for each block that has a part of it.
  std::uint64_t size = 0;             // Of the file, up to the end of the last.

  Block last_block() const { return blocks.empty() ? origin : static_cast<const Block&>(blocks.back()); }

  // Whether the file has more bytes than are loaded.
  bool behind(const Fd& file) const;
  // Adds the trusted records that follow.
  void load(const Fd& file, const Journal& journal);
  // The record of the block that follows.
  std::string encode(const BlockBuilder& builder) const;
};

// None if it cannot be read or is damaged.
std::optional<FilterLine> read_filter_line(const Fd& file, const StoredBlock& block, std::size_t line);
std::optional<ExcerptWords> read_excerpt(const Fd& file, const StoredBlock& block, Excerpt which);
// Whether all that stays on disk is as it was written.
bool is_intact(const Fd& file, const StoredBlock& block);

}  // namespace retick::history
