#pragma once

#include "base/clock.h"

namespace retick {

class ManualClock final : public Clock {
 public:
  explicit ManualClock(Instant start) : wall_(start.time_since_epoch()) {}

  Micros wall() const override { return wall_; }
  Micros steady() const override { return steady_; }

  void advance(Micros time) {
    wall_ += time;
    steady_ += time;
  }
  void step_wall(Micros step) { wall_ += step; }

 private:
  Micros wall_;
  Micros steady_{0};
};

}  // namespace retick
