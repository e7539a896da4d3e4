#include <algorithm>

#include "engine/state/changes.h"
#include "engine/state/indexes.h"

namespace retick::changes {
namespace {

void set_status(State& state, Run& run, Status status) {
  count(state, run, -1);
  run.status = status;
  count(state, run, +1);
}

// An executor that is new to the job starts level with the least used, so that it does not take every run.
void note_usage(const State& state, Job& job, ExecutorId executor) {
  std::vector<Usage>& usage = job.edit_extras().usage;
  const GroupId group = job.spec().group();
  std::erase_if(usage, [&](const Usage& used) {
    const Executor* known = state.executors.find(used.executor);
    return known == nullptr || !known->listed() || known->group != group;
  });
  auto found = std::ranges::lower_bound(usage, executor, {}, &Usage::executor);
  if (found == usage.end() || found->executor != executor) {
    const std::uint64_t least = usage.empty() ? 1 : std::ranges::min(usage, {}, &Usage::count).count;
    found = usage.insert(found, {executor, least - 1});
  }
  ++found->count;
  found->last = state.seq;
}

void assign(State& state, Run& run, Job& job, ExecutorId executor) {
  if (executor != ExecutorId::none && executor != run.executor) {
    ++job.dispatches;
    const Route route = job.spec().route();
    if (route == Route::lfu || route == Route::lru) note_usage(state, job, executor);
  }
  run.executor = executor;
}

void erase_id(Few<RunId>& ids, RunId id) {
  const auto found = std::ranges::lower_bound(ids, id);
  RETICK_CHECK(found != ids.end() && *found == id);
  ids.erase(found);
}

}  // namespace

void open_run(State& state, Trigger& trigger, RunId id) {
  RETICK_CHECK(id > state.last_run);
  state.last_run = id;
  Run& run = state.runs.insert(id);
  run.trigger = trigger.id;
  run.job = trigger.job;
  run.since = state.elapsed_now();
  trigger.runs.push_back(id);
}

void change(State& state, const event::Pinned& pinned) { state.triggers[pinned.trigger()].pinned = pinned.executor(); }

void change(State& state, const event::Split& split) { state.triggers[split.trigger()].shards = split.shards(); }

void change(State& state, const event::Opened& opened) {
  open_run(state, state.triggers[opened.trigger()], opened.run());
  Run& run = state.runs[opened.run()];
  run.executor = opened.executor();
  run.attempt = opened.attempt();
  run.shard = opened.shard();
}

void change(State& state, const event::Waiting& waiting) {
  Run& run = state.runs[waiting.run()];
  RETICK_CHECK(!run.sent());
  Job& job = state.jobs[run.job];
  assign(state, run, job, waiting.executor());
  run.group = job.spec().group();
  run.wait = waiting.reason();
  run.until = elapsed(waiting.until_ms());
  run.pool = waiting.pool();
  const bool in_job_queue = run.wait == Reason::overlap && run.executor == ExecutorId::none;
  if (!in_job_queue) state.triggers[run.trigger].started = true;
}

void change(State& state, const event::Dispatched& dispatched) {
  Run& run = state.runs[dispatched.run()];
  RETICK_CHECK(!run.sent());
  Job& job = state.jobs[run.job];
  assign(state, run, job, dispatched.executor());
  run.wait = Reason::none;
  run.until = kNoDeadline;
  run.pool = dispatched.pool();
  run.since = state.elapsed_now();
  run.timeout = Millis{job.spec().timeout_ms()};
  run.dispatch = state.seq;
  set_status(state, run, Status::dispatched);
  state.triggers[run.trigger].started = true;
}

void change(State& state, const event::Acknowledged& acknowledged) {
  Run* run = state.runs.find(acknowledged.run());
  if (run == nullptr || !run->unanswered()) return;
  run->since = state.elapsed_now();
  set_status(state, *run, Status::running);
}

void change(State& state, const event::Doubted& doubted) {
  set_status(state, state.runs[doubted.run()], Status::unknown);
}

void change(State& state, const event::Recalled& recalled) {
  Run& run = state.runs[recalled.run()];
  set_status(state, run, Status::queued);
  run.since = state.elapsed_now();
  run.stop = Reason::none;
  run.until = kNoDeadline;
  if (recalled.reason() == Reason::declined) run.declined_by = run.executor;
  if (state.triggers[run.trigger].shards == 0) run.executor = ExecutorId::none;
}

void change(State& state, const event::Stopping& stopping) {
  Run& run = state.runs[stopping.run()];
  run.stop = stopping.reason();
  run.until = elapsed(stopping.until_ms());
}

void change(State& state, const event::Reported& reported, const Event& whole) {
  if (whole.text.empty() || !state.children.contains(reported.job())) return;
  Run* run = state.runs.find(reported.run());
  if (run != nullptr && run->sent() && run->executor == reported.executor()) run->report = Text(whole.text);
}

void change(State& state, const event::Closed& closed) {
  Run& run = state.runs[closed.run()];
  Trigger& trigger = state.triggers[run.trigger];
  if (closed.status() == Status::succeeded) {
    if (state.children.contains(run.job)) trigger.reports.push_back({run.job, run.id, run.shard, run.report});
  } else if (closed.sequel() != event::Sequel::retry && trigger.failure == Status::none) {
    trigger.failure = closed.status();
    trigger.culprit = run.id;
  }
  count(state, run, -1);
  erase_id(trigger.runs, run.id);
  state.runs.erase(run.id);
  if (closed.outcome() == Status::none) return;

  RETICK_CHECK(trigger.runs.empty());
  Job& job = state.jobs[trigger.job];
  if (closed.sequel() == event::Sequel::children) {
    std::ranges::sort(trigger.reports, {}, &ShardReport::shard);
    job.edit_extras().reports = std::move(trigger.reports);
  }
  erase_id(job.triggers, trigger.id);
  state.triggers.erase(trigger.id);
  erase_if_done(state, job);
}

}  // namespace retick::changes
