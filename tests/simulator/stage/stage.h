// What all parts of one simulation share.
#pragma once

#include <fmt/core.h>

#include <set>
#include <stdexcept>
#include <string_view>

#include "tests/simulator/stage/mix.h"
#include "tests/simulator/stage/timeline.h"
#include "tests/simulator/stage/truth.h"

namespace retick::sim {

// A state worth counting, in two parts that are both literals.
using Landmark = std::pair<std::string_view, std::string_view>;

struct Stage {
  Stage(std::uint64_t seed, bool traced) : chance(seed), mix(chance), timeline(mix.start), tracing(traced) {}

  Micros now() const { return timeline.now(); }
  bool stormy() const { return now() < mix.storm; }
  bool strikes(std::size_t odds) { return stormy() && chance.one_in(odds); }
  Micros rest_of_storm() const { return std::max(mix.storm - now(), Micros{0}); }
  // How long a fault lasts. None outlasts the storm.
  Micros a_while() { return std::min(chance.up_to(chance.any<Micros>({50ms, 3s, 8s, 15s, 45s})), rest_of_storm()); }

  void reach(std::string_view what, std::string_view detail = {}) { reached.emplace(what, detail); }

  template <typename... Args>
  void trace(fmt::format_string<Args...> format, Args&&... args) const {
    if (!tracing) return;
    fmt::print("{:4}.{:06} {}\n", now() / 1s, (now() % 1s).count(), fmt::format(format, std::forward<Args>(args)...));
  }

  // Marks a moment at which a fault would hurt, and lets loose the one that waits for it.
  void tempt() {
    if (ambush && chance.one_in(2)) timeline.after(chance.up_to(200us), std::exchange(ambush, nullptr));
  }

  Chance chance;
  const Mix mix;
  Timeline timeline;
  Truth truth;
  std::set<Landmark> reached;
  Task ambush;
  const bool tracing;
  bool over = false;  // The parts are being destroyed, and must leave each other alone.
};

class BrokenPromise : public std::runtime_error {
 public:
  BrokenPromise(std::string_view check, std::string_view what)
      : std::runtime_error(fmt::format("{}: {}", check, what)) {}
};

}  // namespace retick::sim

// Ends the simulation, naming the check, unless the condition holds. The rest is a format and its arguments.
#define RETICK_PROMISE(check, condition, ...) \
  ((condition) ? void() : throw ::retick::sim::BrokenPromise(check, fmt::format(__VA_ARGS__)))
