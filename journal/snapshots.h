// Snapshot files, DATA/snapshots/SEQ.snapshot: a header and a stream of checksummed chunks, whose meaning is the
// engine's. A file appears whole or not at all, and never changes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/files.h"
#include "base/time.h"
#include "journal/draft_file.h"
#include "journal/journal.h"

namespace retick {

inline constexpr std::uint32_t kSnapshotMagic = 0x736b7472;  // "rtks"
// Rises whenever the same state would be written differently.
inline constexpr std::uint32_t kSnapshotFormat = 1;
inline constexpr std::size_t kSnapshotsMax = 512;

struct SnapshotHeader {
  std::uint32_t magic = kSnapshotMagic;
  std::uint32_t format = kSnapshotFormat;
  JournalHead head;
  Instant time;  // The state's.
};

inline std::filesystem::path snapshot_folder(const std::filesystem::path& data) { return data / "snapshots"; }
std::filesystem::path snapshot_file(const std::filesystem::path& data, Seq seq);

// Oldest first.
Result<std::vector<Seq>> list_snapshots(const std::filesystem::path& data);

// Deletes all but kSnapshotsMax. The latest two stay, and the others are spread as evenly as can be.
Result<> thin_snapshots(const std::filesystem::path& data);

// Deletes what a killed SnapshotWriter has left.
void remove_snapshot_draft(const std::filesystem::path& data);

// One at a time in a folder. Destroyed before publish(), it leaves nothing behind.
class SnapshotWriter {
 public:
  static Result<SnapshotWriter> create(const std::filesystem::path& data, const SnapshotHeader& header);
  static Result<SnapshotWriter> create_file(const std::filesystem::path& path, const SnapshotHeader& header);

  Result<> add(ByteView chunk);     // Not empty.
  Result<std::uint64_t> publish();  // Returns the size of the file.

 private:
  SnapshotWriter(DraftFile file, std::filesystem::path folder) : file_(std::move(file)), folder_(std::move(folder)) {}
  Result<> write_chunk(ByteView chunk);

  DraftFile file_;
  std::filesystem::path folder_;
  std::uint64_t checksum_ = 0;
};

// A whole snapshot file, from the chunks of another.
Result<> write_snapshot(const std::filesystem::path& path, const SnapshotHeader& header, ChunkReader next_chunk);

// Goes on working if the file is thinned out under it. An error names the file.
class SnapshotReader {
 public:
  // Checks the header. One of another format opens, but has no chunks to give.
  static Result<SnapshotReader> open(const std::filesystem::path& data, Seq seq);
  static Result<SnapshotReader> open(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const SnapshotHeader& header() const { return header_; }
  std::uint64_t size() const { return size_; }

  // The next chunk, checked, aligned to 8 and valid until the next call. No bytes mean the end.
  Result<ByteView> next();
  ChunkReader chunks() &&;

 private:
  SnapshotReader() = default;
  Result<ByteView> read(std::uint64_t size);
  Result<ByteView> read_chunk();

  std::filesystem::path path_;
  Fd file_;
  SnapshotHeader header_;
  std::uint64_t checksum_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  std::vector<std::uint64_t> words_;
};

}  // namespace retick
