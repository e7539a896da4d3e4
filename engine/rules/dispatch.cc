#include "engine/rules/dispatch.h"

#include <algorithm>

#include "engine/limits.h"
#include "engine/rules/outcome.h"
#include "engine/rules/routing.h"

namespace retick::rules {
namespace {

// A run with the rows that every step of placing it reads.
struct Placing {
  Placing(Context& of, RunId id)
      : context(of),
        state(of.state()),
        run(state.runs[id]),
        trigger(state.triggers[run.trigger]),
        job(state.jobs[run.job]),
        spec(job.spec()),
        pool(job.pool_at(state.elapsed_now())) {}

  Context& context;
  const State& state;
  const Run& run;
  const Trigger& trigger;
  const Job& job;
  const JobSpec& spec;
  Pool pool;
};

// Later runs of the job may be waiting behind this one at the executor that it now turns away from.
void turn_to(const Placing& it, ExecutorId executor) {
  if (it.run.executor == ExecutorId::none || it.run.executor == executor) return;
  if (it.spec.overlap_scope() == OverlapScope::executor) it.context.vacancies.push_back({it.job.id, it.run.executor});
}

void wait(const Placing& it, Reason reason, ExecutorId executor, Elapsed until = kNoDeadline, RunId blocker = {}) {
  const Run& run = it.run;
  const bool same_place = run.executor == executor && run.pool == it.pool && run.group == it.spec.group();
  if (same_place && run.wait == reason && run.until == until) return;
  turn_to(it, executor);
  it.context.decide(event::Waiting(run.id, blocker, to_ms(until), run.job, executor, reason, it.pool));
}

// A slot that was triggered before an outage is as stale afterwards as the slots during it.
bool misfired_while_waiting(const Placing& it) {
  const LastGap& gap = it.state.gap;
  return it.run.id < gap.first_run_after && gap.reason != Reason::clock_step && gap.to - gap.from > kLateMax &&
         it.trigger.shards == 0 && is_first_for_slot(it.run, it.trigger) && it.spec.misfire() == Misfire::skip;
}

// When the wait began, if there is no executor that the run could use.
std::optional<Elapsed> without_executor_since(const Placing& it) {
  if (it.trigger.pinned == ExecutorId::none) {
    const Group& group = it.state.groups[it.spec.group()];
    return group.reachable == 0 ? std::optional(group.empty_since) : std::nullopt;
  }
  const Executor* pinned = it.state.executors.find(it.trigger.pinned);
  if (pinned == nullptr || pinned->group != it.spec.group()) return it.run.since;
  if (pinned->reachable()) return std::nullopt;
  return pinned->presence == event::Presence::connected ? it.run.since : pinned->seen;
}

void wait_for_executor(const Placing& it, Elapsed since) {
  const Run& run = it.run;
  if (run.wait == Reason::retry_delay) since = std::max(since, run.until);
  Elapsed until = std::max({since, run.since, it.state.resumed}) + it.state.settings.executor_wait;
  if (run.wait == Reason::no_executor && run.until != kNoDeadline) until = std::max(until, run.until);
  if (until <= it.state.elapsed_now()) {
    close_run(it.context, run.id, Status::missed, Reason::no_executor);
  } else {
    wait(it, Reason::no_executor, it.trigger.pinned, until);
  }
}

// All shards are opened in one step, so that no crash can leave some out.
void split(const Placing& it) {
  const std::size_t listed = std::min<std::size_t>(it.state.groups[it.spec.group()].listed.size(), UINT16_MAX);
  const std::uint16_t shards = it.spec.shards() != 0 ? it.spec.shards() : static_cast<std::uint16_t>(listed);
  it.context.decide(event::Split(it.trigger.id, it.job.id, shards));
  for (std::uint16_t shard = 1; shard < shards; ++shard) {
    it.context.decide(event::Opened(next_id(it.state.last_run), it.trigger.id, to_ms(it.trigger.due), it.job.id,
                                    ExecutorId::none, 1, shard, shards, it.trigger.cause));
  }
  place_again(it.context, {it.trigger.runs.begin(), it.trigger.runs.end()});
}

// Applies the overlap policy to one executor. True if the run cannot go there now.
bool gives_way_on(const Placing& it, ExecutorId executor) {
  const bool per_executor = it.spec.overlap_scope() == OverlapScope::executor && it.spec.overlap() != Overlap::allow;
  if (!per_executor && it.spec.route() != Route::busyover) return false;
  const Rivals& rivals = it.context.agenda.rivals();
  // Work that was already accepted waits its turn, whatever the policy.
  const bool is_new = it.run.wait != Reason::overlap && it.run.attempt == 1 && !is_deferred(it.trigger.cause);
  const Overlap policy = per_executor && is_new ? it.spec.overlap() : Overlap::queue;
  if (policy == Overlap::replace) {
    for (const RunId rival : rivals.all(it.run, executor)) end_early(it.context, rival, Reason::replaced);
  }
  // Under busyover the runs that wait are not bound to the executor, so only a sent one is in the way.
  const bool only_sent = policy == Overlap::replace || it.spec.route() == Route::busyover;
  const RunId blocker = only_sent ? rivals.first_sent(it.run, executor) : rivals.first(it.run, executor);
  if (blocker == RunId::none) return false;
  wait(it, Reason::overlap, executor, kNoDeadline, blocker);
  if (policy == Overlap::skip) close_run(it.context, it.run.id, Status::missed, Reason::overlap);
  return true;
}

void dispatch(const Placing& it, ExecutorId executor) {
  turn_to(it, executor);
  it.context.decide(event::Dispatched(it.run.id, it.job.id, executor, it.pool));
  it.context.orders.dispatches.push_back({.number = it.state.seq,
                                          .run = it.run.id,
                                          .job = it.job.id,
                                          .executor = executor,
                                          .cause = it.trigger.cause,
                                          .attempt = it.run.attempt,
                                          .shard = it.run.shard,
                                          .shards = std::max<std::uint16_t>(it.trigger.shards, 1),
                                          .due = it.trigger.planned,
                                          .spec = it.job.spec_bytes,
                                          .action = it.job.action,
                                          .param = it.trigger.param,
                                          .parents = it.trigger.given});
}

// Room goes to the runs that have waited longest, not to whichever comes by when it is free.
bool must_let_older_go(const Placing& it, ExecutorId executor) {
  return it.context.agenda.lanes().has_older(it.run.id, it.spec.group(), executor, it.pool);
}

void route(const Placing& it) {
  if (it.trigger.pinned != ExecutorId::none && it.run.declined_by == it.trigger.pinned) {
    return close_run(it.context, it.run.id, Status::failed, Reason::declined);
  }
  const ExecutorId particular = particular_executor(it.context, it.run, it.trigger, it.job);
  const bool may_go = pool_has_room(it.state, it.pool) && !must_let_older_go(it, ExecutorId::none);
  const ExecutorId executor = particular == ExecutorId::none && may_go
                                  ? executor_with_room(it.context, it.run, it.job)  //
                                  : particular;
  if (executor != ExecutorId::none) {
    if (gives_way_on(it, executor)) return;
    const Executor& chosen = it.state.executors[executor];
    if (may_go && chosen.has_room() && !must_let_older_go(it, executor)) return dispatch(it, executor);
    if (!chosen.reachable()) return wait(it, Reason::no_executor, executor);
  }
  // Waiting would offer it again to those that have declined it, without end.
  if (executor == ExecutorId::none && may_go && it.run.declined_by != ExecutorId::none) {
    return close_run(it.context, it.run.id, Status::failed, Reason::declined);
  }
  wait(it, pool_has_room(it.state, it.pool) ? Reason::executors_busy : Reason::pool_full, particular);
}

}  // namespace

void place(Context& context, RunId id) {
  const Placing it(context, id);
  if (misfired_while_waiting(it)) return close_run(context, id, Status::missed, it.state.gap.reason);
  if (const std::optional<Elapsed> since = without_executor_since(it)) return wait_for_executor(it, *since);
  const bool is_whole = it.trigger.shards == 0 && it.run.attempt == 1 && it.trigger.pinned == ExecutorId::none;
  if (it.spec.route() == Route::broadcast && is_whole) return split(it);
  route(it);
}

void place_again(Context& context, const std::vector<RunId>& runs) {
  for (const RunId id : runs) {
    const Run* run = context.state().runs.find(id);
    if (run != nullptr && !run->sent()) place(context, id);
  }
}

bool serve_lane(Context& context) {
  const RunId id = context.agenda.lanes().next_ready(context.state(), context.agenda.rooms());
  if (id == RunId::none) return false;
  const Seq before = context.state().seq;
  place(context, id);
  RETICK_CHECK(context.state().seq != before);
  return true;
}

void weigh_answer(Context& context, const event::Acknowledged& answer) {
  if (Micros{answer.took_us()} <= kSlowAnswer) return;
  if (const Run* run = context.state().runs.find(answer.run())) count_slow_answer(context, *run);
}

void count_slow_answer(Context& context, const Run& run) {
  const Slowness& slow = context.state().jobs[run.job].extras().slow;
  const Elapsed now = context.state().elapsed_now();
  const bool same_period = slow.answers > 0 && now - slow.since < kSlowPeriod;
  const std::uint32_t count = same_period ? slow.answers + 1 : 1;
  const Elapsed slow_until = count > kSlowAnswersMax ? now + kSlowPeriod : slow.until;
  context.decide(event::Lagged(run.id, to_ms(same_period ? slow.since : now), to_ms(slow_until), run.job, count));
}

}  // namespace retick::rules
