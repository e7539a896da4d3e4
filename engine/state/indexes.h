// Keeps the indexes of State true. A row is taken out before it changes and put in afterwards.
#pragma once

#include "engine/state/state.h"

namespace retick {

void index(State& state, Job& job);
void unindex(State& state, Job& job);

void index(State& state, const Executor& executor);
void unindex(State& state, const Executor& executor);

// Counts a run towards its executor and pool (+1), or takes it out (-1).
void count(State& state, const Run& run, int sign);

}  // namespace retick
