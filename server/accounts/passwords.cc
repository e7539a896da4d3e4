#include "server/accounts/passwords.h"

#include <openssl/evp.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/bytes.h"
#include "base/random.h"
#include "base/utf8.h"
#include "server/accounts/secrets.h"
#include "server/accounts/users.h"

namespace retick {
namespace {

// OWASP's recommendation for Argon2id. A stored hash is "PASSES$MEMORY$SALT$KEY", so these can rise later.
constexpr std::uint64_t kPasses = 2;
constexpr std::size_t kMemory = std::size_t{19} << 20U;
constexpr std::size_t kSaltSize = crypto_pwhash_SALTBYTES;
constexpr std::string_view kStockPassword = "123456";

struct Recipe {
  unsigned long long passes = kPasses;
  std::size_t memory = kMemory;
  std::array<std::uint8_t, kSaltSize> salt{};

  // The usual one for an empty hash, which then costs as much to check as any other.
  static Recipe of(const std::string& hash) {
    Recipe recipe;
    std::istringstream fields(hash);
    char mark = 0;
    std::string salt;
    if (std::getline(fields >> recipe.passes >> mark >> recipe.memory >> mark, salt, '$')) {
      sodium_hex2bin(recipe.salt.data(), kSaltSize, salt.data(), salt.size(), nullptr, nullptr, nullptr);
      return recipe;
    }
    return {};
  }

  Result<std::string> hash(std::string_view text) const {
    // Also picks the processor's fastest code.
    static const bool ready = sodium_init() >= 0;
    std::array<std::uint8_t, 32> key{};
    if (!ready || crypto_pwhash(key.data(), key.size(), text.empty() ? "" : text.data(), text.size(), salt.data(),
                                passes, memory, crypto_pwhash_ALG_ARGON2ID13) != 0) {
      return fail("the server lacks the memory to hash a password");
    }
    return fmt::format("{}${}${}${}", passes, memory, to_hex(salt), to_hex(key));
  }
};

// What XXL-JOB stores for this password, or the password itself if it is of our own kind.
std::string as_xxl_job_stores(Password::Kind kind, std::string_view text) {
  if (kind == Password::Kind::sha256) return hash_of(text);
  if (kind != Password::Kind::md5) return std::string(text);
  std::array<std::uint8_t, 16> digest{};
  // Where the host forbids MD5, no password matches.
  if (EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_md5(), nullptr) != 1) return "";
  return to_hex(digest);
}

}  // namespace

Admitted<> check_password(std::string_view field, std::string_view text) {
  if (text.size() < kPasswordSizeMin || text.size() > kPasswordSizeMax) {
    return invalid(field, "must have {} to {} bytes", kPasswordSizeMin, kPasswordSizeMax);
  }
  if (!is_utf8(text) || printable(text) != text) return invalid(field, "must be UTF-8, without control characters");
  return {};
}

Result<Password> hash_password(std::string_view text) {
  Recipe recipe;
  fill_random(recipe.salt);
  RETICK_LET(hash, recipe.hash(text));
  return Password{Password::Kind::own, std::move(hash)};
}

bool matches(const Password& password, std::string_view text) {
  const Result<std::string> hash = Recipe::of(password.hash).hash(as_xxl_job_stores(password.kind, text));
  return hash && blind(*hash) == blind(password.hash);
}

Admitted<Password> wrap_old_hash(std::string_view old_hash, std::string_view user, std::uint64_t journal_seed) {
  const std::string digits = fold_name(old_hash);
  if ((digits.size() != 32 && digits.size() != 64) || digits.find_first_not_of("0123456789abcdef") != digits.npos) {
    return invalid("password", "is neither an MD5 nor a SHA-256 hash, of 32 or 64 hex digits");
  }
  const Password::Kind kind = digits.size() == 32 ? Password::Kind::md5 : Password::Kind::sha256;
  if (digits == as_xxl_job_stores(kind, kStockPassword)) return Password{Password::Kind::stock};
  Recipe recipe;
  const std::string origin = fmt::format("{} {}", journal_seed, fold_name(user));
  crypto_generichash(recipe.salt.data(), kSaltSize, as_bytes(origin).data(), origin.size(), nullptr, 0);
  RETICK_LET(hash, as_field("password", recipe.hash(digits)));
  return Password{kind, std::move(hash)};
}

}  // namespace retick
