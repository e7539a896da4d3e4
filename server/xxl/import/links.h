// Turns the old centre's lists of children into lists of parents that have no cycle. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace retick::xxl_import {

// Of every job in the old centre.
using Children = std::map<std::uint32_t, std::vector<std::uint32_t>>;

struct DroppedLink {
  enum class Cause { dangling, self, cycle };

  std::uint32_t child = 0;
  Cause cause = Cause::dangling;
};

struct JobLinks {
  std::uint32_t id = 0;
  std::vector<std::uint32_t> parents;
  std::vector<DroppedLink> dropped;  // To its children.
};

// Every job, each after its parents. Of a cycle, only the link that closes it is dropped.
std::vector<JobLinks> plan_links(const Children& children);

}  // namespace retick::xxl_import
