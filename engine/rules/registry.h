// What follows when executors come and go.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// No connection outlives a server process.
void server_started(Context& context);

// After anything that may have put the executor out of reach: its unanswered dispatches are in doubt if it is no
// longer connected, and what waited for it looks elsewhere.
void executor_changed(Context& context, ExecutorId id);

void meet_deadline(Context& context, ExecutorId id);
void group_removed(Context& context, GroupId group);

}  // namespace retick::rules
