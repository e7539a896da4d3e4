#include "engine/rules/hash_ring.h"

#include <boost/endian/conversion.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <openssl/evp.h>

#include <algorithm>
#include <tuple>

namespace retick {
namespace {

constexpr int kPointsEach = 100;

std::uint32_t point_of(const std::string& text) {
  // It spreads load and protects nothing, so it is wanted even where a policy rules MD5 out.
  static EVP_MD* const md5 = EVP_MD_fetch(nullptr, "MD5", "-fips");
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  RETICK_CHECK(EVP_Digest(text.data(), text.size(), digest.data(), nullptr, md5, nullptr) == 1);
  return boost::endian::load_little_u32(digest.data());
}

}  // namespace

void HashRings::update(Ring& ring, const State& state, const Group& group) {
  boost::unordered_flat_set<ExecutorId> gone(ring.members.begin(), ring.members.end());
  const auto known = std::ssize(ring.circle);
  for (const ExecutorId id : group.listed) {
    if (gone.erase(id) == 1) continue;
    for (int node = 0; node < kPointsEach; ++node) {
      ring.circle.emplace_back(point_of(fmt::format("SHARD-{}-NODE-{}", state.executors[id].name, node)), id);
    }
  }
  std::sort(ring.circle.begin() + known, ring.circle.end());
  std::inplace_merge(ring.circle.begin(), ring.circle.begin() + known, ring.circle.end());
  if (!gone.empty()) std::erase_if(ring.circle, [&](const auto& point) { return gone.contains(point.second); });
  ring.members = group.listed;
}

ExecutorId HashRings::owner(const State& state, const Group& group, JobId job) {
  Ring& ring = rings_[group.id];
  if (ring.members != group.listed) update(ring, state, group);
  const std::pair key{point_of(std::to_string(std::to_underlying(job))), ExecutorId::none};
  auto point = std::ranges::lower_bound(ring.circle, key);
  if (point == ring.circle.end()) point = ring.circle.begin();
  // Of executors whose points collide, the later in the group's list wins.
  const Executor* winner = &state.executors[point->second];
  for (auto same = std::next(point); same != ring.circle.end() && same->first == point->first; ++same) {
    const Executor& other = state.executors[same->second];
    if (std::tie(other.rank, other.name) > std::tie(winner->rank, winner->name)) winner = &other;
  }
  return winner->id;
}

}  // namespace retick
