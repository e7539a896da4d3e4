// An ordered set of ids for each key. A bit for each id, in words of 64: neighbours take next to no memory or time.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace retick {

template <typename Key, typename Id>
class IdSets {
 public:
  bool empty() const { return words_.empty(); }

  // Adds the id if it is missing, and else removes it. Says whether it is now there.
  bool toggle(const Key& key, Id id) {
    const auto word = words_.try_emplace({key, std::to_underlying(id) / 64}).first;
    const std::uint64_t bit = std::uint64_t{1} << (std::to_underlying(id) % 64);
    const bool is_there = ((word->second ^= bit) & bit) != 0;
    if (word->second == 0) words_.erase(word);
    return is_there;
  }

  // The lowest, or none.
  Id first(const Key& key) const {
    const auto word = words_.lower_bound({key, 0});
    return word != words_.end() && word->first.first == key ? lowest(word->first.second, word->second) : Id::none;
  }

  // Of the keys from `first` to `last`, in the order of key and id.
  std::vector<Id> ids(const Key& first, const Key& last) const {
    std::vector<Id> found;
    for (auto word = words_.lower_bound({first, 0}); word != words_.end() && word->first.first <= last; ++word) {
      for (std::uint64_t bits = word->second; bits != 0; bits &= bits - 1) {
        found.push_back(lowest(word->first.second, bits));
      }
    }
    return found;
  }
  std::vector<Id> ids(const Key& key) const { return ids(key, key); }

 private:
  static Id lowest(std::uint64_t word, std::uint64_t bits) {
    return static_cast<Id>((word * 64) + std::countr_zero(bits));
  }

  std::map<std::pair<Key, std::uint64_t>, std::uint64_t> words_;
};

}  // namespace retick
