#include "engine/agenda/lanes.h"

#include <algorithm>

#include "engine/agenda/rooms.h"

namespace retick {
namespace {

constexpr std::array kPools{Pool::fast, Pool::slow};

bool has_room(const State& state, Rooms& rooms, GroupId group, ExecutorId particular) {
  if (particular != ExecutorId::none) {
    const Executor* executor = state.executors.find(particular);
    return executor != nullptr && executor->group == group && executor->has_room();
  }
  return rooms.of(state, state.groups[group]).any();
}

}  // namespace

void Lanes::add(const Run& run) {
  if (!waits_in_lane(run)) return;
  const Key key{run.group, run.executor, run.pool};
  const RunId head = lanes_.first(key);
  RETICK_CHECK(lanes_.toggle(key, run.id));
  if (head != RunId::none && head < run.id) return;
  candidates_[static_cast<std::size_t>(key.pool)].erase({head, key});
  nominate(key);
}

void Lanes::remove(const Run& run) {
  if (!waits_in_lane(run)) return;
  const Key key{run.group, run.executor, run.pool};
  RETICK_CHECK(!lanes_.toggle(key, run.id));
  if (candidates_[static_cast<std::size_t>(key.pool)].erase({run.id, key}) == 1) nominate(key);
}

void Lanes::nominate(const Key& key) {
  const RunId head = lanes_.first(key);
  if (head != RunId::none) candidates_[static_cast<std::size_t>(key.pool)].insert({head, key});
}

void Lanes::note_room(const Executor& executor) {
  if (lanes_.empty() || !executor.has_room()) return;
  for (const Pool pool : kPools) {
    nominate({executor.group, ExecutorId::none, pool});
    nominate({executor.group, executor.id, pool});
  }
}

bool Lanes::has_older(RunId run, GroupId group, ExecutorId executor, Pool pool) const {
  const RunId head = lanes_.first({group, executor, pool});
  return head != RunId::none && head < run;
}

RunId Lanes::next_ready(const State& state, Rooms& rooms) {
  RunId oldest = RunId::none;
  for (const Pool pool : kPools) {
    if (!pool_has_room(state, pool)) continue;
    std::set<Candidate>& candidates = candidates_[static_cast<std::size_t>(pool)];
    while (!candidates.empty()) {
      const auto& [head, key] = *candidates.begin();
      if (has_room(state, rooms, key.group, key.executor)) {
        if (oldest == RunId::none || head < oldest) oldest = head;
        break;
      }
      candidates.erase(candidates.begin());
    }
  }
  return oldest;
}

bool Lanes::may_have_ready(const State& state) const {
  return std::ranges::any_of(kPools, [&](Pool pool) {
    return !candidates_[static_cast<std::size_t>(pool)].empty() && pool_has_room(state, pool);
  });
}

std::vector<RunId> Lanes::between(const Key& first, const Key& last) const {
  std::vector<RunId> runs = lanes_.ids(first, last);
  std::ranges::sort(runs);
  return runs;
}

std::vector<RunId> Lanes::waiting_for(const Executor& executor) const {
  return between({executor.group, executor.id, Pool::fast}, {executor.group, executor.id, Pool::slow});
}

std::vector<RunId> Lanes::waiting_in(GroupId group) const {
  return between({group, ExecutorId::none, Pool::fast}, {group, static_cast<ExecutorId>(UINT32_MAX), Pool::slow});
}

}  // namespace retick
