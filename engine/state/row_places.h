// Where each id's row lies.
//
// Ids are given out in order, and a burst is worked off in that order. So neighbours share one entry of the map, which
// costs a sixteenth of the cache misses and a quarter of the memory.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <cstdint>
#include <utility>

#include "base/result.h"

namespace retick {

template <typename Id>
class RowPlaces {
 public:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::size_t size() const { return size_; }

  std::uint32_t find(Id id) const {
    const auto found = blocks_.find(block_of(id));
    return found != blocks_.end() ? found->second[index_of(id)] - 1 : kNone;
  }

  void insert(Id id, std::uint32_t place) {
    RETICK_CHECK(std::exchange(blocks_[block_of(id)][index_of(id)], place + 1) == 0);
    ++size_;
  }

  // Returns the place that it had.
  std::uint32_t erase(Id id) {
    const auto found = blocks_.find(block_of(id));
    RETICK_CHECK(found != blocks_.end() && found->second[index_of(id)] != 0);
    const std::uint32_t place = std::exchange(found->second[index_of(id)], 0) - 1;
    if (found->second == Block{}) blocks_.erase(found);
    --size_;
    return place;
  }

 private:
  static constexpr std::size_t kBlockIds = 16;
  using Block = std::array<std::uint32_t, kBlockIds>;  // Each is a place plus one, or 0.

  static std::uint64_t block_of(Id id) { return std::to_underlying(id) / kBlockIds; }
  static std::size_t index_of(Id id) { return std::to_underlying(id) % kBlockIds; }

  boost::unordered_flat_map<std::uint64_t, Block> blocks_;
  std::size_t size_ = 0;
};

}  // namespace retick
