// The conditions of one seed. Seeds differ in kind as well as in detail: a fault that is rare among all others is
// common where most others are left out.
#pragma once

#include "engine/state/state.h"
#include "tests/simulator/stage/chance.h"

namespace retick::sim {

using namespace std::chrono_literals;

// Between a Friday and a Saturday in UTC. Each simulation starts shortly before it, so that calendars matter.
inline constexpr Instant kMidnight = instant(1'799'452'800'000);  // 2027-01-09

inline std::string xxl_address(std::size_t place) { return "http://x:" + std::to_string(place + 1); }

struct Mix {
  explicit Mix(Chance& chance)
      : start(kMidnight - std::chrono::floor<Millis>(chance.up_to(40s))),
        storm(chance.any<Micros>({15s, 25s, 40s, 70s})),
        fault_gap(chance.any<Micros>({1s, 3s, 6s, 15s})),
        command_gap(chance.any<Micros>({600ms, 2s, 6s})),
        sync_time(chance.any<Micros>({300us, 5ms, 40ms, 400ms})),
        latency(chance.any<Micros>({100us, 3ms, 60ms, 450ms})),
        work_time(chance.any<Micros>({1ms, 300ms, 1s, 2s, 8s})),
        expiry(chance.any<Millis>({10s, 10s, 30s})),
        settings{chance.any<Millis>({2s, 8s, 60s}), {chance.any({2U, 8U, 65'536U}), chance.any({1U, 4'096U})}},
        hosts(1 + chance.below(4)),
        xxl_hosts(chance.any({0, 0, 0, 0, 1, 2})),
        failing(chance.any({0, 2, 6})),
        hanging(chance.any({0, 0, 8, 40})),
        deaf(chance.any({0, 1, 4})),
        repeating(chance.any({0, 0, 5})),
        late_hellos(chance.any({0, 0, 0, 2, 5})) {}

  Instant start;
  Micros storm;  // How long faults and commands go on.

  // Upper bounds of what is drawn each time.
  Micros fault_gap;
  Micros command_gap;
  Micros sync_time;
  Micros latency;
  Micros work_time;

  Millis expiry;
  Settings settings;
  std::size_t hosts;
  std::size_t xxl_hosts;

  // One in so many; 0 is none.
  std::size_t failing;      // Runs.
  std::size_t hanging;      // Runs that go on until the storm is over.
  std::size_t deaf;         // Runs that ignore a stop.
  std::size_t repeating;    // Updates that arrive twice.
  std::size_t late_hellos;  // Hellos that arrive after their sender has given up.
};

}  // namespace retick::sim
