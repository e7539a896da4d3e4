#include "engine/rules/outcome.h"

#include <algorithm>

#include "engine/limits.h"
#include "engine/rules/dispatch.h"
#include "engine/rules/queue.h"
#include "engine/rules/slots.h"

namespace retick::rules {
namespace {

// A lost run may still be working, so it is retried only where the job says that this is safe.
// One from before a restore may even have been retried already.
bool deserves_retry(const State& state, const Run& run, const JobSpec& spec, Status status) {
  const bool unwanted = run.stop == Reason::killed || run.stop == Reason::replaced;
  const bool failed = status == Status::failed || status == Status::timed_out;
  const bool lost = status == Status::lost && spec.retry_lost() && run.dispatch > state.restored;
  return run.attempt <= spec.retries() && !unwanted && (failed || lost);
}

Millis retry_delay(const JobSpec& spec, std::uint16_t failed_attempt) {
  Millis delay{spec.retry_delay_ms()};
  if (spec.retry_backoff() == Backoff::fixed) return delay;
  const Millis most = std::max(delay, Millis{spec.retry_delay_max_ms()});
  for (std::uint16_t attempt = 1; attempt < failed_attempt && delay < most; ++attempt) delay *= 2;
  return std::min(delay, most);
}

void retry(Context& context, const Run& failed, Status status, Reason reason) {
  const State& state = context.state();
  const Trigger& trigger = state.triggers[failed.trigger];
  const Millis delay = retry_delay(state.jobs[failed.job].spec(), failed.attempt);
  const ExecutorId preferred = trigger.shards != 0 ? failed.executor : ExecutorId::none;
  const event::Opened next(next_id(state.last_run), trigger.id, to_ms(trigger.due), failed.job, preferred,
                           failed.attempt + 1, failed.shard, std::max<std::uint16_t>(trigger.shards, 1), trigger.cause);
  context.decide(event::Closed(failed.id, failed.job, status, reason, Status::none, event::Sequel::retry));
  context.decide(next);
  if (delay == Millis{0}) return place(context, next.run());
  // The engine's time is rounded down, and the delay is a minimum.
  const Elapsed until = state.elapsed_now() + delay + Millis{1};
  context.decide(
      event::Waiting(next.run(), RunId::none, to_ms(until), next.job(), preferred, Reason::retry_delay, Pool::fast));
}

Status outcome_of(const Trigger& trigger, const Run& last, Status status) {
  const Status worst = trigger.failure != Status::none ? trigger.failure : status;
  const bool ran_in_part = last.attempt > 1 || trigger.shards > 1;
  return worst == Status::missed && ran_in_part ? Status::failed : worst;
}

void tell_children(Context& context, JobId parent, RunId trigger, Instant planned, Status outcome, RunId culprit) {
  const State& state = context.state();
  for (const JobId id : state.children.at(parent)) {
    const Job& child = state.jobs[id];
    const Reason hold = held_by(state, child, Cause::after);
    context.decide(event::ParentEnded(trigger, culprit, id, parent, outcome, hold));
    const std::size_t needed = child.spec().after_mode() == AfterMode::all ? view(child.spec().after()).size() : 1;
    const bool counts = outcome == Status::succeeded && hold == Reason::none;
    if (counts && child.extras().parents_succeeded.size() >= needed) trigger_after(context, child, planned);
  }
}

void doubt(Context& context, const Run& run) {
  if (run.status != Status::dispatched) return;
  context.decide(event::Doubted(run.id, run.job, Reason::no_answer));
  count_slow_answer(context, run);
}

}  // namespace

Reason held_by(const State& state, const Job& job, Cause cause) {
  if (job.removed) return Reason::removed;
  const bool is_scheduled = cause != Cause::manual && cause != Cause::after;
  if (job.paused && (is_scheduled || job.spec().pause_scope() == PauseScope::all)) return Reason::paused;
  if (state.groups[job.spec().group()].paused) return Reason::group_paused;
  return state.held ? Reason::held : Reason::none;
}

Reason cancelled_by(const State& state, const Run& run) {
  const Cause cause = state.triggers[run.trigger].cause;
  const Reason hold = held_by(state, state.jobs[run.job], cause);
  const bool by_hand = cause == Cause::manual && run.attempt == 1;
  return by_hand && hold != Reason::removed ? Reason::none : hold;
}

void close_run(Context& context, RunId id, Status status, Reason reason) {
  const State& state = context.state();
  const Run& run = state.runs[id];
  const Trigger& trigger = state.triggers[run.trigger];
  const Job& job = state.jobs[run.job];
  context.vacancies.push_back({job.id, run.executor});
  if (deserves_retry(state, run, job.spec(), status)) {
    const Reason hold = held_by(state, job, trigger.cause);
    if (hold == Reason::none) return retry(context, run, status, reason);
    if (reason == Reason::none) reason = hold;
  }

  const Status outcome = trigger.runs.size() == 1 ? outcome_of(trigger, run, status) : Status::none;
  const bool has_children = outcome != Status::none && state.children.contains(job.id);
  const bool succeeded = outcome == Status::succeeded;
  const RunId culprit = trigger.culprit != RunId::none || succeeded ? trigger.culprit : id;
  const RunId trigger_id = trigger.id;
  const Instant planned = trigger.planned;
  const event::Closed closed(id, job.id, status, reason, outcome,
                             has_children && succeeded ? event::Sequel::children : event::Sequel::none);
  context.decide(closed);
  if (has_children) tell_children(context, closed.job(), trigger_id, planned, outcome, culprit);
}

void end_early(Context& context, RunId id, Reason reason) {
  const Run& run = context.state().runs[id];
  if (!run.sent()) return close_run(context, id, reason == Reason::killed ? Status::killed : Status::missed, reason);
  // A kill overrides a time-out, since it also rules out a retry.
  if (run.stop != Reason::none && run.stop != Reason::timed_out) return;
  context.decide(event::Stopping(id, to_ms(context.state().elapsed_now() + kStopMax), run.job, run.executor, reason));
  context.orders.stops.push_back({id, run.executor, reason});
}

void kill(Context& context, RunId run_or_trigger) {
  if (const Trigger* trigger = context.state().triggers.find(run_or_trigger)) {
    for (const RunId id : Few<RunId>(trigger->runs)) end_early(context, id, Reason::killed);
  } else if (context.state().runs.find(run_or_trigger) != nullptr) {
    end_early(context, run_or_trigger, Reason::killed);
  }
}

void take_report(Context& context, const event::Reported& reported) {
  const Run* run = context.state().runs.find(reported.run());
  if (run == nullptr || !run->sent() || run->executor != reported.executor()) return;
  Status status = is_result(reported.status()) ? reported.status() : Status::failed;
  if (status == Status::killed && run->stop == Reason::timed_out) status = Status::timed_out;
  close_run(context, run->id, status, status == Status::succeeded ? Reason::none : run->stop);
}

void take_finding(Context& context, const event::Traced& traced) {
  const State& state = context.state();
  const Run* run = state.runs.find(traced.run());
  if (run == nullptr || !run->sent()) return;
  if (traced.finding() == Reason::no_answer) return doubt(context, *run);
  const bool never_started = traced.finding() == Reason::withheld || traced.finding() == Reason::not_received ||
                             traced.finding() == Reason::declined;
  if (!never_started || !run->unanswered()) return close_run(context, run->id, Status::lost, traced.finding());

  const Trigger& trigger = state.triggers[run->trigger];
  const Job& job = state.jobs[run->job];
  const Reason stop = run->stop;
  context.vacancies.push_back({job.id, run->executor});
  context.decide(event::Recalled(run->id, job.id, traced.finding()));
  if (stop == Reason::killed || stop == Reason::replaced) return end_early(context, run->id, stop);
  if (const Reason hold = cancelled_by(state, *run); hold != Reason::none) {
    return close_run(context, run->id, Status::missed, hold);
  }
  if (traced.finding() == Reason::withheld && is_first_for_slot(*run, trigger) &&
      !catches_up_with(state, job, trigger)) {
    const bool was_frozen = state.clock.after() == Reason::server_stalled;
    return close_run(context, run->id, Status::missed, was_frozen ? Reason::server_stalled : Reason::journal_stalled);
  }
  place(context, run->id);
}

void meet_deadline(Context& context, RunId id) {
  const Run& run = context.state().runs[id];
  if (!run.sent()) return place(context, id);
  if (run.stop == Reason::none) return end_early(context, id, Reason::timed_out);
  close_run(context, id, Status::lost, Reason::unstoppable);
}

}  // namespace retick::rules
