#include "server/accounts/secrets.h"

#include <sodium.h>

#include <array>

#include "base/bytes.h"
#include "base/random.h"

namespace retick {
namespace {

using Block = std::array<std::uint8_t, 32>;

Block random_block() {
  Block bytes;
  fill_random(bytes);
  return bytes;
}

}  // namespace

std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string text(2 * bytes.size(), '0');
  sodium_bin2hex(text.data(), text.size() + 1, bytes.data(), bytes.size());
  return text;
}

std::string new_secret(std::string_view prefix) { return std::string(prefix) + to_hex(random_block()); }

std::string hash_of(std::string_view secret) {
  Block hash;
  crypto_hash_sha256(hash.data(), as_bytes(secret).data(), secret.size());
  return to_hex(hash);
}

std::string blind(std::string_view secret) {
  static const Block key = random_block();
  Block hash;
  crypto_generichash(hash.data(), hash.size(), as_bytes(secret).data(), secret.size(), key.data(), key.size());
  return std::string(as_chars(hash));
}

}  // namespace retick
