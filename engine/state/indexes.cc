#include "engine/state/indexes.h"

#include <algorithm>
#include <tuple>

namespace retick {
namespace {

constexpr std::uint32_t kBlockIds = 256;

std::shared_ptr<const Cron> shared_cron(State& state, std::string_view expression) {
  auto known = state.crons.find(expression);
  if (known == state.crons.end()) known = state.crons.emplace(expression, std::weak_ptr<const Cron>()).first;
  std::shared_ptr<const Cron> cron = known->second.lock();
  if (!cron) {
    const Result<Cron> parsed = Cron::parse(expression);
    RETICK_CHECK(parsed.has_value());
    known->second = cron = std::make_shared<const Cron>(*parsed);
  }
  return cron;
}

auto place_in_list(const State& state, Group& group, const Executor& executor) {
  const auto key = [](const Executor& of) { return std::tie(of.rank, of.name); };
  return std::ranges::lower_bound(group.listed, key(executor), {},
                                  [&](ExecutorId id) { return key(state.executors[id]); });
}

}  // namespace

void index(State& state, Job& job) {
  const JobSpec& spec = job.spec();
  job.cron = spec.schedule() == ScheduleKind::cron ? shared_cron(state, view(spec.cron())) : nullptr;
  if (job.removed) return;
  RETICK_CHECK(state.job_names.emplace(job.name(), job.id).second);
  ++state.groups[spec.group()].jobs;
  ++state.job_blocks[std::to_underlying(job.id) / kBlockIds];
  for (const JobId parent : view(spec.after())) state.children[parent].insert(job.id);
}

void unindex(State& state, Job& job) {
  const JobSpec& spec = job.spec();
  if (job.cron.use_count() == 1) state.crons.erase(std::string(view(spec.cron())));
  state.job_names.erase(job.name());
  --state.groups[spec.group()].jobs;
  const auto block = state.job_blocks.find(std::to_underlying(job.id) / kBlockIds);
  if (--block->second == 0) state.job_blocks.erase(block);
  for (const JobId parent : view(spec.after())) {
    state.children[parent].erase(job.id);
    if (state.children[parent].empty()) state.children.erase(parent);
  }
}

void index(State& state, const Executor& executor) {
  state.executor_names[{executor.group, executor.name}] = executor.id;
  Group* group = state.groups.find(executor.group);
  if (group == nullptr || !executor.listed()) return;
  group->listed.insert(place_in_list(state, *group, executor), executor.id);
  if (executor.reachable()) ++group->reachable;
}

void unindex(State& state, const Executor& executor) {
  state.executor_names.erase({executor.group, executor.name});
  Group* group = state.groups.find(executor.group);
  if (group == nullptr || !executor.listed()) return;
  group->listed.erase(place_in_list(state, *group, executor));
  if (executor.reachable()) --group->reachable;
}

void count(State& state, const Run& run, int sign) {
  if (!run.sent()) return;
  Executor& executor = state.executors[run.executor];
  executor.active += sign;
  if (run.status != Status::dispatched) return;
  executor.unanswered += sign;
  state.pool_use[static_cast<std::size_t>(run.pool)] += sign;
}

const Job* State::first_job_from(std::uint64_t id) const {
  if (id > std::to_underlying(last_job)) return nullptr;
  for (auto block = job_blocks.lower_bound(static_cast<std::uint32_t>(id / kBlockIds)); block != job_blocks.end();
       ++block) {
    const std::uint64_t first = std::uint64_t{block->first} * kBlockIds;
    for (id = std::max(id, first); id < first + kBlockIds; ++id) {
      if (const Job* job = jobs.find(static_cast<JobId>(id)); job != nullptr && !job->removed) return job;
    }
  }
  return nullptr;
}

void State::reindex() {
  const auto all = [](const auto&) { return true; };
  for (const GroupId id : groups.ids(all)) group_names[groups[id].name] = id;
  for (const ExecutorId id : executors.ids(all)) index(*this, executors[id]);
  job_names.reserve(jobs.size());
  for (const JobId id : jobs.ids(all)) index(*this, jobs[id]);
  for (const RunId id : triggers.ids(all)) jobs[triggers[id].job].triggers.push_back(id);
  for (const RunId id : runs.ids(all)) {
    triggers[runs[id].trigger].runs.push_back(id);
    count(*this, runs[id], +1);
  }
}

}  // namespace retick
