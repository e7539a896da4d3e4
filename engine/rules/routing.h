// Where a run goes. Executors are in the order of their names, and the group has at least one that is reachable.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// The executor that the run must wait for, with or without room; none if its route takes any that has room.
ExecutorId particular_executor(Context& context, const Run& run, const Trigger& trigger, const Job& job);

// For the other routes: one with room, or none.
ExecutorId executor_with_room(Context& context, const Run& run, const Job& job);

}  // namespace retick::rules
