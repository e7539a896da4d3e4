// Fixed-size headers as they lie on disk, and the checksum that guards stored bytes.
#pragma once

#include <bit>
#include <cstring>
#include <type_traits>

#include "base/bytes.h"
#include "base/result.h"

namespace retick {

static_assert(std::endian::native == std::endian::little, "stored structs are little-endian, and are read in place");

template <typename T>
  requires std::has_unique_object_representations_v<T>
ByteView raw_bytes(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

template <typename T>
  requires std::has_unique_object_representations_v<T>
T from_raw(ByteView bytes) {
  RETICK_CHECK(bytes.size() >= sizeof(T));
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// XXH3-64.
std::uint64_t checksum_of(ByteView bytes, std::uint64_t seed = 0);

// What the last field of `value`, 8 bytes long, must be to guard the others.
template <typename T>
std::uint64_t checksum_before_end(const T& value, std::uint64_t seed = 0) {
  return checksum_of(raw_bytes(value).first(sizeof value - sizeof seed), seed);
}

}  // namespace retick
