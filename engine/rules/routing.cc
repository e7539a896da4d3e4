#include "engine/rules/routing.h"

#include <algorithm>

#include "engine/agenda/times.h"

namespace retick::rules {
namespace {

ExecutorId first_with_room(const State& state, const Group& group, std::uint64_t from) {
  for (std::size_t step = 0; step < group.listed.size(); ++step) {
    const ExecutorId id = group.listed[(from + step) % group.listed.size()];
    if (state.executors[id].has_room()) return id;
  }
  return ExecutorId::none;
}

// Ties go to the first.
ExecutorId least_with_room(const State& state, std::span<const ExecutorId> among, auto cost) {
  const Executor* best = nullptr;
  decltype(cost(*best)) least{};
  for (const ExecutorId id : among) {
    const Executor& executor = state.executors[id];
    if (!executor.has_room()) continue;
    if (const auto its = cost(executor); best == nullptr || its < least) {
      best = &executor;
      least = its;
    }
  }
  return best != nullptr ? best->id : ExecutorId::none;
}

Usage usage_of(const Job& job, const Executor& executor) {
  const std::vector<Usage>& usage = job.extras().usage;
  const auto found = std::ranges::lower_bound(usage, executor.id, {}, &Usage::executor);
  return found != usage.end() && found->executor == executor.id ? *found : Usage{};
}

ExecutorId first_idle(const State& state, const Group& group, const Run& run, const Job& job) {
  std::vector<ExecutorId> busy;
  for (const RunId trigger : job.triggers) {
    for (const RunId id : state.triggers[trigger].runs) {
      if (state.runs[id].sent()) busy.push_back(state.runs[id].executor);
    }
  }
  std::ranges::sort(busy);
  const auto declined = std::ranges::find(group.listed, run.declined_by);
  const auto first = declined != group.listed.end() ? std::next(declined) : group.listed.begin();
  return least_with_room(state, {first, group.listed.end()},
                         [&](const Executor& executor) { return std::ranges::binary_search(busy, executor.id); });
}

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

ExecutorId executor_with_room(const State& state, const Run& run, const Job& job) {
  const Group& group = state.groups[job.spec().group()];
  switch (job.spec().route()) {
    case Route::failover:
      return first_with_room(state, group, 0);
    case Route::busyover:
      return first_idle(state, group, run, job);
    case Route::random:
      return least_with_room(state, group.listed, [&](const Executor& executor) {
        return draw(state.seed, std::to_underlying(run.id), std::to_underlying(executor.id));
      });
    case Route::lfu:
      return least_with_room(state, group.listed,
                             [&](const Executor& executor) { return usage_of(job, executor).count; });
    case Route::lru:
      return least_with_room(state, group.listed,
                             [&](const Executor& executor) { return usage_of(job, executor).last; });
    case Route::least_loaded:
      return least_with_room(state, group.listed, [](const Executor& executor) {
        return (std::uint64_t{executor.active} << 32U) / executor.capacity;
      });
    default:
      // Each job starts at another place, so that jobs due together spread out.
      return first_with_room(state, group, std::uint64_t{job.dispatches} + std::to_underlying(job.id) - 1);
  }
}

std::vector<RunId> rivals_on(const State& state, const Run& run, const Job& job, ExecutorId executor) {
  std::vector<RunId> rivals;
  for (const RunId trigger : job.triggers) {
    if (trigger == run.trigger) continue;
    for (const RunId id : state.triggers[trigger].runs) {
      const Run& other = state.runs[id];
      const bool ahead = other.sent() || (id < run.id && other.wait != Reason::retry_delay);
      if (other.executor == executor && ahead) rivals.push_back(id);
    }
  }
  return rivals;
}

}  // namespace retick::rules
