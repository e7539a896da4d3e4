#include "base/bytes.h"

#include <algorithm>

namespace retick {

Bytes::Bytes(std::initializer_list<ByteView> parts) {
  std::size_t total = 0;
  for (const ByteView part : parts) total += part.size();
  if (total == 0) return;
  auto words = std::make_shared_for_overwrite<std::uint64_t[]>(1 + (total + 7) / 8);
  words[0] = total;
  auto* out = reinterpret_cast<std::uint8_t*>(&words[1]);
  for (const ByteView part : parts) out = std::ranges::copy(part, out).out;
  words_ = std::move(words);
}

}  // namespace retick
