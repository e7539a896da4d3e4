// The engine's state as a stream of chunks (schemas/snapshot.fbs), and back. Neither way holds more than one chunk.
// The same state gives the same chunks, however it was reached.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "base/result.h"
#include "engine/state/state.h"

namespace retick {

// Stops at the first error of `write`. A chunk is valid during the call.
Result<> encode_snapshot(const StateCut& cut, const std::function<Result<>(ByteView chunk)>& write);

// `read` gives the next chunk, aligned to 8, or no bytes at the end. The caller guards against damage: this checks only
// structure, and throws BrokenInvariant for rows that contradict each other.
Result<State> decode_snapshot(const std::function<Result<ByteView>()>& read);

}  // namespace retick
