#include "engine/rules/registry.h"

#include "engine/agenda/times.h"
#include "engine/rules/dispatch.h"
#include "engine/rules/outcome.h"

namespace retick::rules {
namespace {

using event::Presence;

void doubt_unanswered(Context& context, const Executor& executor, Reason reason) {
  if (executor.unanswered == 0) return;
  for (const RunId id : context.agenda.runs_on(context.state(), executor.id)) {
    const Run& run = context.state().runs[id];
    if (run.status == Status::dispatched) context.decide(event::Doubted(id, run.job, reason));
  }
}

void expire(Context& context, const Executor& executor) {
  context.decide(event::PresenceChanged(executor.id, Presence::expired));
  for (const RunId id : context.agenda.runs_on(context.state(), executor.id)) {
    close_run(context, id, Status::lost, Reason::executor_expired);
  }
}

}  // namespace

void server_started(Context& context) {
  const State& state = context.state();
  const auto connected = [](const Executor& executor) { return executor.presence == Presence::connected; };
  for (const ExecutorId id : state.executors.ids(connected)) {
    context.decide(event::PresenceChanged(id, Presence::away));
    doubt_unanswered(context, state.executors[id], Reason::server_down);
  }
  for (const GroupId id : state.groups.ids([](const Group&) { return true; })) {
    place_again(context, context.agenda.lanes().waiting_in(id));
  }
}

void executor_changed(Context& context, ExecutorId id) {
  const Executor& executor = context.state().executors[id];
  if (executor.reachable()) return;
  if (executor.presence != Presence::connected) doubt_unanswered(context, executor, Reason::disconnected);
  const Group& group = context.state().groups[executor.group];
  const Lanes& lanes = context.agenda.lanes();
  const bool was_the_last = group.reachable == 0 && group.empty_since == context.state().elapsed_now();
  place_again(context, was_the_last ? lanes.waiting_in(group.id) : lanes.waiting_for(executor));
}

void meet_deadline(Context& context, ExecutorId id) {
  const Executor& executor = context.state().executors[id];
  if (executor.presence == Presence::expired) return context.decide(event::PresenceChanged(id, Presence::forgotten));
  if (expiry_of(context.state(), executor) <= context.state().elapsed_now()) {
    expire(context, executor);
  } else {
    context.decide(event::PresenceChanged(id, Presence::absent));
  }
  executor_changed(context, id);
}

void group_removed(Context& context, GroupId group) {
  const State& state = context.state();
  context.hash_rings.forget(group);
  for (const ExecutorId id : state.executors.ids([&](const Executor& executor) { return executor.group == group; })) {
    if (state.executors[id].presence != Presence::expired) expire(context, state.executors[id]);
    context.decide(event::PresenceChanged(id, Presence::forgotten));
  }
}

}  // namespace retick::rules
