// What the server makes of an executor's Hello, and of the dispatches that never reached one.
#pragma once

#include <string>
#include <string_view>

#include "schemas/wire_generated.h"
#include "server/core/scheduler.h"

namespace retick {

struct Rejection {
  std::string message;
  bool retry = false;
};

// The group that it joins. `allowed` is the one that its token is good for, or none for any.
std::expected<const Group*, Rejection> check_hello(const State& state, const wire::Hello& hello, GroupId allowed);

// Settles each run that is open on a returning executor against what it says that it holds. A run is dispatched
// again only if it provably never started. The executor is not connected while this is done.
void reconcile(Scheduler& scheduler, const Executor& executor, const wire::Hello& hello);

// Whether the run would be cancelled if it came back unsent, because its job has been paused or removed.
bool is_unwanted(const State& state, const DispatchOrder& order);

// Gives a dispatch that never left back to the engine, unless the run has moved on since.
void report_unsent(Scheduler& scheduler, const DispatchOrder& order, Reason finding);

}  // namespace retick
