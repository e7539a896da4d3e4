#include "engine/schedule/zone.h"

#include <algorithm>

#include "base/result.h"
#include "engine/schedule/arithmetic.h"

namespace retick {

Zone::Zone(std::vector<OffsetChange> changes) : changes_(std::move(changes)) { RETICK_CHECK(!changes_.empty()); }

std::chrono::seconds Zone::offset_at(Instant time) const {
  return std::chrono::seconds{stretch_at(floor_div(to_ms(time), 1000)).offset_s};
}

Zone::Stretch Zone::stretch_at(std::int64_t second) const {
  constexpr std::int64_t kEndOfTime = to_ms(kNever) / 2;
  const auto later = std::ranges::upper_bound(changes_.begin() + 1, changes_.end(), second, {}, &OffsetChange::at_s);
  const auto current = std::prev(later);
  const bool is_first = current == changes_.begin();
  return {.first_s = is_first ? -kEndOfTime : current->at_s,
          .last_s = later == changes_.end() ? kEndOfTime : later->at_s - 1,
          .offset_s = current->offset_s,
          .offset_before_s = (is_first ? current : std::prev(current))->offset_s};
}

}  // namespace retick
