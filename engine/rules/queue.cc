#include "engine/rules/queue.h"

#include <algorithm>

#include "engine/limits.h"
#include "engine/rules/dispatch.h"
#include "engine/rules/outcome.h"
#include "engine/rules/slots.h"

namespace retick::rules {
namespace {

const Run& first_run(const State& state, RunId trigger) { return state.runs[state.triggers[trigger].runs.front()]; }

std::vector<RunId> runs_of(const State& state, const Job& job, auto wanted) {
  std::vector<RunId> found;
  for (const RunId trigger : job.triggers) {
    for (const RunId id : state.triggers[trigger].runs) {
      if (wanted(state.runs[id])) found.push_back(id);
    }
  }
  return found;
}

bool is_full(const Context& context, const Job& job) {
  const std::size_t depth = job.spec().queue_depth();
  if (is_exclusive(job.spec())) return job.triggers.size() > depth;
  if (job.triggers.size() < depth) return false;
  const std::size_t sent = context.agenda.rivals().count_sent_triggers(context.state(), job);
  return job.triggers.size() - sent >= depth || sent >= kAllowedTriggersMax;
}

// Why a new trigger must give way, or none.
Reason obstacle(const Context& context, const Job& job) {
  if (job.triggers.empty()) return Reason::none;
  const bool exclusive = is_exclusive(job.spec());
  if (exclusive && job.spec().overlap() == Overlap::replace) return Reason::none;
  const bool skips = exclusive && job.spec().overlap() == Overlap::skip;
  if (!skips && !is_full(context, job)) return Reason::none;
  if (first_run(context.state(), job.triggers.front()).wait == Reason::no_executor) return Reason::no_executor;
  return skips ? Reason::overlap : Reason::queue_full;
}

void wait_behind(Context& context, const Job& job, RunId trigger) {
  const RunId blocker = first_run(context.state(), job.triggers.front()).id;
  context.decide(
      event::Waiting(trigger, blocker, to_ms(kNoDeadline), job.id, ExecutorId::none, Reason::overlap, Pool::fast));
}

// For a trigger that has just been opened, and so is the job's last.
void join_queue(Context& context, const Job& job, RunId trigger) {
  const State& state = context.state();
  if (job.triggers.size() > 1 && is_exclusive(job.spec())) {
    if (job.spec().overlap() == Overlap::replace && !is_deferred(state.triggers[trigger].cause)) {
      for (const RunId id : runs_of(state, job, [&](const Run& run) { return run.trigger != trigger; })) {
        end_early(context, id, Reason::replaced);
      }
    }
    if (job.triggers.size() > 1) return wait_behind(context, job, trigger);
  }
  place(context, trigger);
}

// Triggers start in order, so those that have not are at the end.
bool start_next(Context& context, const Job& job) {
  const State& state = context.state();
  if (job.triggers.empty() || state.triggers[job.triggers.back()].started) return false;
  if (is_exclusive(job.spec()) && state.triggers[job.triggers.front()].started) return false;
  place(context, *std::ranges::find_if(job.triggers, [&](RunId id) { return !state.triggers[id].started; }));
  return true;
}

// One deferred slot at a time, so that they run oldest first and leave the rest of the queue to regular slots.
bool take_from_backlog(Context& context, const Job& job) {
  const State& state = context.state();
  if (job.extras().backlog.empty() || is_full(context, job)) return false;
  if (std::ranges::any_of(job.triggers, [&](RunId id) { return is_deferred(state.triggers[id].cause); })) return false;
  const auto [slots, cause] = job.extras().backlog.front();
  const Instant next = state.schedule_of(job).next(slots.first);
  const RunId trigger = next_id(state.last_run);
  context.decide(
      event::Triggered(trigger, to_ms(slots.first), to_ms(next <= slots.last ? next : kNever), job.id, cause));
  join_queue(context, job, trigger);
  return true;
}

bool waits_on_executor(const Run& run) { return run.wait == Reason::overlap && run.executor != ExecutorId::none; }

// Places the runs that wait their turn on the executor, or on any if that is none, oldest first. It stops at one that
// must still wait and had the same choice as those behind it, since what is in its way is in theirs too.
void call_waiting(Context& context, JobId job, ExecutorId executor) {
  const State& state = context.state();
  const Rivals& rivals = context.agenda.rivals();
  for (RunId id = rivals.next_waiting(job, executor, RunId::none); id != RunId::none;
       id = rivals.next_waiting(job, executor, id)) {
    if (!waits_on_executor(state.runs[id])) continue;
    place(context, id);
    const Run* run = state.runs.find(id);
    if (run == nullptr || !waits_on_executor(*run)) continue;
    const Trigger& trigger = state.triggers[run->trigger];
    const bool could_take_any =
        trigger.pinned == ExecutorId::none && trigger.shards == 0 && run->declined_by == ExecutorId::none;
    if (executor == ExecutorId::none ? could_take_any : run->executor == executor) return;
  }
}

void fill(Context& context, const Context::Vacancy& vacancy) {
  const Job* job = context.state().jobs.find(vacancy.job);
  if (job == nullptr || job->removed) return;
  if (job->spec().route() == Route::busyover) {
    call_waiting(context, job->id, ExecutorId::none);
  } else if (job->spec().overlap_scope() == OverlapScope::executor && vacancy.executor != ExecutorId::none) {
    call_waiting(context, job->id, vacancy.executor);
  }
  while (start_next(context, *job) || take_from_backlog(context, *job)) {
  }
  plan_after_run(context, *job);
}

void trigger_now(Context& context, const Job& job, Cause cause, Instant next, ExecutorId pinned = {},
                 TextView param = {}) {
  const State& state = context.state();
  const Reason reason = obstacle(context, job);
  const RunId trigger = next_id(state.last_run);
  context.decide(event::Triggered(trigger, to_ms(state.now()), to_ms(next), job.id, cause), param);
  if (pinned != ExecutorId::none) context.decide(event::Pinned(trigger, job.id, pinned));
  if (reason == Reason::none) return join_queue(context, job, trigger);
  wait_behind(context, job, trigger);
  close_run(context, trigger, Status::missed, reason);
}

}  // namespace

void trigger_slot(Context& context, const Job& job, Instant next) {
  const State& state = context.state();
  const std::int64_t due = to_ms(job.next_due);
  if (const Reason reason = obstacle(context, job); reason != Reason::none) {
    const RunId blocker = first_run(state, job.triggers.front()).id;
    context.decide(event::Skipped(due, due, 1, to_ms(next), blocker, job.id, reason, Cause::slot));
    return;
  }
  const RunId trigger = next_id(state.last_run);
  context.decide(event::Triggered(trigger, due, to_ms(next), job.id, Cause::slot));
  join_queue(context, job, trigger);
}

void trigger_by_hand(Context& context, const Job& job, ExecutorId pinned, TextView param) {
  trigger_now(context, job, Cause::manual, job.next_due, pinned, param);
}

void trigger_after(Context& context, const Job& job, Instant parent_planned) {
  trigger_now(context, job, Cause::after, parent_planned);
}

void cancel_waiting(Context& context, JobId job) {
  const State& state = context.state();
  if (state.jobs.find(job) == nullptr) return;
  for (const RunId id : runs_of(state, state.jobs[job], [](const Run& run) { return !run.sent(); })) {
    if (const Reason hold = cancelled_by(state, state.runs[id]); hold != Reason::none) {
      close_run(context, id, Status::missed, hold);
    }
  }
}

void reconsider_waiting(Context& context, const Job& job) {
  place_again(context, runs_of(context.state(), job,
                               [](const Run& run) { return waits_in_lane(run) || waits_on_executor(run); }));
  context.vacancies.push_back({job.id, ExecutorId::none});
}

void fill_vacancies(Context& context) {
  // Filling one can open others, so the list may grow meanwhile.
  for (std::size_t done = 0; done < context.vacancies.size();)
    fill(context, Context::Vacancy(context.vacancies[done++]));
  context.vacancies.clear();
}

}  // namespace retick::rules
