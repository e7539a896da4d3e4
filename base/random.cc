#include "base/random.h"

#include <sodium.h>

#include <array>
#include <utility>

#include "base/result.h"

namespace retick {

void fill_random(std::span<std::uint8_t> bytes) {
  static const bool ready = sodium_init() >= 0;
  RETICK_CHECK(ready);
  // Every result message needs a salt, and a system call for each would show in the profile.
  thread_local std::array<std::uint8_t, 1024> pool;
  thread_local std::size_t left = 0;
  for (std::uint8_t& byte : bytes) {
    if (left == 0) {
      randombytes_buf(pool.data(), pool.size());
      left = pool.size();
    }
    byte = std::exchange(pool[--left], 0);
  }
}

std::uint64_t random_id() {
  std::uint64_t id = 0;
  while (id == 0) fill_random({reinterpret_cast<std::uint8_t*>(&id), sizeof id});
  return id;
}

}  // namespace retick
