#include "tests/simulator/checks/run_rules.h"

namespace retick::sim {
namespace {

bool is_hold(Reason reason) {
  return reason == Reason::paused || reason == Reason::group_paused || reason == Reason::held ||
         reason == Reason::removed;
}

class RunRules {
 public:
  RunRules(const Stage& stage, const Book& book) : stage_(stage), book_(book) {}

  void operator()(const auto&) const {}

  void operator()(const event::Triggered& triggered) const {
    check_new_id(triggered.trigger());
    const bool by_hand = triggered.cause() == Cause::manual || triggered.cause() == Cause::backfill;
    RETICK_PROMISE("pause", by_hand || book_.jobs.at(triggered.job()).hold_on(triggered.cause()).reason == Reason::none,
                   "run {} is triggered while its job is held", number(triggered.trigger()));
  }

  void operator()(const event::Skipped& skipped) const {
    const Book::Job& job = book_.jobs.at(skipped.job());
    const bool has_blocker = job.open.contains(trigger_id(skipped.blocker()));
    const Reason reason = skipped.reason();
    const bool is_true = is_hold(reason)                 ? job.hold.reason == reason
                         : reason == Reason::edited      ? job.saved == book_.step
                         : reason == Reason::overlap     ? has_blocker && job.spec.overlap == Overlap::skip
                         : reason == Reason::queue_full  ? has_blocker && job.open.size() >= job.spec.queue_depth
                         : reason == Reason::no_executor ? has_blocker && book_.runs.at(skipped.blocker()).dispatch == 0
                                                         : true;  // An outage, which is judged with `why`.
    RETICK_PROMISE("true reasons", is_true, "{} skips a slot for {}", job.spec.name, EnumNameReason(reason));
  }

  void operator()(const event::Opened& opened) const {
    check_new_id(opened.run());
    if (opened.attempt() == 1) return;
    const JobSpecT& spec = book_.jobs.at(opened.job()).spec;
    const auto earlier = std::ranges::find_if(book_.runs, [&](const auto& known) {
      const Book::Run& run = known.second;
      return run.trigger == opened.trigger() && run.shard == opened.shard() && run.attempt == opened.attempt() - 1;
    });
    RETICK_PROMISE("retries", earlier != book_.runs.end(), "run {} retries nothing", number(opened.run()));
    const Book::Run& run = earlier->second;
    const bool ended = run.status == Status::failed || run.status == Status::timed_out;
    const bool wanted = run.stop == Reason::none || run.stop == Reason::timed_out;
    RETICK_PROMISE("retries", (ended || (run.status == Status::lost && spec.retry_lost)) && wanted,
                   "run {} retries one that is {}", number(opened.run()), EnumNameStatus(run.status));
    RETICK_PROMISE("retries", run.attempt <= spec.retries, "run {} is one retry too many", number(opened.run()));
  }

  void operator()(const event::Dispatched& dispatched) const {
    const Book::Run& run = book_.runs.at(dispatched.run());
    const Book::Trigger& trigger = book_.triggers.at(run.trigger);
    const Book::Job& job = book_.jobs.at(trigger.job);
    const Book::Executor& executor = book_.executors.at(dispatched.executor());
    const auto id = number(dispatched.run());
    RETICK_PROMISE("started once", run.dispatch == 0 && run.status == Status::none, "run {} is dispatched again", id);
    RETICK_PROMISE("pause",
                   book_.hold_on(dispatched.run()).reason == Reason::none || outlives_pause(book_, dispatched.run()),
                   "run {} is dispatched while its job is held", id);
    RETICK_PROMISE("routing",
                   executor.group == job.spec.group && !executor.drained && !executor.leaving &&
                       (trigger.pinned == ExecutorId::none || trigger.pinned == dispatched.executor()),
                   "run {} may not go to {}", id, executor.name);
    RETICK_PROMISE("retries",
                   run.attempt == 1 || job.saved_at >= run.opened_at ||
                       book_.now.time - run.opened_at >= Millis{job.spec.retry_delay_ms},
                   "run {} does not wait for its retry delay", id);
    // What was triggered under an earlier policy may run out under it.
    if (job.spec.overlap != Overlap::allow && trigger.opened > job.overlap_set) check_overlap(dispatched, job);
  }

  void operator()(const event::Recalled& recalled) const {
    RETICK_PROMISE("started once", !stage_.truth.work.contains(recalled.run()),
                   "run {} is queued again, but it has started", number(recalled.run()));
  }

  void operator()(const event::Closed& closed) const {
    const Book::Run& run = book_.runs.at(closed.run());
    const auto work = stage_.truth.work.find(closed.run());
    const bool started = work != stage_.truth.work.end();
    const Status status = closed.status();
    const bool is_true = status == Status::missed      ? !started && run.dispatch == 0
                         : status == Status::succeeded ? started && work->second.succeeded
                         : status == Status::lost      ? run.dispatch != 0 || closed.reason() == Reason::restored
                                                       : !started || (!work->second.going && !work->second.succeeded);
    RETICK_PROMISE("true results", is_true && run.status == Status::none, "run {} is closed as {}",
                   number(closed.run()), EnumNameStatus(status));
    RETICK_PROMISE("true reasons", status != Status::missed || is_missed_for_good_reason(closed, run),
                   "run {} is missed for {}", number(closed.run()), EnumNameReason(closed.reason()));
  }

