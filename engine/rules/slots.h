// When a job runs: planning its next slot, and accounting for each one that falls due.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// For a job whose next slot has come: triggers it, or applies the misfire policy to all that are too late.
void decide_due(Context& context, const Job& job, const Schedule& schedule);

// Whether the misfire policy still wants this trigger, which has been held up past kLateMax.
bool catches_up_with(const State& state, const Job& job, const Trigger& trigger);

// Plans the next slot from now, or none if the job is held. May erase a removed job.
void plan(Context& context, const Job& job, Reason reason);

// Plans a `delay` job's next slot, once it has no open trigger.
void plan_after_run(Context& context, const Job& job);

// Plans again if a change of zone table, calendar or clock has moved the next slot.
void replan(Context& context, const Job& job, Reason reason);

// Records as skipped the slots of `schedule` that are due or deferred, and will now never be triggered.
void drop_pending(Context& context, const Job& job, const Schedule& schedule, Reason reason);

void backfill(Context& context, const Job& job, SlotRange range);

}  // namespace retick::rules
