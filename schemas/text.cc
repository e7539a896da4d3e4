#include "schemas/text.h"

#include <sodium.h>

#include <algorithm>
#include <array>

#include "base/random.h"

namespace retick {
namespace {

static_assert(TextView::kSaltSize == crypto_generichash_blake2b_SALTBYTES);

std::array<std::uint8_t, TextView::kDigestSize> blake2b(ByteView salt, ByteView bytes) {
  std::array<std::uint8_t, TextView::kDigestSize> digest;
  crypto_generichash_blake2b_salt_personal(digest.data(), digest.size(), bytes.data(), bytes.size(), nullptr, 0,
                                           salt.data(), nullptr);
  return digest;
}

}  // namespace

bool TextView::matches_digest() const {
  return salt().empty() || std::ranges::equal(digest(), blake2b(salt(), bytes()));
}

Text Text::seal(ByteView bytes) {
  Text text;
  if (bytes.empty()) return text;
  std::array<std::uint8_t, TextView::kSaltSize> salt;
  fill_random(salt);
  text.stored_ = Bytes{blake2b(salt, bytes), salt, bytes};
  return text;
}

}  // namespace retick
