#include "engine/agenda/rivals.h"

#include <algorithm>

namespace retick {
namespace {

constexpr auto kPastAllRuns = static_cast<RunId>(UINT64_MAX);

bool may_have_rivals(const JobSpec& spec) { return !is_exclusive(spec) || spec.route() == Route::busyover; }

}  // namespace

Rivals::Rivals(const State& state) {
  state.triggers.for_each([&](const Trigger& trigger) { follow(state, state.jobs[trigger.job]); });
}

void Rivals::follow(const State& state, const Job& job) {
  if (!may_have_rivals(job.spec()) || !jobs_.try_emplace(job.id).second) return;
  for (const RunId trigger : job.triggers) {
    for (const RunId id : state.triggers[trigger].runs) add(state, state.runs[id]);
  }
}

void Rivals::follow_if_needed(const State& state, const Job& job) {
  if (job.triggers.size() > 1) follow(state, job);
}

void Rivals::forget_if_idle(const State& state, JobId job) {
  if (!jobs_.contains(job)) return;
  if (const Job* row = state.jobs.find(job); row == nullptr || row->triggers.empty()) jobs_.erase(job);
}

void Rivals::add(const State& state, const Run& run) {
  const auto found = run.executor != ExecutorId::none ? jobs_.find(run.job) : jobs_.end();
  if (found == jobs_.end()) return;
  Runs& runs = found->second;
  if (run.sent()) {
    runs.sent.insert({run.executor, run.id, run.trigger});
    if (state.triggers[run.trigger].shards != 0) ++runs.shards_sent;
  } else if (run.wait != Reason::retry_delay) {
    for (const ExecutorId key : {run.executor, ExecutorId::none}) runs.waiting.insert({key, run.id, run.trigger});
  }
}

void Rivals::remove(const State& state, const Run& run) {
  const auto found = run.executor != ExecutorId::none ? jobs_.find(run.job) : jobs_.end();
  if (found == jobs_.end()) return;
  Runs& runs = found->second;
  if (run.sent()) {
    RETICK_CHECK(runs.sent.erase({run.executor, run.id, run.trigger}) == 1);
    if (state.triggers[run.trigger].shards != 0) --runs.shards_sent;
  } else {
    for (const ExecutorId key : {run.executor, ExecutorId::none}) runs.waiting.erase({key, run.id, run.trigger});
  }
}

const Rivals::Runs& Rivals::runs_of(JobId job) const {
  static const Runs kNone;
  const auto found = jobs_.find(job);
  return found != jobs_.end() ? found->second : kNone;
}

const Rivals::Entry* Rivals::next_rival(const std::set<Entry>& among, const Run& run, ExecutorId executor, RunId after,
                                        RunId before) {
  for (auto next = among.upper_bound({executor, after, kPastAllRuns});
       next != among.end() && next->executor == executor && next->run < before; ++next) {
    if (next->trigger != run.trigger) return &*next;
  }
  return nullptr;
}

std::vector<RunId> Rivals::all(const Run& run, ExecutorId executor) const {
  std::vector<Entry> found;
  const auto gather = [&](const std::set<Entry>& among, RunId before) {
    for (const Entry* rival = next_rival(among, run, executor, RunId::none, before); rival != nullptr;
         rival = next_rival(among, run, executor, rival->run, before)) {
      found.push_back(*rival);
    }
  };
  gather(runs_of(run.job).sent, kPastAllRuns);
  gather(runs_of(run.job).waiting, run.id);
  std::ranges::sort(found, {}, &Entry::age);
  std::vector<RunId> ids(found.size());
  std::ranges::transform(found, ids.begin(), &Entry::run);
  return ids;
}

RunId Rivals::first(const Run& run, ExecutorId executor) const {
  const Runs& runs = runs_of(run.job);
  const Entry* sent = next_rival(runs.sent, run, executor, RunId::none, kPastAllRuns);
  const Entry* waiting = next_rival(runs.waiting, run, executor, RunId::none, run.id);
  if (waiting != nullptr && (sent == nullptr || waiting->age() < sent->age())) return waiting->run;
  return sent != nullptr ? sent->run : RunId::none;
}

RunId Rivals::first_sent(const Run& run, ExecutorId executor) const {
  const Entry* sent = next_rival(runs_of(run.job).sent, run, executor, RunId::none, kPastAllRuns);
  return sent != nullptr ? sent->run : RunId::none;
}

RunId Rivals::next_waiting(JobId job, ExecutorId executor, RunId after) const {
  const std::set<Entry>& waiting = runs_of(job).waiting;
  const auto next = waiting.upper_bound({executor, after, kPastAllRuns});
  return next != waiting.end() && next->executor == executor ? next->run : RunId::none;
}

std::size_t Rivals::count_sent_triggers(const State& state, const Job& job) const {
  const auto found = jobs_.find(job.id);
  if (found != jobs_.end() && found->second.shards_sent == 0) return found->second.sent.size();
  return std::ranges::count_if(job.triggers,
                               [&](RunId id) { return state.runs[state.triggers[id].runs.front()].sent(); });
}

}  // namespace retick
