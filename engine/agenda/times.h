// When each job, run and executor next needs a decision. These follow from the state alone.
#pragma once

#include <cstdint>

#include "engine/state/state.h"

namespace retick {

// The same well-spread number for the same seed and keys, on any machine.
std::uint64_t draw(std::uint64_t seed, std::uint64_t first_key, std::uint64_t second_key);

// The slot's due time plus its jitter, which never reaches the following slot.
Instant fire_time(const Basics& state, const Job& job, Instant due);

// After a start or a stall, executors get their full time again before anything is held against them.
Elapsed deadline_of(const Basics& state, const Run& run);
Elapsed deadline_of(const Basics& state, const Executor& executor);
Elapsed expiry_of(const Basics& state, const Executor& executor);

}  // namespace retick
