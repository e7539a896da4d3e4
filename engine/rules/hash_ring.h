// XXL-JOB's consistent hash, so that a migrated job stays on its host.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/state/state.h"

namespace retick {

// A cache: the answer depends only on the job's id and the names of the group's listed executors.
class HashRings {
 public:
  ExecutorId owner(const State& state, const Group& group, JobId job);
  void forget(GroupId group) { rings_.erase(group); }

 private:
  struct Ring {
    std::vector<ExecutorId> members;
    std::vector<std::pair<std::uint32_t, ExecutorId>> circle;  // Sorted.
  };

  static void update(Ring& ring, const State& state, const Group& group);

  std::map<GroupId, Ring> rings_;
};

}  // namespace retick
