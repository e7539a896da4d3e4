// What the pruner last saw of the data folder, for the loop to show without touching the disk.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "schemas/event.h"
#include "server/storage/budget.h"

namespace retick {

struct StorageStatus {
  Retention retention;
  Seq first = 1;                 // The oldest event that is kept.
  std::optional<Instant> since;  // None while there is no event.
  std::uint64_t bytes = 0;       // Of the folder.
  std::uint64_t free_bytes = 0;  // Of its disk.
  std::string problem;           // What an operator should see to; empty if nothing.
};

// A process serves one data folder. Any thread may call these.
void publish_storage_status(StorageStatus status);
StorageStatus storage_status();

}  // namespace retick
