// How runs and triggers end, and what follows: retries, and the jobs that run after.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// Why the job starts nothing for this cause now: removed, paused, group_paused or held. None if it does.
Reason held_by(const State& state, const Job& job, Cause cause = Cause::slot);

inline bool is_deferred(Cause cause) { return cause == Cause::catch_up || cause == Cause::backfill; }

// Only such a run is subject to the misfire policy.
inline bool is_first_for_slot(const Run& run, const Trigger& trigger) {
  return trigger.cause == Cause::slot && run.attempt == 1;
}

// The pause or removal that cancels this run if it is unsent, or none. What was asked for by hand outlives a pause.
Reason cancelled_by(const State& state, const Run& run);

// Erases the run, and perhaps its trigger and its job.
void close_run(Context& context, RunId id, Status status, Reason reason);

// Closes an unsent run, and tells the executor to end a sent one.
void end_early(Context& context, RunId id, Reason reason);

void kill(Context& context, RunId run_or_trigger);
void take_report(Context& context, const event::Reported& reported);
void take_finding(Context& context, const event::Traced& traced);
void meet_deadline(Context& context, RunId id);

}  // namespace retick::rules
