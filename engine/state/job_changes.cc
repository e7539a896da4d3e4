#include <algorithm>

#include "engine/limits.h"
#include "engine/state/changes.h"
#include "engine/state/indexes.h"

namespace retick::changes {
namespace {

void keep_script(Job& job, Instant now, std::string_view account) {
  std::vector<ScriptVersion>& scripts = job.edit_extras().scripts;
  const std::uint32_t number = scripts.empty() ? 1 : scripts.back().number + 1;
  scripts.push_back({number, now, std::string(account), job.action});
  if (scripts.size() > kScriptVersionsMax) scripts.erase(scripts.begin());
}

void mark_triggered(Job& job, SlotRange slots, Instant next) {
  job.next_due = next;
  Few<SlotRange>& ranges = job.triggered;
  const auto later = std::ranges::upper_bound(ranges, slots.first, {}, &SlotRange::first);
  const bool extends = later != ranges.begin() && (job.streak || std::prev(later)->last >= slots.first);
  job.streak = true;
  if (extends) {
    std::prev(later)->last = std::max(std::prev(later)->last, slots.last);
    return;
  }
  ranges.insert(later, slots);
  if (ranges.size() <= kTriggeredRangesMax) return;
  // Merging closes the slots between two ranges, so the two must lie on the same side of the next slot.
  const auto merged = ranges[1].last < next ? ranges.begin() : ranges.end() - 2;
  merged->last = std::next(merged)->last;
  ranges.erase(std::next(merged));
}

void advance_backlog(Job& job, Instant next) {
  std::vector<Backlog>& backlog = job.edit_extras().backlog;
  RETICK_CHECK(!backlog.empty());
  if (next == kNever) {
    backlog.erase(backlog.begin());
  } else {
    backlog.front().slots.first = next;
  }
}

void take_parent_reports(const State& state, Job& job, Trigger& trigger) {
  for (const JobId id : std::exchange(job.edit_extras().parents_succeeded, {})) {
    const std::vector<ShardReport>& reports = state.jobs[id].extras().reports;
    trigger.given.insert(trigger.given.end(), reports.begin(), reports.end());
  }
}

}  // namespace

void change(State& state, const command::SaveJob& save, const Event& whole) {
  Job* known = state.jobs.find(save.job());
  RETICK_CHECK(known == nullptr || !known->removed);
  if (known != nullptr) unindex(state, *known);
  Job& job = known != nullptr ? *known : state.jobs.insert(save.job());
  state.last_job = std::max(state.last_job, job.id);
  ++job.version;
  job.spec_bytes = Bytes(view(save.spec()));
  job.action = Text(whole.text);
  job.paused = save.paused();
  if (save.new_script()) keep_script(job, state.now(), view(whole.command()->account()));
  if (!job.extras().parents_succeeded.empty()) {
    const std::span<const JobId> parents = view(job.spec().after());
    std::erase_if(job.edit_extras().parents_succeeded, [&](JobId id) { return std::ranges::count(parents, id) == 0; });
  }
  index(state, job);
}

void change(State& state, const command::PauseJob& pause) { state.jobs[pause.job()].paused = pause.paused(); }

void change(State& state, const command::RemoveJob& remove) {
  Job& job = state.jobs[remove.job()];
  RETICK_CHECK(!job.removed && !state.children.contains(job.id));
  unindex(state, job);
  job.removed = true;
}

void erase_if_done(State& state, const Job& job) {
  if (job.removed && job.triggers.empty()) state.jobs.erase(job.id);
}

void change(State& state, const event::Planned& planned) {
  Job& job = state.jobs[planned.job()];
  // The runs of a `delay` job make one range, until a gap comes between two of them.
  job.streak = job.streak && (planned.reason() == Reason::run_ended ? state.gap.to <= job.triggered.back().last
                                                                    : job.next_due == instant(planned.next_ms()));
  job.next_due = instant(planned.next_ms());
  erase_if_done(state, job);
}

void change(State& state, const event::Triggered& triggered, const Event& whole) {
  Job& job = state.jobs[triggered.job()];
  Trigger& trigger = state.triggers.insert(triggered.trigger());
  trigger.job = job.id;
  trigger.cause = triggered.cause();
  trigger.due = instant(triggered.due_ms());
  trigger.planned = planned_of(triggered);
  job.triggers.push_back(trigger.id);
  open_run(state, trigger, trigger.id);

  switch (trigger.cause) {
    case Cause::slot:
      mark_triggered(job, {trigger.due, trigger.due}, instant(triggered.next_ms()));
      break;
    case Cause::catch_up:
    case Cause::backfill:
      advance_backlog(job, instant(triggered.next_ms()));
      break;
    case Cause::manual:
      trigger.param = Text(whole.text);
      break;
    case Cause::after:
      take_parent_reports(state, job, trigger);
      break;
  }
}

void change(State& state, const event::Skipped& skipped) {
  Job& job = state.jobs[skipped.job()];
  if (skipped.cause() != Cause::slot) {
    advance_backlog(job, kNever);
    return;
  }
  job.streak = false;
  job.next_due = instant(skipped.next_ms());
}

void change(State& state, const event::Deferred& deferred) {
  Job& job = state.jobs[deferred.job()];
  const SlotRange slots{instant(deferred.first_ms()), instant(deferred.last_ms())};
  job.edit_extras().backlog.push_back({slots, deferred.cause()});
  if (deferred.cause() == Cause::catch_up) mark_triggered(job, slots, instant(deferred.next_ms()));
}

void change(State& state, const event::Lagged& lagged) {
  state.jobs[lagged.job()].edit_extras().slow = {lagged.count(), elapsed(lagged.since_ms()),
                                                 elapsed(lagged.slow_until_ms())};
}

void change(State& state, const event::ParentEnded& ended) {
  std::vector<JobId>& succeeded = state.jobs[ended.job()].edit_extras().parents_succeeded;
  std::erase(succeeded, ended.parent());
  if (ended.outcome() == Status::succeeded && ended.reason() == Reason::none) {
    succeeded.insert(std::ranges::upper_bound(succeeded, ended.parent()), ended.parent());
  }
}

}  // namespace retick::changes
