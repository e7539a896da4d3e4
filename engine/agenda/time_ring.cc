#include "engine/agenda/time_ring.h"

#include <algorithm>
#include <bit>

#include "engine/limits.h"

namespace retick {

void TimeRing::add(Instant at, JobId job) {
  static_assert(kPreRead.count() + kFarBucketMs < kRingMs);
  ++size_;
  if (at <= cursor_ + kPreRead) {
    add_near({at, job});
  } else {
    far_[instant(to_ms(at) & -kFarBucketMs)].push_back({at, job});
  }
}

void TimeRing::add_near(const Entry& entry) {
  if (entry.at <= cursor_) {
    late_.push(entry);
    return;
  }
  const auto bucket = static_cast<std::size_t>(to_ms(entry.at) & (kRingMs - 1));
  ring_[bucket].push_back(entry.job);
  occupied_[bucket / 64] |= std::uint64_t{1} << (bucket % 64);
}

Instant TimeRing::next_on_ring() const {
  for (std::int64_t ms = to_ms(cursor_) + 1; ms <= to_ms(cursor_) + kRingMs;) {
    const auto bucket = static_cast<std::size_t>(ms & (kRingMs - 1));
    const std::uint64_t ahead = occupied_[bucket / 64] >> (bucket % 64);
    if (ahead != 0) return instant(ms + std::countr_zero(ahead));
    ms += static_cast<std::int64_t>(64 - bucket % 64);
  }
  return kNever;
}

void TimeRing::empty_bucket(Instant at) {
  const auto bucket = static_cast<std::size_t>(to_ms(at) & (kRingMs - 1));
  std::vector<JobId>& jobs = ring_[bucket];
  if (!std::ranges::is_sorted(jobs)) std::ranges::sort(jobs);
  for (const JobId job : jobs) due_.push_back({at, job});
  occupied_[bucket / 64] &= ~(std::uint64_t{1} << (bucket % 64));
  jobs.clear();
  // A burst visits a different bucket each time, and must not leave its memory in all of them.
  constexpr std::size_t kKeptCapacityMax = 128;
  if (jobs.capacity() > kKeptCapacityMax) std::vector<JobId>().swap(jobs);
}

void TimeRing::advance(Instant now) {
  if (now <= cursor_) return;
  for (Instant at = next_on_ring(); at <= now; at = next_on_ring()) {
    empty_bucket(at);
    cursor_ = at;
  }
  cursor_ = now;
  while (!far_.empty() && far_.begin()->first <= now + kPreRead) {
    for (const Entry& entry : far_.begin()->second) add_near(entry);
    far_.erase(far_.begin());
  }
}

std::optional<TimeRing::Entry> TimeRing::take(Instant now) {
  if (due_.empty() && late_.empty()) return std::nullopt;
  const bool is_late = due_.empty() || (!late_.empty() && late_.top() < due_.front());
  const Entry first = is_late ? late_.top() : due_.front();
  if (first.at > now) return std::nullopt;
  if (is_late) {
    late_.pop();
  } else {
    due_.pop_front();
  }
  --size_;
  return first;
}

Instant TimeRing::earliest() const {
  Instant first = due_.empty() ? next_on_ring() : due_.front().at;
  if (!late_.empty()) first = std::min(first, late_.top().at);
  return far_.empty() ? first : std::min(first, far_.begin()->first);
}

}  // namespace retick
