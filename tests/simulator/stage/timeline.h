// Virtual time, and what is to happen in it. True time is the clock's steady reading, which starts at 0.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "tests/support/manual_clock.h"

namespace retick::sim {

using Task = std::move_only_function<void()>;

class Timeline {
 public:
  explicit Timeline(Instant start) : clock(start) {}

  Micros now() const { return clock.steady(); }

  // Tasks for one instant run in the order in which they were added.
  void after(Micros delay, Task task) {
    entries_.push_back({now() + std::max(delay, Micros{0}), added_++, std::move(task)});
    std::ranges::push_heap(entries_, is_later);
  }

  void run_until(Micros end) {
    while (!entries_.empty() && entries_.front().at <= end) {
      std::ranges::pop_heap(entries_, is_later);
      Entry next = std::move(entries_.back());
      entries_.pop_back();
      clock.advance(next.at - now());
      next.task();
    }
    clock.advance(end - now());
  }

  ManualClock clock;

 private:
  struct Entry {
    Micros at;
    std::uint64_t order;
    Task task;
  };

  static constexpr auto is_later = [](const Entry& one, const Entry& other) {
    return one.at != other.at ? one.at > other.at : one.order > other.order;
  };

  std::vector<Entry> entries_;
  std::uint64_t added_ = 0;
};

}  // namespace retick::sim
