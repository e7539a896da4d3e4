// A backup is a data folder that is only ever read: every command but `serve` works on it. Both calls block on the
// disk.
//
// What either makes is checked in full before it becomes usable, and after a kill the same call can be made again.
#pragma once

#include <cstdint>
#include <filesystem>

#include "journal/care/copy.h"

namespace retick {

// What a backup holds, or what was taken from one.
struct BackupContents : CopiedJournal {
  Instant end_time;
  std::uint64_t jobs = 0;
  std::uint64_t bytes = 0;
};

// Into a new or empty folder, with the credentials, as of one commit. A server may be running on `data`.
Result<BackupContents> back_up(const std::filesystem::path& data, const std::filesystem::path& backup);

// Into a new or empty data folder, with all jobs held.
Result<BackupContents> restore(const std::filesystem::path& backup, const std::filesystem::path& data);

}  // namespace retick
