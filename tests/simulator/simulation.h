// One seed: a server and its executors go through a storm of faults and commands, and then a calm.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "tests/simulator/stage/stage.h"

namespace retick::sim {

struct Outcome {
  std::string failure;  // The check and what it saw; empty if all promises were kept.
  std::uint64_t fingerprint = 0;
  std::uint64_t events = 0;
  std::uint64_t starts = 0;
  std::uint64_t slots_asked = 0;
  std::set<Landmark> reached;
};

Outcome simulate(std::uint64_t seed, bool trace);

}  // namespace retick::sim
