// A job's queue: whether a new trigger may join it, and when each has its turn.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// Triggers the job's next slot, or records why it gives way.
void trigger_slot(Context& context, const Job& job, Instant next);

// A manual or `after` trigger. It gets an id even if it must give way, so that its caller can follow it.
void trigger_now(Context& context, const Job& job, Cause cause, ExecutorId pinned = {}, TextView param = {});

// Closes the unsent runs that a pause or removal cancels.
void cancel_waiting(Context& context, JobId job, Reason hold);

// Lets each run that waits see the job's new definition.
void reconsider_waiting(Context& context, const Job& job);

// Starts whatever the context's vacancies have made way for.
void fill_vacancies(Context& context);

}  // namespace retick::rules
