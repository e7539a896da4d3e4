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
  // Seconds since the epoch with one offset. The first and the last stretch reach beyond any Instant.
  struct Stretch {
    std::int64_t first_s = 0;
    std::int64_t last_s = 0;
    std::int32_t offset_s = 0;
    std::int32_t offset_before_s = 0;
  };

  explicit Zone(std::vector<OffsetChange> changes);

  std::span<const OffsetChange> changes() const { return changes_; }
  std::chrono::seconds offset_at(Instant time) const;
  Stretch stretch_at(std::int64_t second) const;

 private:
  std::vector<OffsetChange> changes_;
};

}  // namespace retick
