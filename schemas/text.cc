#include "schemas/text.h"

#include <sodium.h>

#include <algorithm>
#include <array>

#include "base/random.h"

namespace retick {
namespace {

static_assert(Text::kSaltSize == crypto_generichash_blake2b_SALTBYTES);

std::array<std::uint8_t, Text::kDigestSize> blake2b(ByteView salt, ByteView bytes) {
  std::array<std::uint8_t, Text::kDigestSize> digest;
  crypto_generichash_blake2b_salt_personal(digest.data(), digest.size(), bytes.data(), bytes.size(), nullptr, 0,
                                           salt.data(), nullptr);
  return digest;
}

}  // namespace

Text Text::seal(ByteView bytes) {
  if (bytes.empty()) return {};
  std::array<std::uint8_t, kSaltSize> salt;
  fill_random(salt);
  return restore(blake2b(salt, bytes), salt, bytes);
}

bool Text::matches_digest() const { return salt().empty() || std::ranges::equal(digest(), blake2b(salt(), bytes())); }

}  // namespace retick
