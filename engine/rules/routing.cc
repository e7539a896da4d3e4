#include "engine/rules/routing.h"

#include <algorithm>

#include "engine/agenda/times.h"

namespace retick::rules {
namespace {

// After so many full executors, the route `random` takes the next that has room.
constexpr std::uint64_t kDrawsMax = 16;

// Each search gives a place in the group's list, or the size of that list if no executor has room.
class Search {
 public:
  Search(Context& context, const Group& group) : context_(context), state_(context.state()), group_(group) {}

  std::size_t in_turn(std::uint64_t from) const {
    const std::size_t first = from % size();
    if (has_room(first)) return first;
    const std::size_t later = room().first_from(first);
    return later != size() ? later : room().first_from(0);
  }

  std::size_t at_random(const Run& run) const {
    std::size_t place = 0;
    for (std::uint64_t draws = 0; draws < kDrawsMax; ++draws) {
      place = draw(state_.seed, std::to_underlying(run.id), draws) % size();
      if (has_room(place)) break;
    }
    return in_turn(place);
  }

  // The first that is not running the job, or else the first. Those up to one that has declined the run are left out.
  std::size_t first_idle(const Run& run) const {
    const Room& free = room();
    const std::size_t declined = free.place_of(run.declined_by);
    const std::size_t first = free.first_from(declined != size() ? declined + 1 : 0);
    for (std::size_t place = first; place != size(); place = free.first_from(place + 1)) {
      if (context_.agenda.rivals().first_sent(run, group_.listed[place]) == RunId::none) return place;
    }
    return first;
  }

  // One that the job has never used comes before all others. Ties go to the first.
  std::size_t least_used(const Job& job, std::uint64_t Usage::* cost) const {
    const Room& free = room();
    std::vector<bool> used(size());
    std::size_t unused = size();
    std::pair least{UINT64_MAX, size()};
    for (const Usage& usage : job.extras().usage) {
      const std::size_t place = free.place_of(usage.executor);
      if (place == size()) continue;
      used[place] = true;
      --unused;
      if (free.at(place)) least = std::min(least, {usage.*cost, place});
    }
    for (std::size_t place = 0; unused != 0 && place != size(); ++place) {
      if (!used[place] && free.at(place)) return place;
    }
    return least.second;
  }

  std::size_t by_route(const Run& run, const Job& job) const {
    switch (job.spec().route()) {
      case Route::failover:
        return in_turn(0);
      case Route::busyover:
        return first_idle(run);
      case Route::random:
        return at_random(run);
      case Route::lfu:
        return least_used(job, &Usage::count);
      case Route::lru:
        return least_used(job, &Usage::last);
      case Route::least_loaded:
        return room().least_loaded();
      default:
        // Each job starts at another place, so that jobs due together spread out.
        return in_turn(std::uint64_t{job.dispatches} + std::to_underlying(job.id) - 1);
    }
  }

 private:
  std::size_t size() const { return group_.listed.size(); }
  bool has_room(std::size_t place) const { return state_.executors[group_.listed[place]].has_room(); }
  const Room& room() const { return context_.agenda.rooms().of(state_, group_); }

  Context& context_;
  const State& state_;
  const Group& group_;
};

}  // namespace

ExecutorId particular_executor(Context& context, const Run& run, const Trigger& trigger, const Job& job) {
  if (trigger.pinned != ExecutorId::none) return trigger.pinned;
  const State& state = context.state();
  const Route route = job.spec().route();
  const Group& group = state.groups[job.spec().group()];
  if (run.executor != ExecutorId::none && route != Route::busyover) {
    const Executor* chosen = state.executors.find(run.executor);
    if (chosen != nullptr && chosen->listed() && chosen->group == group.id) return chosen->id;
  }
  if (trigger.shards != 0) return group.listed[run.shard % group.listed.size()];
  switch (route) {
    case Route::first:
      return group.listed.front();
    case Route::last:
      return group.listed.back();
    case Route::hash:
      return context.hash_rings.owner(state, group, job.id);
    default:
      return ExecutorId::none;
  }
}

ExecutorId executor_with_room(Context& context, const Run& run, const Job& job) {
  const Group& group = context.state().groups[job.spec().group()];
  const std::size_t place = Search(context, group).by_route(run, job);
  return place != group.listed.size() ? group.listed[place] : ExecutorId::none;
}

}  // namespace retick::rules
