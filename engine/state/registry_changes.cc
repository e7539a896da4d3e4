#include "engine/state/changes.h"
#include "engine/state/indexes.h"

namespace retick::changes {
namespace {

void edit(State& state, ExecutorId id, auto how) {
  Executor& executor = state.executors[id];
  const bool was_reachable = executor.reachable();
  unindex(state, executor);
  how(executor);
  index(state, executor);
  Group* group = state.groups.find(executor.group);
  if (group != nullptr && was_reachable && group->reachable == 0) group->empty_since = state.elapsed_now();
}

void set_presence(const State& state, Executor& executor, event::Presence presence) {
  executor.presence = presence;
  executor.presence_since = state.elapsed_now();
}

void mark_seen(const State& state, Executor& executor) {
  executor.seen = state.elapsed_now();
  executor.seen_wall = state.now();
}

}  // namespace

void change(State& state, const command::AddGroup& add) {
  Group& group = state.groups.insert(add.group());
  group.name = view(add.name());
  RETICK_CHECK(state.group_names.emplace(group.name, group.id).second);
  state.last_group = std::max(state.last_group, group.id);
}

void change(State& state, const command::SetXxlGroup& set) {
  state.groups[set.group()].xxl = std::make_shared<const XxlGroup>(
      set.number(), std::string(view(set.app())), std::string(view(set.title())), strings(set.addresses()));
  state.last_run = std::max(state.last_run, set.last_run());
}

void change(State& state, const command::PauseGroup& pause) { state.groups[pause.group()].paused = pause.paused(); }

void change(State& state, const command::RemoveGroup& remove) {
  const Group& group = state.groups[remove.group()];
  RETICK_CHECK(group.jobs == 0);
  state.group_names.erase(group.name);
  state.groups.erase(group.id);
}

void change(State& state, const command::Register& registration, const Event& whole) {
  if (state.executors.find(registration.executor()) == nullptr) {
    Executor& added = state.executors.insert(registration.executor());
    added.group = state.groups[registration.group()].id;
    added.name = view(registration.name());
    added.presence = event::Presence::absent;
    state.last_executor = std::max(state.last_executor, added.id);
  }
  edit(state, registration.executor(), [&](Executor& executor) {
    executor.peer = view(registration.peer());
    executor.version = view(registration.version());
    executor.account = view(whole.command()->account());
    executor.trouble = view(registration.unsupported());
    executor.unsupported = !executor.trouble.empty();
    executor.rank = registration.rank();
    executor.incarnation = registration.incarnation();
    executor.capacity = registration.capacity();
    executor.window = registration.window();
    executor.expiry = Millis{registration.expiry_ms()};
    executor.leaving = registration.leaving();
    set_presence(state, executor, executor.unsupported ? event::Presence::absent : event::Presence::connected);
    mark_seen(state, executor);
  });
}

void change(State& state, const command::Leave& leave) {
  edit(state, leave.executor(), [](Executor& executor) { executor.leaving = true; });
}

void change(State& state, const command::Disconnect& disconnect) {
  edit(state, disconnect.executor(), [&](Executor& executor) {
    executor.trouble = view(disconnect.detail());
    set_presence(state, executor, event::Presence::away);
  });
}

void change(State& state, const command::DrainExecutor& drain) {
  edit(state, drain.executor(), [&](Executor& executor) { executor.drained = drain.drained(); });
}

void change(State& state, const event::Heartbeat& heartbeat) {
  mark_seen(state, state.executors[heartbeat.executor()]);
}

void change(State& state, const event::PresenceChanged& changed) {
  if (changed.presence() != event::Presence::forgotten) {
    edit(state, changed.executor(), [&](Executor& executor) { set_presence(state, executor, changed.presence()); });
    return;
  }
  const Executor& executor = state.executors[changed.executor()];
  RETICK_CHECK(executor.active == 0);
  unindex(state, executor);
  state.executors.erase(executor.id);
}

}  // namespace retick::changes
