#include "engine/rules/definitions.h"

#include "engine/rules/outcome.h"
#include "engine/rules/queue.h"
#include "engine/rules/slots.h"

namespace retick::rules {
namespace {

auto schedule_keys(const JobSpec& spec) {
  return std::tuple(spec.schedule(), view(spec.cron()), spec.period_ms(), spec.anchor_ms(), view(spec.zone()),
                    view(spec.calendar()), spec.start_ms(), spec.end_ms());
}

void for_each_job(Context& context, auto wanted, auto each) {
  const State& state = context.state();
  for (const JobId id : state.jobs.ids([&](const Job& job) { return !job.removed && wanted(job); })) {
    each(state.jobs[id]);
  }
}

void hold(Context& context, const Job& job, const Schedule& schedule, Reason reason) {
  const JobId id = job.id;
  drop_pending(context, job, schedule, reason);
  plan(context, job, reason);
  cancel_waiting(context, id);
}

// Slots that have passed, in an outage for example, are those of the table that held then. The next one stays a slot
// whatever the table, so only if more may be due must they be decided now.
template <typename Table>
void change_table(Context& context, const Job& job, const Table* Schedule::* table, const Table* former,
                  Reason reason) {
  const Instant now = context.state().now();
  const Schedule current = context.state().schedule_of(job);
  Schedule earlier = current;
  earlier.*table = former;
  while (job.next_due <= now && std::min(earlier.next(job.next_due), current.next(job.next_due)) <= now) {
    decide_due(context, job, earlier);
  }
  replan(context, job, reason);
}

}  // namespace

Former former_of(const State& state, JobId job) {
  const Job* known = state.jobs.find(job);
  return known != nullptr ? Former{known->spec_bytes, known->cron, held_by(state, *known)} : Former{};
}

void job_saved(Context& context, const Job& job, const Former& former) {
  if (former.spec.empty()) return plan(context, job, Reason::created);
  const JobSpec& spec = *flatbuffers::GetRoot<JobSpec>(former.spec.data());
  const Schedule schedule = context.state().schedule_of(spec, former.cron.get());
  const Reason held = held_by(context.state(), job);
  const bool resumed = held == Reason::none && former.hold != Reason::none;
  if (held != Reason::none && former.hold == Reason::none) {
    hold(context, job, schedule, held);
  } else if (schedule_keys(spec) != schedule_keys(job.spec())) {
    drop_pending(context, job, schedule, Reason::edited);
    plan(context, job, resumed ? Reason::resumed : Reason::edited);
  } else if (resumed) {
    plan(context, job, Reason::resumed);
  } else {
    context.decide(event::Planned(to_ms(job.next_due), job.id, Reason::edited));
  }
  if (job.paused && spec.pause_scope() != job.spec().pause_scope()) cancel_waiting(context, job.id);
  reconsider_waiting(context, job);
}

void hold_changed(Context& context, const Job& job, Reason released) {
  const Reason held = held_by(context.state(), job);
  if (held != Reason::none) {
    hold(context, job, context.state().schedule_of(job), held);
  } else if (job.next_due == kNever) {
    plan(context, job, released);
  }
}

void group_hold_changed(Context& context, GroupId group) {
  for (const JobId id : context.agenda.job_sets().in_group(group)) {
    const Job& job = context.state().jobs[id];
    if (!job.paused) {
      hold_changed(context, job, Reason::group_resumed);
    } else if (job.spec().pause_scope() == PauseScope::schedule) {
      cancel_waiting(context, id);
    }
  }
}

void restored(Context& context) {
  const State& state = context.state();
  for_each_job(
      context, [](const Job&) { return true; },
      [&](const Job& job) {
        drop_pending(context, job, state.schedule_of(job), Reason::restored);
        if (held_by(state, job) == Reason::held) plan(context, job, Reason::held);
      });
  // A run that was still queued may have been sent, and have ended, in the part that is lost.
  for (const RunId id : state.runs.ids([](const Run& run) { return run.status != Status::unknown; })) {
    const Run& run = state.runs[id];
    if (run.sent()) {
      context.decide(event::Doubted(id, run.job, Reason::restored));
    } else {
      close_run(context, id, Status::lost, Reason::restored);
    }
  }
}

void released(Context& context) {
  for_each_job(
      context, [&](const Job& job) { return held_by(context.state(), job) == Reason::none; },
      [&](const Job& job) { hold_changed(context, job, Reason::released); });
}

void zone_changed(Context& context, std::string_view zone, const Zone* former) {
  if (former == nullptr) return;  // A zone is journalled before its first job.
  for_each_job(
      context, [&](const Job& job) { return view(job.spec().zone()) == zone; },
      [&](const Job& job) { change_table(context, job, &Schedule::zone, former, Reason::zone_changed); });
}

void calendar_changed(Context& context, std::string_view calendar, const Calendar* former) {
  for (const JobId id : context.agenda.job_sets().on_calendar(calendar)) {
    change_table(context, context.state().jobs[id], &Schedule::calendar, former, Reason::calendar_changed);
  }
}

}  // namespace retick::rules
