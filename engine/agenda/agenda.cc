#include "engine/agenda/agenda.h"

#include <algorithm>

#include "engine/agenda/times.h"
#include "engine/state/apply.h"

namespace retick {
namespace {

template <typename Row>
void add_deadline(std::set<std::pair<Elapsed, decltype(Row::id)>>& deadlines, const State& state, const Row& row) {
  if (const Elapsed deadline = deadline_of(state, row); deadline != kNoDeadline) deadlines.insert({deadline, row.id});
}

template <typename Row>
void remove_deadline(std::set<std::pair<Elapsed, decltype(Row::id)>>& deadlines, const State& state, const Row& row) {
  if (const Elapsed deadline = deadline_of(state, row); deadline != kNoDeadline) deadlines.erase({deadline, row.id});
}

void keep_open(const State& state, ExecutorId executor, std::vector<RunId>& runs) {
  std::erase_if(runs, [&](RunId id) {
    const Run* run = state.runs.find(id);
    return run == nullptr || !run->sent() || run->executor != executor;
  });
  std::ranges::sort(runs);
  runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
}

}  // namespace

Agenda::Agenda(const State& state) : ring_(state.now()), rivals_(state) {
  state.jobs.for_each([&](const Job& job) { job_sets_.add(job); });
  rebuild_ring(state);
  rebuild_deadlines(state);
  state.runs.for_each([&](const Run& run) {
    lanes_.add(run);
    if (run.sent()) dispatched_[run.executor].push_back(run.id);
  });
}

void Agenda::rebuild_ring(const State& state) {
  ring_ = TimeRing(state.now());
  state.jobs.for_each([&](const Job& job) {
    if (job.next_due != kNever) ring_.add(fire_time(state, job, job.next_due), job.id);
  });
}

void Agenda::rebuild_deadlines(const State& state) {
  run_deadlines_.clear();
  executor_deadlines_.clear();
  state.runs.for_each([&](const Run& run) { add_deadline(run_deadlines_, state, run); });
  state.executors.for_each([&](const Executor& executor) { add_deadline(executor_deadlines_, state, executor); });
}

void Agenda::apply(State& state, const Event& event) {
  event.visit([&]<typename Body>(const Body& body) {
    using namespace event;
    if constexpr (OneOf<Body, Waiting, Dispatched, Acknowledged, Doubted, Recalled, Stopping, Closed>) {
      follow_run(state, event, body.run());
      if constexpr (OneOf<Body, Dispatched>) note_dispatch(state, state.runs[body.run()]);
      if constexpr (OneOf<Body, Closed>) rivals_.forget_if_idle(state, body.job());
    } else if constexpr (OneOf<Body, Heartbeat, PresenceChanged, command::Register, command::Disconnect, command::Leave,
                               command::DrainExecutor>) {
      follow_executor(state, event, body.executor());
    } else if constexpr (OneOf<Body, command::SaveJob, command::RemoveJob>) {
      follow_definition(state, event, body.job());
    } else {
      retick::apply(state, event);
      if constexpr (OneOf<Body, Tick>) {
        ring_.advance(state.now());
      } else if constexpr (OneOf<Body, Planned>) {
        follow_job(state, body.job());
      } else if constexpr (OneOf<Body, Triggered, Skipped, Deferred>) {
        if (body.cause() == (OneOf<Body, Deferred> ? Cause::catch_up : Cause::slot)) follow_job(state, body.job());
        if constexpr (OneOf<Body, Triggered>) rivals_.follow_if_needed(state, state.jobs[body.job()]);
      } else if constexpr (OneOf<Body, command::RemoveGroup>) {
        rooms_.forget(body.group());
      } else if constexpr (OneOf<Body, Gap>) {
        rebuild_deadlines(state);
        if (body.to_ms() < body.from_ms()) rebuild_ring(state);
      }
    }
  });
}

void Agenda::follow_run(State& state, const Event& event, RunId id) {
  const Run* run = state.runs.find(id);
  const ExecutorId held_by = run != nullptr && run->sent() ? run->executor : ExecutorId::none;
  if (run != nullptr) {
    remove_deadline(run_deadlines_, state, *run);
    lanes_.remove(*run);
    rivals_.remove(state, *run);
  }
  retick::apply(state, event);
  if (run != nullptr && event.kind != event::Kind::closed) {
    add_deadline(run_deadlines_, state, *run);
    lanes_.add(*run);
    rivals_.add(state, *run);
  }
  if (held_by == ExecutorId::none) return;
  const Executor& executor = state.executors[held_by];
  rooms_.follow(executor);
  lanes_.note_room(executor);
}

void Agenda::follow_executor(State& state, const Event& event, ExecutorId id) {
  if (const Executor* before = state.executors.find(id)) remove_deadline(executor_deadlines_, state, *before);
  retick::apply(state, event);
  if (const Executor* after = state.executors.find(id)) {
    add_deadline(executor_deadlines_, state, *after);
    lanes_.note_room(*after);
    if (event.kind != event::Kind::heartbeat) rooms_.forget(after->group);
  } else {
    dispatched_.erase(id);
  }
}

void Agenda::follow_definition(State& state, const Event& event, JobId id) {
  if (const Job* before = state.jobs.find(id)) job_sets_.remove(*before);
  retick::apply(state, event);
  const Job& job = state.jobs[id];
  job_sets_.add(job);
  rivals_.follow_if_needed(state, job);
}

void Agenda::follow_job(const State& state, JobId id) {
  const Job* job = state.jobs.find(id);
  if (job == nullptr || job->next_due == kNever) return;
  ring_.add(fire_time(state, *job, job->next_due), id);
  // Each edit and pause leaves a stale entry behind.
  if (ring_.size() > 2 * state.jobs.size() + 4096) rebuild_ring(state);
}

void Agenda::note_dispatch(const State& state, const Run& run) {
  std::vector<RunId>& runs = dispatched_[run.executor];
  runs.push_back(run.id);
  const Executor& executor = state.executors[run.executor];
  rooms_.follow(executor);
  if (runs.size() > 4 * std::size_t{executor.active} + 64) keep_open(state, run.executor, runs);
}

JobId Agenda::take_due_job(const State& state) {
  while (const std::optional<TimeRing::Entry> entry = ring_.take(state.now())) {
    const Job* job = state.jobs.find(entry->job);
    if (job != nullptr && fire_time(state, *job, job->next_due) == entry->at) return entry->job;
  }
  return JobId::none;
}

std::vector<RunId> Agenda::runs_on(const State& state, ExecutorId executor) const {
  const auto found = dispatched_.find(executor);
  std::vector<RunId> runs = found != dispatched_.end() ? found->second : std::vector<RunId>();
  keep_open(state, executor, runs);
  return runs;
}

Wake Agenda::wake(const State& state) const {
  Wake wake{.now = lanes_.may_have_ready(state), .wall = ring_.earliest()};
  if (!run_deadlines_.empty()) wake.deadline = run_deadlines_.begin()->first;
  if (!executor_deadlines_.empty()) wake.deadline = std::min(wake.deadline, executor_deadlines_.begin()->first);
  return wake;
}

}  // namespace retick
