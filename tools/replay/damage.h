// Narrows a batch that fails its checks down to the event that was hit.
#pragma once

#include <optional>

#include "tools/replay/replayer.h"

namespace retick {

// `stored` should begin with the event after the replayer's last. The replayer is of no use afterwards.
// In turn: a text that fails its digest; one byte whose change restores the hash (a bounded search); the first event
// that the engine decides otherwise.
std::optional<VerifyFailure> locate_damage(const Bytes& stored, Replayer& replayer);

}  // namespace retick
