// The trigger pools' queues: runs that wait for room in a pool or on an executor, oldest first.
//
// Each executor has its own lanes, so a full or dead one holds up nobody else.
#pragma once

#include <array>
#include <set>
#include <vector>

#include "engine/agenda/id_sets.h"
#include "engine/state/state.h"

namespace retick {

class Rooms;

class Lanes {
 public:
  // Both do nothing for a run that waits for something else, or not at all.
  void add(const Run& run);
  void remove(const Run& run);
  void note_room(const Executor& executor);

  // Whether an older run waits for this executor, or for any in the group if that is none.
  bool has_older(RunId run, GroupId group, ExecutorId executor, Pool pool) const;

  // The oldest run whose lane has room for it, or none.
  RunId next_ready(const State& state, Rooms& rooms);
  bool may_have_ready(const State& state) const;

  // In order: those that wait for one executor, and all of a group's.
  std::vector<RunId> waiting_for(const Executor& executor) const;
  std::vector<RunId> waiting_in(GroupId group) const;

 private:
  struct Key {
    GroupId group{};
    ExecutorId executor{};
    Pool pool = Pool::fast;
    auto operator<=>(const Key&) const = default;
  };
  using Candidate = std::pair<RunId, Key>;

  void nominate(const Key& key);
  std::vector<RunId> between(const Key& first, const Key& last) const;

  IdSets<Key, RunId> lanes_;
  // By Pool: the heads of the lanes that may have room. Only those that have it are served, so which others
  // are here too cannot change a decision.
  std::array<std::set<Candidate>, 2> candidates_;
};

inline bool pool_has_room(const State& state, Pool pool) {
  const auto index = static_cast<std::size_t>(pool);
  return state.pool_use[index] < state.settings.pool_sizes[index];
}

inline bool waits_in_lane(const Run& run) {
  return run.wait == Reason::no_executor || run.wait == Reason::executors_busy || run.wait == Reason::pool_full;
}

}  // namespace retick
