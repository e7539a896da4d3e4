#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"

namespace retick::bench {

enum class Fleet {
  sdk,    // A process for each executor, on the library.
  crowd,  // One process with a connection for each. Every job is a broadcast to all.
  xxl,    // One process with an XXL-JOB endpoint for each.
};

// The load to put on the server. Slots due in [from, to) are measured; those of the warm-up before are not.
struct Plan {
  std::int64_t rate = 10'000;  // Slots a second.
  std::int64_t jobs = 0;
  std::int64_t executors = 1;
  std::int64_t seconds = 10;
  std::int64_t sync_delay_ms = 0;
  Fleet fleet = Fleet::sdk;
  bool burst = false;   // All jobs are due at the same instant.
  bool upkeep = false;  // Snapshots, pruning and queries go on all the time.
  bool idle = false;    // No job is due.
  std::string curve;    // The file for the percentiles of lateness.
  Instant from;
  Instant to;

  Millis period() const { return Millis{jobs * 1000 / rate}; }
  std::int64_t runs_per_slot() const { return fleet == Fleet::crowd ? executors : 1; }
};

}  // namespace retick::bench
