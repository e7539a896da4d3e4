// A job's queue: whether a new trigger may join it, and when each has its turn.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// Triggers the job's next slot, or records why it gives way.
void trigger_slot(Context& context, const Job& job, Instant next);

// These get an id even if they must give way, so that their callers can follow them.
void trigger_by_hand(Context& context, const Job& job, ExecutorId pinned, TextView param);
void trigger_after(Context& context, const Job& job, Instant parent_planned);

// Closes the unsent runs that a pause or removal cancels.
void cancel_waiting(Context& context, JobId job);

// Lets each run that waits see the job's new definition.
void reconsider_waiting(Context& context, const Job& job);

// Starts whatever the context's vacancies have made way for.
void fill_vacancies(Context& context);

}  // namespace retick::rules
