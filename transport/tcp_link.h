// Frames over a Stream. Each is its size as 8 bytes, little-endian, and then that many bytes.
//
// The prefix is that wide so that frames whose sizes are multiples of 8 stay aligned, and are read where they land.
#pragma once

#include <memory>

#include "base/time.h"
#include "transport/link.h"
#include "transport/stream.h"

namespace retick {

// `close_timeout` is how long Link::close() waits for the peer.
std::unique_ptr<Link> make_link(Stream stream, Millis close_timeout = Millis{10'000});

}  // namespace retick
