// Takes a run whose turn has come to an executor, or records what it waits for.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// Dispatches the run, makes it wait, or closes it as missed. Decides nothing if it would only go on waiting as it does.
void place(Context& context, RunId id);

// The same for each of these that is still open and unsent.
void place_again(Context& context, const std::vector<RunId>& runs);

// Places the oldest waiting run for which there is now room. False if there is none.
bool serve_lane(Context& context);

// Counts a slow answer against the run's job, which too many move to the slow pool.
void weigh_answer(Context& context, const event::Acknowledged& answer);
void count_slow_answer(Context& context, const Run& run);

}  // namespace retick::rules
