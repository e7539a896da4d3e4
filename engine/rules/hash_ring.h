// XXL-JOB's consistent hash, so that a migrated job stays on its host.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "engine/state/state.h"

namespace retick {

// A cache: the answer depends only on the job's id and the names of the group's listed executors.
class HashRings {
 public:
  ExecutorId owner(const State& state, const Group& group, JobId job);

 private:
  using Points = std::array<std::uint32_t, 100>;

  struct Ring {
    std::vector<ExecutorId> members;
    std::map<ExecutorId, Points> points;
    std::vector<std::pair<std::uint32_t, ExecutorId>> circle;
  };

  static void rebuild(Ring& ring, const State& state, const Group& group);

  std::map<GroupId, Ring> rings_;
};

}  // namespace retick
