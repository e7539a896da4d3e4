#include "engine/agenda/rooms.h"

#include <algorithm>
#include <bit>

namespace retick {

Room::Room(const State& state, const Group& group)
    : first_leaf_(std::bit_ceil(group.listed.size())), loads_(2 * first_leaf_, kNoRoom) {
  places_.reserve(group.listed.size());
  for (std::uint32_t place = 0; place < group.listed.size(); ++place) {
    places_.emplace(group.listed[place], place);
    loads_[first_leaf_ + place] = load_of(state.executors[group.listed[place]]);
  }
  for (std::size_t node = first_leaf_ - 1; node > 0; --node) {
    loads_[node] = std::min(loads_[2 * node], loads_[(2 * node) + 1]);
  }
}

std::uint64_t Room::load_of(const Executor& executor) {
  return executor.has_room() ? (std::uint64_t{executor.active} << 32U) / executor.capacity : kNoRoom;
}

void Room::follow(const Executor& executor) {
  const std::size_t place = place_of(executor.id);
  if (place == size()) return;
  std::size_t node = first_leaf_ + place;
  loads_[node] = load_of(executor);
  for (; node > 1; node /= 2) loads_[node / 2] = std::min(loads_[node], loads_[node ^ 1U]);
}

std::size_t Room::place_of(ExecutorId executor) const {
  const auto found = places_.find(executor);
  return found != places_.end() ? found->second : size();
}

std::size_t Room::first_below(std::uint64_t limit, std::size_t from) const {
  if (from >= size()) return size();
  std::size_t node = first_leaf_ + from;
  while (loads_[node] >= limit) {
    node >>= std::countr_one(node);  // Up to the nearest left child, whose sibling comes next.
    if (node == 0) return size();
    ++node;
  }
  while (node < first_leaf_) node = loads_[2 * node] < limit ? 2 * node : (2 * node) + 1;
  return node - first_leaf_;
}

const Room& Rooms::of(const State& state, const Group& group) {
  return rooms_.try_emplace(group.id, state, group).first->second;
}

void Rooms::follow(const Executor& executor) {
  if (const auto found = rooms_.find(executor.group); found != rooms_.end()) found->second.follow(executor);
}

}  // namespace retick
