#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace retick {

using ByteView = std::span<const std::uint8_t>;

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view as_chars(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Immutable bytes, aligned to 8 as FlatBuffers needs. Copies share them, also between threads.
// It is one pointer to one allocation, because each job holds two: a shared_ptr would add 48 MB to a million jobs.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(ByteView bytes) : Bytes(std::initializer_list<ByteView>{bytes}) {}
  Bytes(std::initializer_list<ByteView> parts);

  Bytes(const Bytes& other) noexcept : head_(other.head_) {
    if (head_ != nullptr) head_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Bytes(Bytes&& other) noexcept : head_(std::exchange(other.head_, nullptr)) {}
  Bytes& operator=(Bytes other) noexcept {
    std::swap(head_, other.head_);
    return *this;
  }
  ~Bytes() {
    if (head_ != nullptr) let_go();
  }

  const std::uint8_t* data() const {
    return head_ != nullptr ? reinterpret_cast<const std::uint8_t*>(head_ + 1) : nullptr;
  }
  std::size_t size() const { return head_ != nullptr ? head_->size : 0; }
  bool empty() const { return head_ == nullptr; }
  ByteView view() const { return {data(), size()}; }

 private:
  struct alignas(8) Head {
    std::atomic<std::uint32_t> owners;
    std::uint32_t size;
  };

  void let_go() noexcept;

  Head* head_ = nullptr;
};

}  // namespace retick
