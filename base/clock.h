// The seam through which everything outside the engine reads the time, so that tests can supply their own.
#pragma once

#include "base/time.h"

namespace retick {

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Micros wall() const = 0;    // Since the Unix epoch.
  virtual Micros steady() const = 0;  // Since any fixed origin; never steps.
};

const Clock& system_clock();

inline Instant wall_instant(const Clock& clock) { return Instant{std::chrono::floor<Millis>(clock.wall())}; }

}  // namespace retick
