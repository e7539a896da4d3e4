#include "engine/rules/ticks.h"

#include "engine/limits.h"
#include "engine/rules/dispatch.h"
#include "engine/rules/outcome.h"
#include "engine/rules/queue.h"
#include "engine/rules/registry.h"
#include "engine/rules/slots.h"

namespace retick::rules {
namespace {

void note_gaps(Context& context, const event::Tick& before) {
  const State& state = context.state();
  const Reason known = state.clock.after();
  const Instant from = wall_of(before);
  const Millis passed = state.elapsed_now() - elapsed_of(before);
  // Elapsed time stands still while there is no server, so only a step back can be told from the downtime.
  const bool was_away = known == Reason::server_down || known == Reason::journal_failed || known == Reason::restored;
  const Instant expected = was_away ? std::max(from, state.now()) : from + passed;
  // However small the step, time that is passed again may have slots.
  const bool stepped = std::chrono::abs(state.now() - expected) >= kClockStepMin || state.now() < from;

  if (known != Reason::none || passed > kLateMax) {
    const Reason reason = known != Reason::none ? known : Reason::server_stalled;
    context.decide(event::Gap(to_ms(from), to_ms(stepped ? expected : state.now()), reason));
  }
  if (!stepped) return;
  context.decide(event::Gap(to_ms(expected), to_ms(state.now()), Reason::clock_step));
  if (state.now() > expected) return;
  for (const JobId id : state.jobs.ids([](const Job& job) { return !job.removed; })) {
    replan(context, state.jobs[id], Reason::clock_step);
  }
}

// Calls `decide_one` until it finds nothing to do or the tick's budget is spent.
void work_off(Context& context, auto decide_one) {
  for (int done = 0; done < kTickBudget && decide_one(); ++done) fill_vacancies(context);
}

template <typename Id>
bool meet_if_any(Context& context, Id overdue) {
  if (overdue != Id::none) meet_deadline(context, overdue);
  return overdue != Id::none;
}

}  // namespace

void ticked(Context& context, const event::Tick& before) {
  const State& state = context.state();
  if (state.journal == 0) return;
  note_gaps(context, before);
  // The server has more to say first: its settings, or which dispatches it withheld.
  if (state.clock.after() != Reason::none) return;

  Agenda& agenda = context.agenda;
  work_off(context, [&] { return meet_if_any(context, agenda.overdue_executor(state)); });
  work_off(context, [&] { return meet_if_any(context, agenda.overdue_run(state)); });
  work_off(context, [&] { return serve_lane(context); });
  work_off(context, [&] {
    const JobId due = agenda.take_due_job(state);
    if (due != JobId::none) decide_due(context, state.jobs[due], state.schedule_of(state.jobs[due]));
    return due != JobId::none;
  });
}

}  // namespace retick::rules
