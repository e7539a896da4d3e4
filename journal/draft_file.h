// A file that is written from start to end under another name, and appears whole or not at all.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/bytes.h"
#include "base/files.h"

namespace retick {

// Destroyed before publish(), it leaves nothing behind.
class DraftFile {
 public:
  // Replaces what a killed writer has left at `draft`.
  static Result<DraftFile> create(std::filesystem::path path, std::filesystem::path draft);
  DraftFile(DraftFile&&) = default;
  ~DraftFile();

  std::uint64_t size() const { return size_; }
  Result<> write(ByteView bytes);
  Result<> publish();

 private:
  DraftFile() = default;

  std::filesystem::path path_;
  std::filesystem::path draft_;
  Fd file_;
  std::uint64_t size_ = 0;
  std::uint64_t synced_ = 0;
};

// Fills `bytes` from that place in the file.
Result<> read_at(const Fd& file, std::uint64_t offset, std::span<std::uint8_t> bytes,
                 const std::filesystem::path& path);

}  // namespace retick
