#include "history/replay/what_if/rerun.h"

#include <algorithm>

#include "base/host_zones.h"
#include "engine/limits.h"
#include "history/replay/inquiry.h"

namespace retick::replaying {
namespace {

// When the engine next has something to decide, in elapsed time.
Micros next_work(const Engine& engine) {
  const event::Tick& clock = engine.state().clock;
  const Micros now{clock.elapsed_us()};
  const Wake wake = engine.wake();
  Micros next = wake.now ? now : Micros::max();
  if (wake.wall != kNever) next = std::min(next, now + wake.wall.time_since_epoch() - Micros{clock.wall_us()});
  if (wake.deadline != kNoDeadline) next = std::min<Micros>(next, wake.deadline.time_since_epoch());
  return std::max(next, now);
}

// The run whose dispatch the decision begins, ends or cuts short, if any.
RunId run_moved_by(const Event& event) {
  if (const auto* dispatched = event.as<event::Dispatched>()) return dispatched->run();
  if (const auto* stopping = event.as<event::Stopping>()) return stopping->run();
  if (const auto* recalled = event.as<event::Recalled>()) return recalled->run();
  if (const auto* closed = event.as<event::Closed>()) return closed->run();
  return RunId::none;
}

bool go_together(const Run* real, const Run& changed) {
  return real != nullptr && real->sent() && real->executor == changed.executor && real->timeout == changed.timeout &&
         real->stop == changed.stop;
}

const JobSpec& spec_in(ByteView bytes) { return *flatbuffers::GetRoot<JobSpec>(bytes.data()); }

}  // namespace

Rerun::Rerun(const State& start, Plan plan, StandIns& stand_ins)
    : plan_(std::move(plan)),
      stand_ins_(stand_ins),
      real_(copy_of(start)),
      changed_(copy_of(start)),
      real_fates_(start, nothing_),
      fates_(start, plan_.followed) {
  start.runs.for_each([&](const Run& run) {
    if (run.sent()) pair(run.id, run.id);
  });
  if (const Job* job = start.jobs.find(plan_.job)) {
    save_changed(job->spec(), job->paused, job->action.view(), false);
    settle();
  }
}

void Rerun::feed(Seq seq, const Event& input) {
  if (const auto* tick = input.as<event::Tick>()) pass_time_until(*tick);
  input_ = seq;
  real_.begin_batch();
  real_.step(input);
  const EventList decided = real_.events().list();
  decided.for_each([&](const Event& event) {
    real_fates_.see(real_.state(), seq, event);
    if (const RunId twin = paired_with(run_moved_by(event)); twin != RunId::none) to_review_.push_back(twin);
  });
  translate(input);
  settle();
}

void Rerun::pass_time_until(const event::Tick& tick) {
  const event::Tick last = real_.state().clock;
  const Micros passed{tick.elapsed_us() - last.elapsed_us()};
  if (tick.after() != Reason::none && tick.after() != Reason::journal_stalled && last.wall_us() != 0) {
    downtime_ += std::max(Micros{tick.wall_us() - last.wall_us()} - passed, Micros{0});
  }
  if (tick.after() != Reason::none || last.after() != Reason::none || passed > kLateMax) return;

  const Micros limit = std::min(next_work(real_), Micros{tick.elapsed_us()});
  while (true) {
    const Micros result = std::max(stand_ins_.next_end(), now()) - downtime_;
    const Micros next = std::min(next_work(changed_), result);
    if (next >= limit) return;
    plan_.on_own_tick(real_seq());
    step(Event::of(event::Tick(last.wall_us() + next.count() - last.elapsed_us(), next.count(), Reason::none)));
    settle();
  }
}

void Rerun::translate(const Event& input) {
  if (const auto* answer = input.as<event::Acknowledged>()) {
    const RunId run = paired_with(answer->run());
    if (run != RunId::none) step(Event::of(event::Acknowledged(run, answer->job(), answer->took_us())));
  } else if (const auto* report = input.as<event::Reported>()) {
    const RunId run = paired_with(report->run());
    if (run == RunId::none) return;
    step(Event::of(event::Reported(run, report->started_us(), report->job(), report->executor(), report->duration_ms(),
                                   report->exit_code(), report->status())));
  } else if (const auto* traced = input.as<event::Traced>()) {
    const RunId run = paired_with(traced->run());
    if (run != RunId::none) step(Event::of(event::Traced(run, traced->job(), traced->finding())));
  } else if (const auto* kill = input.as<command::KillRun>()) {
    const RunId run = real_fates_.twin_in(fates_, kill->run());
    step(Event::of(make_command("", [&](auto& builder) { return command::CreateKillRun(builder, run, kill->job()); })));
  } else if (const auto* save = input.as<command::SaveJob>(); save != nullptr && save->job() == plan_.job) {
    save_changed(spec_in(view(save->spec())), save->paused(), input.text, true);
  } else if (input.as<command::Register>() != nullptr) {
    register_executor(input);
  } else if (input.kind != event::Kind::sent) {
    step(input);
  }
}

void Rerun::save_changed(const JobSpec& real, bool paused, TextView action, bool is_real_edit) {
  JobSpecT was;
  real.UnPackTo(&was);
  Answer<JobSpecT> changed = plan_.change(changed_.state(), real);
  const bool is_first = first_change_.first.empty();
  if (!changed && is_first) throw QueryFailed{changed.error()};
  later_edits_ += is_first ? 0 : 1;
  edits_left_alone_ += changed ? 0 : 1;
  const JobSpecT& spec = changed ? *changed : was;
  const Bytes bytes = pack(spec);
  if (is_first) first_change_ = {pack(was), bytes};
  // Like the server, which journals nothing for an edit that changes nothing.
  if (!is_real_edit && spec == was) return;
  if (spec != was) ensure_zone(spec.zone);
  const auto save = [&](auto& builder) {
    return command::CreateSaveJob(builder, plan_.job, embed(builder, bytes.view()), paused);
  };
  step(Event::of(make_command("", save), action));
}

void Rerun::ensure_zone(const std::string& name) {
  if (changed_.state().zones.contains(name)) return;
  const Result<std::vector<OffsetChange>> changes = load_host_zone(name);
  if (!changes) refuse_key("zone", changes.error().message);
  std::vector<command::Offset> offsets;
  for (const auto& [at_s, offset_s] : *changes) offsets.emplace_back(at_s, offset_s);
  step(Event::of(
      make_command("", [&](auto& builder) { return command::CreateSetZoneDirect(builder, name.c_str(), &offsets); })));
}

// A new process has lost the runs that the old one was working on.
void Rerun::register_executor(const Event& input) {
  const command::Register& registration = *input.as<command::Register>();
  const Executor* known = changed_.state().executors.find(registration.executor());
  if (known != nullptr && known->incarnation != registration.incarnation()) {
    for (const RunId id : changed_.runs_on(known->id)) {
      if (!stand_ins_.plays(id) || stand_ins_.has_ended(id, now())) continue;
      step(Event::of(event::Traced(id, changed_.state().runs[id].job, Reason::executor_restarted)));
    }
  }
  step(input);
  stand_ins_.reconnect(registration.executor());
}

void Rerun::step(const Event& input) {
  changed_.begin_batch();
  changed_.step(input);
  changed_.events().list().for_each([&](const Event& event) {
    fates_.see(changed_.state(), input_, event);
    const RunId run = run_moved_by(event);
    if (run == RunId::none) return;
    if (event.kind == event::Kind::closed || event.kind == event::Kind::recalled) {
      unpair(run);
      stand_ins_.drop(run);
    } else {
      to_review_.push_back(run);
    }
  });
}

void Rerun::settle() {
  while (true) {
    // Reviewing one may add others.
    for (std::size_t done = 0; done < to_review_.size();) review(to_review_[done++]);
    to_review_.clear();
    // The server has more to say before it hears from executors again.
    if (changed_.state().clock.after() != Reason::none) return;
    const std::optional<event::Reported> result = stand_ins_.take_result(changed_.state(), now());
    if (!result) return;
    step(Event::of(*result));
  }
}

// Sees to it that a run which has been sent is either in step or played.
void Rerun::review(RunId id) {
  const Run* run = changed_.state().runs.find(id);
  if (run == nullptr || !run->sent()) return;
  if (!stand_ins_.plays(id)) {
    const RunName name = *fates_.name_of(id);
    const Run* real = real_.state().runs.find(real_fates_.run_named(name));
    if (go_together(real, *run) && (real_of_.contains(id) || real->unanswered())) return pair(real->id, id);
    unpair(id);
    stand_ins_.play(*run, name, now() - (changed_.state().elapsed_now() - run->since));
  }
  if (run->stop != Reason::none) stand_ins_.stop(id, now());
  if (run->unanswered()) step(Event::of(event::Acknowledged(id, run->job, 0)));
}

void Rerun::pair(RunId real, RunId changed) {
  changed_of_[real] = changed;
  real_of_[changed] = real;
}

void Rerun::unpair(RunId changed) {
  const auto found = real_of_.find(changed);
  if (found == real_of_.end()) return;
  changed_of_.erase(found->second);
  real_of_.erase(found);
}

RunId Rerun::paired_with(RunId real) const {
  const auto found = changed_of_.find(real);
  return found != changed_of_.end() ? found->second : RunId::none;
}

}  // namespace retick::replaying
