// Every choice in a simulation comes from here, so the seed decides all of them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "base/time.h"

namespace retick::sim {

// The standard fixes the generator but not its distributions, so none of those is used.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : generator_(seed) {}

  std::uint64_t id() { return generator_() | 1U; }
  std::size_t below(std::size_t limit) { return generator_() % limit; }
  bool one_in(std::size_t odds) { return odds != 0 && below(odds) == 0; }  // 0 is never.
  Micros up_to(Micros most) { return Micros{below(static_cast<std::size_t>(most.count()) + 1)}; }

  template <typename T>
  T any(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  auto& among(auto& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 generator_;
};

}  // namespace retick::sim
