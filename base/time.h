// The two time lines of the journal. Neither clock has a now(): the engine learns the time only from an event.
#pragma once

#include <chrono>
#include <cstdint>

namespace retick {

using Millis = std::chrono::milliseconds;
using Micros = std::chrono::microseconds;

// Since the Unix epoch, UTC. Schedules use it. It can step in either direction.
struct WallClock {};
using Instant = std::chrono::time_point<WallClock, Millis>;

// How long servers have run on this journal. Time-outs and liveness use it. It never decreases.
struct ElapsedClock {};
using Elapsed = std::chrono::time_point<ElapsedClock, Millis>;

inline constexpr Instant kNever = Instant::max();
inline constexpr Elapsed kNoDeadline = Elapsed::max();

constexpr Instant instant(std::int64_t ms) { return Instant{Millis{ms}}; }
constexpr Elapsed elapsed(std::int64_t ms) { return Elapsed{Millis{ms}}; }

template <typename Clock>
constexpr std::int64_t to_ms(std::chrono::time_point<Clock, Millis> time) {
  return time.time_since_epoch().count();
}

}  // namespace retick
