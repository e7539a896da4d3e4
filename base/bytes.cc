#include "base/bytes.h"

#include <algorithm>
#include <new>

#include "base/result.h"

namespace retick {

Bytes::Bytes(std::initializer_list<ByteView> parts) {
  std::size_t total = 0;
  for (const ByteView part : parts) total += part.size();
  if (total == 0) return;
  RETICK_CHECK(total <= UINT32_MAX);
  head_ = new (operator new(sizeof(Head) + total)) Head{1, static_cast<std::uint32_t>(total)};
  auto* out = reinterpret_cast<std::uint8_t*>(head_ + 1);
  for (const ByteView part : parts) out = std::ranges::copy(part, out).out;
}

void Bytes::let_go() noexcept {
  if (head_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) operator delete(head_);
}

}  // namespace retick
