// How much history a data folder keeps, and how its size is shared out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>

#include "base/time.h"

namespace retick {

struct Retention {
  static constexpr std::uint64_t kSizeMin = 8 << 20;

  Millis age = std::chrono::days{30};
  std::uint64_t size = std::uint64_t{10} << 30U;  // Of the whole data folder.
  std::filesystem::path archive;                  // Gets what is pruned; empty for none.

  // The journal's file never shrinks, so its batches leave room for snapshots that may later take a quarter as much.
  std::uint64_t batch_bytes_max() const { return size / 100 * 68; }
  // Of all that is in use. The rest is for what arrives during a cut, and for gaps between the journal's pages.
  std::uint64_t used_bytes_max() const { return size / 100 * 85; }
  // Only a budget that was lowered leaves the file larger.
  std::uint64_t journal_file_max() const { return size / 100 * 80; }
  // A cut needs a snapshot, so one is taken at least this often.
  std::uint64_t bytes_between_snapshots() const { return size / 16; }
  Millis time_between_snapshots() const { return age / 16; }
  std::uint64_t ballast_bytes() const { return std::min<std::uint64_t>(size / 32, 16 << 20); }
};

// "512 B", "1.5 MiB".
std::string format_size(std::uint64_t bytes);

// Of all files in and below the folder, but not those in `archive` or those that a salvage has set aside.
std::uint64_t folder_bytes(const std::filesystem::path& data, const std::filesystem::path& archive = {});

// What this user may still write to the disk under the folder.
std::uint64_t free_bytes(const std::filesystem::path& data);

// Deleting from the journal takes room, and so does a start. The ballast is a file that holds that room in reserve.
// Makes it, if the disk can spare it.
void keep_ballast(const std::filesystem::path& data, const Retention& retention);
// Whether the disk has less room than the ballast takes.
bool is_low_on_space(const std::filesystem::path& data, const Retention& retention);
// Deletes it if so.
void use_ballast_if_needed(const std::filesystem::path& data, const Retention& retention);

}  // namespace retick