  void operator()(const event::PresenceChanged& changed) const {
    if (changed.presence() != event::Presence::expired || book_.step_removes_group) return;
    const std::string& name = book_.executors.at(changed.executor()).name;
    const std::vector<Micros>& heard = stage_.truth.hosts.find(name)->second.heard;
    const auto later = std::ranges::lower_bound(heard, book_.now.time);
    const Micros silence = book_.now.time - (later == heard.begin() ? 0us : *std::prev(later));
    const Micros expiry = stage_.mix.expiry - 300ms;  // The journal dates a sign of life roughly.
    RETICK_PROMISE("fair expiry", silence >= expiry && book_.now.time - book_.started_at >= expiry,
                   "{} expires after {} ms of silence", name, silence / 1ms);
  }

 private:
  RunId trigger_id(RunId run) const { return run == RunId::none ? run : book_.runs.at(run).trigger; }

  void check_new_id(RunId id) const {
    RETICK_PROMISE("started once", !book_.runs.contains(id) && !stage_.truth.work.contains(id),
                   "the id {} is used again", number(id));
  }

  void check_overlap(const event::Dispatched& dispatched, const Book::Job& job) const {
    for (const RunId other : job.open) {
      if (other == trigger_id(dispatched.run())) continue;
      for (const RunId id : book_.triggers.at(other).open) {
        const Book::Run& rival = book_.runs.at(id);
        const bool apart = job.spec.overlap_scope == OverlapScope::executor && rival.executor != dispatched.executor();
        RETICK_PROMISE("overlap", rival.dispatch == 0 || apart, "run {} is dispatched beside run {}",
                       number(dispatched.run()), number(id));
      }
    }
  }

  bool is_missed_for_good_reason(const event::Closed& closed, const Book::Run& run) const {
    const Book::Job& job = book_.jobs.at(closed.job());
    const Book::Trigger& trigger = book_.triggers.at(run.trigger);
    if (is_hold(closed.reason())) return book_.hold_on(closed.run()).reason == closed.reason();
    switch (closed.reason()) {
      case Reason::overlap:
        return job.open.size() > 1 && job.spec.overlap == Overlap::skip;
      case Reason::queue_full:
        return job.open.size() > job.spec.queue_depth;
      case Reason::replaced:
        return run.stop == Reason::replaced || (job.open.size() > 1 && job.spec.overlap == Overlap::replace);
      case Reason::no_executor:
        if (trigger.opened > book_.step) return job.open.size() > 1;  // It gave way to one that waits.
        return book_.now.time - run.opened_at >= stage_.mix.settings.executor_wait - 1ms && !had_executor(job, trigger);
      default:
        return trigger.cause == Cause::slot && run.attempt == 1 && job.spec.misfire != Misfire::all;
    }
  }

  // Whether one that could take the run has been connected from the decision until now.
  bool had_executor(const Book::Job& job, const Book::Trigger& trigger) const {
    return std::ranges::any_of(book_.executors, [&](const auto& known) {
      const auto& [id, executor] = known;
      const std::vector<Span>& serving = stage_.truth.hosts.find(executor.name)->second.serving;
      const bool fits =
          executor.group == job.spec.group && (trigger.pinned == ExecutorId::none || trigger.pinned == id);
      return fits && !executor.drained && !executor.leaving && !serving.empty() &&
             serving.back().from < book_.now.time && serving.back().to == Micros::max();
    });
  }

  const Stage& stage_;
  const Book& book_;
};

}  // namespace

void check_run_rules(const Stage& stage, const Book& book, const Event& event) { event.visit(RunRules(stage, book)); }

void check_queues(const Book& book) {
  for (const auto& [id, job] : book.jobs) {
    if (job.open.empty() || book.triggers.at(*job.open.rbegin()).opened < book.step) continue;
    const auto count = [&](auto wanted) {
      return std::ranges::count_if(job.open, [&](RunId open) { return wanted(book.triggers.at(open)); });
    };
    const auto waiting = count([](const Book::Trigger& trigger) { return trigger.dispatches == 0; });
    const auto deferred = count([](const Book::Trigger& trigger) {
      return trigger.cause == Cause::catch_up || trigger.cause == Cause::backfill;
    });
    RETICK_PROMISE("bounded queues", waiting <= job.spec.queue_depth + 1, "{} has {} triggers waiting", job.spec.name,
                   waiting);
    RETICK_PROMISE("bounded catch-up", deferred <= 1, "{} catches up on {} slots at once", job.spec.name, deferred);
  }
}

bool outlives_pause(const Book& book, RunId run) {
  const Book::Trigger& trigger = book.trigger_of(run);
  const bool asked_for_since =
      trigger.cause == Cause::backfill && trigger.opened > book.jobs.at(trigger.job).hold.since;
  return (trigger.cause == Cause::manual || asked_for_since) && book.runs.at(run).attempt == 1;
}

}  // namespace retick::sim
