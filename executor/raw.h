// Plain structs as bytes, for files that only this host reads.
#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

namespace retick::executor {

template <typename T>
  requires std::has_unique_object_representations_v<T>
std::string_view raw_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Takes a T off the front of `bytes`, if there are enough.
template <typename T>
  requires std::has_unique_object_representations_v<T>
std::optional<T> take_raw(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

}  // namespace retick::executor
