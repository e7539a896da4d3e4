#include "engine/schedule/zone.h"

#include <algorithm>

#include "base/result.h"

namespace retick {

Zone::Zone(std::vector<OffsetChange> changes) : changes_(std::move(changes)) { RETICK_CHECK(!changes_.empty()); }

std::chrono::seconds Zone::offset_at(Instant time) const {
  const std::int64_t second = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
  const auto later = std::ranges::upper_bound(changes_.begin() + 1, changes_.end(), second, {}, &OffsetChange::at_s);
  return std::chrono::seconds{std::prev(later)->offset_s};
}

}  // namespace retick
