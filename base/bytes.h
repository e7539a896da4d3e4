#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

namespace retick {

using ByteView = std::span<const std::uint8_t>;

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view as_chars(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Immutable bytes, aligned to 8 as FlatBuffers needs. Copies share them, also between threads.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(ByteView bytes) : Bytes(std::initializer_list<ByteView>{bytes}) {}
  Bytes(std::initializer_list<ByteView> parts);

  const std::uint8_t* data() const { return words_ ? reinterpret_cast<const std::uint8_t*>(&words_[1]) : nullptr; }
  std::size_t size() const { return words_ ? words_[0] : 0; }
  bool empty() const { return !words_; }
  ByteView view() const { return {data(), size()}; }

 private:
  std::shared_ptr<const std::uint64_t[]> words_;  // The size, then the bytes.
};

}  // namespace retick
