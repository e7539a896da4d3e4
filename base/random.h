#pragma once

#include <cstdint>
#include <span>

namespace retick {

// Unpredictable bytes, fit for salts and tokens. Any thread may call it.
void fill_random(std::span<std::uint8_t> bytes);

// Never 0, so that 0 can mean "none".
std::uint64_t random_id();

}  // namespace retick
