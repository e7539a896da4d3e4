// Random secrets, and the hashes that stand for them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace retick {

std::string to_hex(std::span<const std::uint8_t> bytes);

// 256 random bits. The prefix lets scanners for leaked secrets know one.
std::string new_secret(std::string_view prefix);

// For storing a random secret: with that many bits a fast hash is enough, and a look-up by it gives nothing away.
std::string hash_of(std::string_view secret);

// For finding or comparing a secret that a person chose. It is keyed anew by each process, so the time that a
// comparison takes says nothing about a guess.
std::string blind(std::string_view secret);

}  // namespace retick
