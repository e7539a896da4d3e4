#pragma once

#include <gtest/gtest.h>

#include "tests/world/world.h"

namespace retick {

// Whether the world's journal decides the same again, byte for byte: in one engine from the start, and in engines
// loaded from snapshots along the way. Applying it without deciding must also lead to the same state.
testing::AssertionResult replays(const World& world);

}  // namespace retick
