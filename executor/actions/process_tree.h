// Finds and ends what a run has started. Its first process leads a session, which holds its process group and any
// others that it goes on to make, as `timeout` and job control do. These calls block.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/time.h"

namespace retick::executor {

inline constexpr Millis kKillDelay{5000};

// When a process began, in ticks since boot, which tells it from a later one with its id. None if it has ended.
std::optional<std::uint64_t> start_time_of(pid_t process);

// Those that have not ended, in any of the sessions. One that only waits to be reaped has ended.
std::vector<pid_t> processes_in(const std::vector<pid_t>& sessions);

// Sends TERM, and KILL after kKillDelay, until nothing is left or `patience` is over. Calls `wait` in between.
void end_sessions(const std::vector<pid_t>& sessions, Millis patience, const std::function<void(Millis)>& wait);

}  // namespace retick::executor
