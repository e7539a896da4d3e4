#include "engine/rules/hash_ring.h"

#include <boost/endian/conversion.hpp>
#include <openssl/evp.h>

#include <algorithm>
#include <ranges>

namespace retick {
namespace {

std::uint32_t point_of(const std::string& text) {
  // It spreads load and protects nothing, so it is wanted even where a policy rules MD5 out.
  static EVP_MD* const md5 = EVP_MD_fetch(nullptr, "MD5", "-fips");
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  RETICK_CHECK(EVP_Digest(text.data(), text.size(), digest.data(), nullptr, md5, nullptr) == 1);
  return boost::endian::load_little_u32(digest.data());
}

}  // namespace

void HashRings::rebuild(Ring& ring, const State& state, const Group& group) {
  std::map<ExecutorId, Points> known = std::exchange(ring.points, {});
  ring.members = group.listed;
  ring.circle.clear();
  // Backwards, because the later name wins a collision.
  for (const ExecutorId id : std::views::reverse(group.listed)) {
    const auto [entry, is_new] = known.try_emplace(id);
    for (std::size_t node = 0; is_new && node < entry->second.size(); ++node) {
      entry->second[node] = point_of(fmt::format("SHARD-{}-NODE-{}", state.executors[id].name, node));
    }
    for (const std::uint32_t point : entry->second) ring.circle.emplace_back(point, id);
    ring.points.insert(known.extract(entry));
  }
  std::ranges::stable_sort(ring.circle, {}, &std::pair<std::uint32_t, ExecutorId>::first);
}

ExecutorId HashRings::owner(const State& state, const Group& group, JobId job) {
  Ring& ring = rings_[group.id];
  if (ring.members != group.listed) rebuild(ring, state, group);
  const auto found = std::ranges::lower_bound(ring.circle, point_of(std::to_string(std::to_underlying(job))), {},
                                              &std::pair<std::uint32_t, ExecutorId>::first);
  return (found != ring.circle.end() ? *found : ring.circle.front()).second;
}

}  // namespace retick
