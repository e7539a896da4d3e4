#include "history/replay/what_if/fates.h"

#include "engine/agenda/times.h"
#include "history/replay/inquiry.h"

namespace retick::replaying {
namespace {

std::uint64_t bits_of(Instant time) { return static_cast<std::uint64_t>(to_ms(time)); }

}  // namespace

void check_room(std::size_t kept) {
  if (kept <= kFatesMax) return;
  refuse_key("since",
             fmt::format("the jobs that change have more than {} slots or runs in this range; choose a shorter one",
                         kFatesMax));
}

Fates::Fates(const State& start, const std::set<JobId>& followed) : followed_(followed) {
  start.triggers.for_each([&](const Trigger& trigger) {
    // These have the same ids in every course.
    const TriggerName name = trigger.cause <= Cause::catch_up
                                 ? TriggerName{trigger.job, trigger.due}
                                 : TriggerName{trigger.job, trigger.due, trigger.cause, ~std::uint64_t(trigger.id)};
    triggers_[trigger.id] = name;
    if (Fate* fate = fate_of(name)) *fate = {.trigger = trigger.id, .status = Status::queued};
  });
  start.runs.for_each([&](const Run& run) {
    open(run.id, run.trigger, run.attempt, run.shard);
    if (!run.sent()) return;
    runs_[run.id].sent = start.now() - (start.elapsed_now() - run.since);
    if (Fate* fate = fate_of(triggers_[run.trigger])) fate->status = Status::running;
  });
  for (const JobId id : followed) note(start, event::Planned(0, id, Reason::none));
}

void Fates::see(const State& state, Seq input, const Event& event) {
  input_ = input;
  if (is_input(event.kind)) forget_closed();
  event.visit([&](const auto& body) { note(state, body); });
}

void Fates::finish(const State& state) {
  forget_closed();
  for (const auto& [id, run] : runs_) {
    const Run& row = state.runs[id];
    if (row.status != Status::running || !followed_.contains(row.job)) continue;
    courses_[run.name] = {state.elapsed_now() - row.since};
  }
}

const RunName* Fates::name_of(RunId run) const {
  const auto found = runs_.find(run);
  return found != runs_.end() ? &found->second.name : nullptr;
}

RunId Fates::run_named(const RunName& name) const {
  const auto found = run_ids_.find(name);
  return found != run_ids_.end() ? found->second : RunId::none;
}

RunId Fates::twin_in(const Fates& other, RunId run_or_trigger) const {
  if (const auto trigger = triggers_.find(run_or_trigger); trigger != triggers_.end()) {
    const auto first = other.run_ids_.lower_bound({trigger->second, 0, 0});
    const bool is_open = first != other.run_ids_.end() && first->first.trigger == trigger->second;
    return is_open ? other.runs_.at(first->second).trigger : RunId::none;
  }
  const RunName* name = name_of(run_or_trigger);
  return name != nullptr ? other.run_named(*name) : RunId::none;
}

TriggerName Fates::name_for(const event::Triggered& triggered) {
  const JobId job = triggered.job();
  const Instant due = instant(triggered.due_ms());
  switch (triggered.cause()) {
    case Cause::manual:
      return {job, due, Cause::manual, input_};
    case Cause::backfill:
      return {job, due, Cause::backfill, ++backfills_[{job, due}]};
    case Cause::after:
      return {job, parent_.due, Cause::after,
              draw(parent_.serial, std::to_underlying(parent_.job), std::to_underlying(parent_.cause))};
    default:
      return {job, due};
  }
}

void Fates::note(const State&, const event::Triggered& triggered) {
  const TriggerName name = triggers_[triggered.trigger()] = name_for(triggered);
  open(triggered.trigger(), triggered.trigger(), 1, 0);
  mix(name.job, bits_of(name.due), name.serial);
  if (Fate* fate = fate_of(name)) *fate = {.trigger = triggered.trigger(), .status = Status::queued};
}

void Fates::note(const State&, const event::Opened& opened) {
  open(opened.run(), opened.trigger(), opened.attempt(), opened.shard());
  if (Fate* fate = fate_of(triggers_.at(opened.trigger()))) {
    fate->attempts = std::max(fate->attempts, opened.attempt());
    fate->shards = opened.shards();
  }
}

void Fates::note(const State& state, const event::Dispatched& dispatched) {
  OpenRun& run = runs_.at(dispatched.run());
  run.sent = state.now();
  mix(dispatched.job(), bits_of(run.sent), std::to_underlying(dispatched.executor()));
  Fate* fate = fate_of(run.name.trigger);
  if (fate == nullptr) return;
  fate->status = Status::running;
  if (fate->started != kNever) return;
  fate->started = run.sent;
  fate->executor = dispatched.executor();
}

void Fates::note(const State& state, const event::Reported& reported) {
  const auto found = runs_.find(reported.run());
  if (found == runs_.end() || found->second.sent == kNever) return;
  OpenRun& run = found->second;
  const Millis took = reported.duration_ms() != 0 ? Millis{reported.duration_ms()} : state.now() - run.sent;
  const bool by_itself = reported.status() == Status::succeeded || reported.status() == Status::failed;
  run.reported = {std::max(took, Millis{0}), by_itself ? reported.status() : Status::none};
}

void Fates::note(const State& state, const event::Closed& closed) {
  const OpenRun& run = runs_.at(closed.run());
  closed_.emplace_back(closed.run(), closed.outcome() != Status::none);
  mix(closed.job(), bits_of(state.now()), std::to_underlying(closed.status()));
  Fate* fate = fate_of(run.name.trigger);
  if (fate == nullptr) return;
  if (run.sent != kNever) courses_[run.name] = run.reported;
  if (closed.outcome() == Status::none) return;
  fate->status = closed.outcome();
  fate->reason = closed.outcome() == closed.status() ? closed.reason() : Reason::none;
  if (closed.outcome() == Status::missed) *fate = {fate->trigger, Status::missed, fate->reason};
}

void Fates::note(const State& state, const event::Skipped& skipped) { note_slots(state, skipped, Status::missed); }

void Fates::note(const State& state, const event::Deferred& deferred) { note_slots(state, deferred, Status::queued); }

void Fates::note(const State& state, const event::Planned& planned) {
  const Job* job = followed_.contains(planned.job()) ? state.jobs.find(planned.job()) : nullptr;
  if (job != nullptr) plans_[job->id] = {job->spec_bytes, job->cron};
}

void Fates::note(const State&, const event::ParentEnded& ended) { parent_ = triggers_.at(ended.trigger()); }

void Fates::note_slots(const State& state, const auto& range, Status status) {
  mix(range.job(), bits_of(instant(range.first_ms())), draw(range.count(), std::to_underlying(range.reason()), 0));
  const auto plan = plans_.find(range.job());
  if (plan == plans_.end() || range.cause() == Cause::backfill) return;
  const Schedule schedule =
      state.schedule_of(*flatbuffers::GetRoot<JobSpec>(plan->second.spec.data()), plan->second.cron.get());
  for (Instant due = instant(range.first_ms()); due <= instant(range.last_ms()); due = schedule.next(due)) {
    *fate_of({range.job(), due}) = {.status = status, .reason = range.reason()};
  }
}

void Fates::open(RunId run, RunId trigger, std::uint16_t attempt, std::uint16_t shard) {
  const RunName name{triggers_.at(trigger), attempt, shard};
  runs_[run] = {name, trigger};
  run_ids_[name] = run;
}

void Fates::forget_closed() {
  for (const auto& [id, ends_trigger] : closed_) {
    const OpenRun& run = runs_.at(id);
    if (ends_trigger) triggers_.erase(run.trigger);
    run_ids_.erase(run.name);
    runs_.erase(id);
  }
  closed_.clear();
}

// A sum, since the order of events within one instant is no difference.
void Fates::mix(JobId job, std::uint64_t first, std::uint64_t second) { digests_[job] += draw(0, first, second); }

Fate* Fates::fate_of(const TriggerName& name) {
  if (!followed_.contains(name.job)) return nullptr;
  check_room(std::max(fates_.size(), courses_.size()));
  return &fates_[name];
}

}  // namespace retick::replaying
