// Passwords, as Argon2id hashes. Any thread but the loop's may call the slow functions: each takes tens of
// milliseconds and 19 MiB.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/commands/refusal.h"

namespace retick {

struct Password {
  enum class Kind : std::uint8_t {
    own,
    md5,  // Imported: the hash is of XXL-JOB's unsalted one, which is never stored.
    sha256,
    stock,  // Imported with the password that XXL-JOB ships with. Nothing matches it.
  };

  Kind kind = Kind::stock;
  std::string hash;

  bool operator==(const Password&) const = default;
};

inline constexpr std::size_t kPasswordSizeMin = 8;
inline constexpr std::size_t kPasswordSizeMax = 1'024;

// Whether it will do as a new password.
Admitted<> check_password(std::string_view field, std::string_view text);

// Slow.
Result<Password> hash_password(std::string_view text);
// Slow, and equally so for every kind.
bool matches(const Password& password, std::string_view text);

// Slow. `old_hash` is XXL-JOB's MD5 or SHA-256 in hex. The salt comes from the user's name and State::seed, so that a
// repeated import can tell that nothing has changed.
Admitted<Password> wrap_old_hash(std::string_view old_hash, std::string_view user, std::uint64_t journal_seed);

}  // namespace retick
