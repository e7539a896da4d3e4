// What each kind of event changes, for apply() alone. `whole` is the event with its text and account.
#pragma once

#include "engine/state/state.h"
#include "schemas/event.h"

namespace retick::changes {

// Jobs and their slots.
void change(State& state, const command::SaveJob& save, const Event& whole);
void change(State& state, const command::PauseJob& pause);
void change(State& state, const command::RemoveJob& remove);
void change(State& state, const event::Planned& planned);
void change(State& state, const event::Triggered& triggered, const Event& whole);
void change(State& state, const event::Skipped& skipped);
void change(State& state, const event::Deferred& deferred);
void change(State& state, const event::Lagged& lagged);
void change(State& state, const event::ParentEnded& ended);
void erase_if_done(State& state, const Job& job);

// Triggers and runs.
void open_run(State& state, Trigger& trigger, RunId id);
void change(State& state, const event::Pinned& pinned);
void change(State& state, const event::Split& split);
void change(State& state, const event::Opened& opened);
void change(State& state, const event::Waiting& waiting);
void change(State& state, const event::Dispatched& dispatched);
void change(State& state, const event::Acknowledged& acknowledged);
void change(State& state, const event::Doubted& doubted);
void change(State& state, const event::Recalled& recalled);
void change(State& state, const event::Stopping& stopping);
void change(State& state, const event::Reported& reported, const Event& whole);
void change(State& state, const event::Closed& closed);

// Groups and executors.
void change(State& state, const command::AddGroup& add);
void change(State& state, const command::SetXxlGroup& set);
void change(State& state, const command::PauseGroup& pause);
void change(State& state, const command::RemoveGroup& remove);
void change(State& state, const command::Register& registration, const Event& whole);
void change(State& state, const command::Leave& leave);
void change(State& state, const command::Disconnect& disconnect);
void change(State& state, const command::DrainExecutor& drain);
void change(State& state, const event::Heartbeat& heartbeat);
void change(State& state, const event::PresenceChanged& changed);

}  // namespace retick::changes
