// Executors that do nothing but note how late each run reaches them. Each function serves until SIGTERM.
#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "base/clock.h"
#include "base/result.h"

namespace retick::bench {

inline constexpr const char* kXxlGroup = "bench";
inline constexpr const char* kXxlToken = "bench-token-0123456789";

struct Lateness {
  Instant from;
  Instant to;
  std::deque<std::int32_t> late_us;

  void note(Instant due) {
    if (due < from || due >= to) return;
    late_us.push_back(static_cast<std::int32_t>((system_clock().wall() - due.time_since_epoch()).count()));
  }
};

// The server, token, name and state folder come from the environment, as RETICK_SERVER and so on.
Result<> run_sdk_executor(Lateness& lateness);
Result<> run_crowd(std::int64_t executors, Lateness& lateness);
Result<> run_xxl_executors(std::int64_t executors, Lateness& lateness);

}  // namespace retick::bench
