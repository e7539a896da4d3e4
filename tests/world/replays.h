#pragma once

#include <span>
#include <vector>

#include "base/result.h"
#include "engine/state/state.h"

namespace retick {

std::vector<Bytes> snapshot_of(const StateCut& cut);
State state_of(std::span<const Bytes> snapshot);

// Applies the batches that follow the state, as recovery does.
State caught_up(State state, std::span<const Bytes> batches);

// Whether a journal decides the same again, byte for byte: in one engine from the start, and in engines loaded from
// about that many snapshots along the way. Applying it without deciding must also lead to the same state.
Result<> check_replay(std::span<const Bytes> batches, std::size_t snapshots);

}  // namespace retick
