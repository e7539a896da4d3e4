// Which job is due when. Entries come out in the order of (time, job), whenever they went in.
//
// A far index holds coarse buckets. The pre-read moves those within kPreRead onto a ring of millisecond buckets,
// and those already late straight to the front. Nothing is ever removed: the taker drops entries that are stale.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <queue>
#include <vector>

#include "base/time.h"
#include "schemas/model_generated.h"

namespace retick {

class TimeRing {
 public:
  struct Entry {
    Instant at;
    JobId job{};
    auto operator<=>(const Entry&) const = default;
  };

  explicit TimeRing(Instant now) : cursor_(now) {}

  void add(Instant at, JobId job);

  // Turns the ring to `now` and pre-reads.
  void advance(Instant now);
  // The first entry at or before `now`, to which the ring has been advanced.
  std::optional<Entry> take(Instant now);

  // No entry is earlier than this.
  Instant earliest() const;
  std::size_t size() const { return size_; }

 private:
  static constexpr std::int64_t kRingMs = 8192;
  static constexpr std::int64_t kFarBucketMs = 1024;

  void add_near(const Entry& entry);
  Instant next_on_ring() const;
  void empty_bucket(Instant at);

  Instant cursor_;  // Entries up to it are in due_ or late_.
  std::size_t size_ = 0;
  std::deque<Entry> due_;  // Off the ring, so already in order.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> late_;
  std::vector<std::vector<JobId>> ring_{kRingMs};
  std::array<std::uint64_t, kRingMs / 64> occupied_{};
  std::map<Instant, std::vector<Entry>> far_;  // By the start of the bucket.
};

}  // namespace retick
