// The engine's constants. Changing one changes decisions, and so needs a new kRulesVersion.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace retick {

inline constexpr std::uint32_t kRulesVersion = 1;

// Slots this near are moved from the far index to the ring.
inline constexpr Millis kPreRead{5'000};
// A slot later than this is left to the job's misfire policy; a longer time between ticks is a gap.
inline constexpr Millis kLateMax{5'000};
// The server ticks at least this often, so that a crash can be dated.
inline constexpr Millis kMarkInterval{2'000};
// The wall clock has stepped if it moves this much more or less than elapsed time.
inline constexpr Millis kClockStepMin{1'000};
// How many slots, deadlines and waiting runs one tick decides.
inline constexpr int kTickBudget = 1'024;

// A job with more than kSlowAnswersMax answers slower than kSlowAnswer in kSlowPeriod spends one in the slow pool.
inline constexpr Millis kSlowAnswer{500};
inline constexpr std::uint32_t kSlowAnswersMax = 10;
inline constexpr Millis kSlowPeriod{60'000};

// How long routes that prefer an executor wait for it to reconnect.
inline constexpr Millis kAwayMax{5'000};
// An expired executor keeps its id and its place in listings this long, or for as long as it is drained.
inline constexpr Millis kForgetAfter = std::chrono::days{7};

// The executor enforces a time-out; the server steps in this much later.
inline constexpr Millis kTimeoutGrace{5'000};
// A run that was told to end and has not within this time is lost.
inline constexpr Millis kStopMax{30'000};

// For each job.
inline constexpr std::size_t kAllowedTriggersMax = 1'000;  // Open at once, with overlap `allow`.
inline constexpr std::size_t kBacklogRangesMax = 16;
inline constexpr std::size_t kTriggeredRangesMax = 4;
inline constexpr std::size_t kScriptVersionsMax = 30;

}  // namespace retick
