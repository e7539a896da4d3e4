// Which of a group's executors have room, so that no route looks at each of thousands for each run.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <vector>

#include "engine/state/state.h"

namespace retick {

// A place is an index into Group::listed. A search that finds nothing gives the size of that list.
class Room {
 public:
  Room(const State& state, const Group& group);

  // After its runs have changed.
  void follow(const Executor& executor);

  std::size_t size() const { return places_.size(); }
  std::size_t place_of(ExecutorId executor) const;
  bool any() const { return loads_[1] != kNoRoom; }
  bool at(std::size_t place) const { return place < size() && loads_[first_leaf_ + place] != kNoRoom; }
  std::size_t first_from(std::size_t place) const { return first_below(kNoRoom, place); }
  // Ties go to the first.
  std::size_t least_loaded() const { return any() ? first_below(loads_[1] + 1, 0) : size(); }

 private:
  static constexpr std::uint64_t kNoRoom = UINT64_MAX;

  static std::uint64_t load_of(const Executor& executor);
  std::size_t first_below(std::uint64_t limit, std::size_t from) const;

  std::size_t first_leaf_;
  std::vector<std::uint64_t> loads_;  // A tournament: node n holds the lesser of nodes 2n and 2n + 1.
  boost::unordered_flat_map<ExecutorId, std::uint32_t> places_;
};

// A cache: a group's Room is made when it is asked for, and lasts until one of its executors comes or goes.
class Rooms {
 public:
  // Valid until the next call or decision.
  const Room& of(const State& state, const Group& group);

  void follow(const Executor& executor);
  void forget(GroupId group) { rooms_.erase(group); }

 private:
  boost::unordered_flat_map<GroupId, Room> rooms_;
};

}  // namespace retick
