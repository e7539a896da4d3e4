#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "base/host_zones.h"
#include "base/time.h"

namespace retick {

// A time zone as the journal has it: a table of offsets, the last of which holds for ever.
class Zone {
 public:
  explicit Zone(std::vector<OffsetChange> changes);

  std::span<const OffsetChange> changes() const { return changes_; }
  std::chrono::seconds offset_at(Instant time) const;

 private:
  std::vector<OffsetChange> changes_;
};

}  // namespace retick
