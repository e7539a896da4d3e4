#pragma once

#include <cstdint>

#include "base/time.h"

namespace retick::bench {

// The load to put on the server. Slots due in [from, to) are measured; those of the warm-up before are not.
struct Plan {
  std::int64_t rate = 10'000;  // Runs a second.
  std::int64_t jobs = 0;
  std::int64_t executors = 1;
  std::int64_t seconds = 10;
  bool burst = false;  // All jobs are due at the same instant.
  Instant from;
  Instant to;

  Millis period() const { return Millis{jobs * 1000 / rate}; }
  bool measures(Instant due) const { return from <= due && due < to; }
};

}  // namespace retick::bench
