#include "journal/raw.h"

#include <xxhash.h>

namespace retick {

std::uint64_t checksum_of(ByteView bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace retick
