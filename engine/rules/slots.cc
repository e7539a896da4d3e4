#include "engine/rules/slots.h"

#include <algorithm>

#include "engine/agenda/times.h"
#include "engine/limits.h"
#include "engine/rules/outcome.h"
#include "engine/rules/queue.h"

namespace retick::rules {
namespace {

constexpr Millis kJust{1};

// Passes over slots that were triggered before the clock stepped back.
Instant next_untriggered(const Job& job, const Schedule& schedule, Instant after) {
  Instant next = schedule.next(after);
  for (const SlotRange& range : job.triggered) {
    if (range.first <= next && next <= range.last) next = schedule.next(range.last);
  }
  return next;
}

// A `delay` job has no next slot until its run has ended.
Instant slot_following(const Job& job, const Schedule& schedule, Instant slot) {
  return schedule.kind == ScheduleKind::delay ? kNever : next_untriggered(job, schedule, slot);
}

Instant first_slot(const State& state, const Job& job) {
  if (held_by(state, job) != Reason::none) return kNever;
  const Schedule schedule = state.schedule_of(job);
  const bool awaits_end = schedule.kind == ScheduleKind::delay && !job.triggers.empty();
  return awaits_end ? kNever : next_untriggered(job, schedule, state.now());
}

// `first` counts as a slot even if a zone table or calendar has changed since it was planned.
Instant last_slot(const Schedule& schedule, Instant first, Instant limit) {
  return std::max(first, schedule.latest(limit).value_or(first));
}

std::uint64_t count_slots(const Schedule& schedule, SlotRange slots) {
  return slots.first == slots.last ? 1 : 1 + schedule.count(slots.first + kJust, slots.last);
}

// The first of the latest `count` slots. It halves the range, since there may be thousands to keep of each job.
Instant first_of_latest(const Schedule& schedule, SlotRange slots, std::uint32_t count) {
  if (count == 1) return slots.last;
  if (count_slots(schedule, slots) <= count) return slots.first;
  Instant enough = slots.first + kJust;
  for (Instant too_late = slots.last; too_late - enough > kJust;) {
    const Instant middle = enough + (too_late - enough) / 2;
    (schedule.count(middle, slots.last) >= count ? enough : too_late) = middle;
  }
  return enough;
}

// From the job's next slot up to `limit`, stopping short of any that were already triggered.
SlotRange untriggered_slots(const Job& job, const Schedule& schedule, Instant limit) {
  for (const SlotRange& range : job.triggered) {
    if (range.first > job.next_due) limit = std::min(limit, range.first - kJust);
  }
  return {job.next_due, last_slot(schedule, job.next_due, limit)};
}

void skip(Context& context, const Job& job, const Schedule& schedule, const Backlog& range, Instant next,
          Reason reason) {
  context.decide(event::Skipped(to_ms(range.slots.first), to_ms(range.slots.last), count_slots(schedule, range.slots),
                                to_ms(next), RunId::none, job.id, reason, range.cause));
}

void defer(Context& context, const Job& job, const Schedule& schedule, const Backlog& range, Instant next,
           Reason reason) {
  context.decide(event::Deferred(to_ms(range.slots.first), to_ms(range.slots.last), count_slots(schedule, range.slots),
                                 to_ms(next), job.id, reason, range.cause));
  context.vacancies.push_back({job.id, ExecutorId::none});
}

bool is_misfired(const State& state, const Job& job, Instant slot) {
  return state.now() - fire_time(state, job, slot) > kLateMax;
}

std::uint32_t catch_ups_allowed(const Job& job) {
  const std::vector<Backlog>& backlog = job.extras().backlog;
  if (job.spec().misfire() == Misfire::skip || backlog.size() >= kBacklogRangesMax) return 0;
  if (job.spec().misfire() == Misfire::all) return job.spec().misfire_limit();
  return std::ranges::count(backlog, Cause::catch_up, &Backlog::cause) == 0 ? 1 : 0;
}

// The latest of the missed slots are caught up, as many as the policy allows, and the others are skipped.
void misfire(Context& context, const Job& job, const Schedule& schedule) {
  const State& state = context.state();
  SlotRange missed = untriggered_slots(job, schedule, state.now() - kLateMax - kJust);
  if (!is_misfired(state, job, missed.last)) missed.last = last_slot(schedule, missed.first, missed.last - kJust);
  const Instant next = slot_following(job, schedule, missed.last);
  const Reason reason = missed.first <= state.gap.to ? state.gap.reason : Reason::overloaded;

  const std::uint32_t allowed = catch_ups_allowed(job);
  if (allowed == 0) {
    skip(context, job, schedule, {missed, Cause::slot}, next, reason);
    return plan_after_run(context, job);
  }
  const Instant first_kept = first_of_latest(schedule, missed, allowed);
  if (first_kept > missed.first) {
    const SlotRange skipped{missed.first, last_slot(schedule, missed.first, first_kept - kJust)};
    skip(context, job, schedule, {skipped, Cause::slot}, first_kept, reason);
  }
  defer(context, job, schedule, {{first_kept, missed.last}, Cause::catch_up}, next, reason);
}

}  // namespace

void decide_due(Context& context, const Job& job, const Schedule& schedule) {
  if (is_misfired(context.state(), job, job.next_due)) return misfire(context, job, schedule);
  trigger_slot(context, job, slot_following(job, schedule, job.next_due));
}

bool catches_up_with(const State& state, const Job& job, const Trigger& trigger) {
  if (job.spec().misfire() != Misfire::once) return job.spec().misfire() == Misfire::all;
  // Only the latest late slot is wanted.
  const auto is_later_and_late = [&](RunId id) {
    const Trigger& other = state.triggers[id];
    return id > trigger.id && other.cause <= Cause::catch_up && is_misfired(state, job, other.due);
  };
  const bool more_to_come = job.next_due != kNever && is_misfired(state, job, job.next_due);
  return !more_to_come && std::ranges::none_of(job.triggers, is_later_and_late);
}

void plan(Context& context, const Job& job, Reason reason) {
  context.decide(event::Planned(to_ms(first_slot(context.state(), job)), job.id, reason));
}

void plan_after_run(Context& context, const Job& job) {
  if (job.next_due != kNever || job.spec().schedule() != ScheduleKind::delay) return;
  if (first_slot(context.state(), job) != kNever) plan(context, job, Reason::run_ended);
}

void replan(Context& context, const Job& job, Reason reason) {
  const State& state = context.state();
  Instant next = job.next_due;
  if (next > state.now()) next = first_slot(state, job);
  if (job.spec().schedule() == ScheduleKind::delay && job.next_due != kNever && job.next_due > state.now()) {
    // The time that it has already waited still counts.
    const Schedule schedule = state.schedule_of(job);
    next = next_untriggered(job, schedule, std::min(job.next_due - schedule.period, state.now()));
  }
  // Jitter depends on the following slot too, so the firing time may have moved even if this slot has not.
  const bool jittered = job.spec().jitter_ms() != 0 && next != kNever;
  if (next != job.next_due || jittered) context.decide(event::Planned(to_ms(next), job.id, reason));
}

void drop_pending(Context& context, const Job& job, const Schedule& schedule, Reason reason) {
  while (!job.extras().backlog.empty()) {
    skip(context, job, schedule, Backlog(job.extras().backlog.front()), job.next_due, reason);
  }
  // After a step back of the clock, triggered slots may part the due ones into several ranges.
  for (const Instant now = context.state().now(); job.next_due <= now;) {
    const SlotRange due = untriggered_slots(job, schedule, now);
    const Instant next = slot_following(job, schedule, due.last);
    skip(context, job, schedule, {due, Cause::slot}, next <= now ? next : kNever, reason);
  }
}

void backfill(Context& context, const Job& job, SlotRange range) {
  const Schedule schedule = context.state().schedule_of(job);
  const Instant limit = std::min(range.last, context.state().now());
  const Instant first = schedule.next(range.first - kJust);
  if (first > limit || job.extras().backlog.size() >= kBacklogRangesMax) return;
  defer(context, job, schedule, {{first, last_slot(schedule, first, limit)}, Cause::backfill}, job.next_due,
        Reason::none);
}

}  // namespace retick::rules
