#include "server/xxl/executors/results.h"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>

namespace retick::xxl {
namespace {

constexpr std::int64_t kTimeoutCode = 502;
// A slice ends at this many bytes, with each result counted as its message and a fixed weight.
constexpr std::size_t kSliceBytes = 1 << 20;
constexpr std::size_t kResultWeight = 256;
// The executor's count starts a little before its answer gets here.
constexpr Millis kTimeoutSlack{1'000};

Status status_for(std::int64_t code) {
  if (code == 0) return Status::lost;
  if (code == kSuccessCode) return Status::succeeded;
  return code == kTimeoutCode ? Status::timed_out : Status::failed;
}

// Executors report a kill, and some a time-out, with the code of any other failure.
Status status_for(const Callback& callback, const Run& run, Millis duration) {
  const Status status = status_for(callback.code);
  if (status != Status::failed) return status;
  if (run.stop != Reason::none) return run.stop == Reason::timed_out ? Status::timed_out : Status::killed;
  const bool is_overdue = run.timeout != Millis{0} && duration + kTimeoutSlack >= run.timeout;
  return is_overdue && boost::algorithm::icontains(callback.message, "timeout") ? Status::timed_out : Status::failed;
}

class Delivery : public std::enable_shared_from_this<Delivery> {
 public:
  Delivery(Fleet& fleet, Registry& registry, Sender sender, std::vector<Callback> callbacks, Gateway::Done done)
      : fleet_(fleet),
        registry_(registry),
        sender_(std::move(sender)),
        callbacks_(std::move(callbacks)),
        done_(std::move(done)) {}

  void take_slice() {
    if (fleet_.scheduler.ended()) return done_(conflict("", "the server is stopping, or its journal has failed"));
    for (std::size_t bytes = 0; next_ < callbacks_.size() && bytes < kSliceBytes; ++next_) {
      bytes += kResultWeight + callbacks_[next_].message.size();
      take(callbacks_[next_]);
    }
    fleet_.scheduler.when_durable([self = shared_from_this()] { self->go_on(); });
  }

 private:
  void go_on() {
    if (next_ < callbacks_.size()) return take_slice();
    if (!unplaced_.empty()) return look_up();
    if (!trespassed_) return done_({});
    done_(conflict("", "The access token is wrong: some results are of another group's runs, and were not taken"));
  }

  void look_up() {
    callbacks_ = std::exchange(unplaced_, {});
    next_ = 0;
    std::vector<RunId> runs(callbacks_.size());
    std::ranges::transform(callbacks_, runs.begin(), &Callback::run);
    std::ranges::sort(runs);
    runs.erase(std::ranges::unique(runs).begin(), runs.end());
    fleet_.archive.look_up(std::move(runs), [self = shared_from_this()](Result<std::vector<SentRun>>&& found) {
      if (!found) return self->done_(conflict("", "cannot look up runs that have ended: {}", found.error().message));
      self->past_ = std::move(*found);
      self->take_slice();
    });
  }

  void take(Callback& callback) {
    const State& state = fleet_.state();
    if (callback.run > state.last_run) return;
    // Only an open run is worth a tick, which may close it.
    if (state.runs.find(callback.run) != nullptr) fleet_.scheduler.begin_inputs();
    if (const Run* run = state.runs.find(callback.run)) {
      if (run->sent() && may_report(run->executor, run->job)) close(*run, callback);
    } else if (RecentResults::Entry* first = fleet_.results.find(callback.run)) {
      if (may_report(first->executor, first->job)) compare(*first, callback);
    } else if (past_) {
      take_late(callback);
    } else {
      unplaced_.push_back(std::move(callback));
    }
  }

  // An id of a run of our own executors is one that an earlier centre gave out too, and is acknowledged as unknown.
  bool may_report(ExecutorId executor, JobId job) {
    const State& state = fleet_.state();
    const Executor* row = state.executors.find(executor);
    const Job* owner = row == nullptr ? state.jobs.find(job) : nullptr;
    if (row == nullptr && owner == nullptr) return false;
    const Group* group = state.groups.find(row != nullptr ? row->group : owner->spec().group());
    if (group == nullptr || !group->xxl) return false;
    if (pass_for(sender_, *group) != nullptr) return true;
    trespassed_ = true;
    return false;
  }

  void close(const Run& run, const Callback& callback) {
    const Millis duration = fleet_.state().elapsed_now() - run.since;
    const auto duration_ms = static_cast<std::uint32_t>(std::min<std::int64_t>(duration.count(), UINT32_MAX));
    const event::Reported reported(run.id, /*started_us=*/0, run.job, run.executor, duration_ms,
                                   exit_code_for(callback.code), status_for(callback, run, duration));
    if (run.unanswered()) fleet_.scheduler.submit(Event::of(event::Acknowledged(run.id, run.job, 0)));
    submit(reported, callback);
  }

  void compare(RecentResults::Entry& first, const Callback& callback) {
    if (first.exit_code == exit_code_for(callback.code) || std::exchange(first.contradicted, true)) return;
    record(first.job, first.executor, callback);
  }

  void take_late(const Callback& callback) {
    const auto run = std::ranges::lower_bound(*past_, callback.run, {}, &SentRun::id);
    if (run == past_->end() || run->id != callback.run || !may_report(run->executor, run->job)) return;
    if (run->exit_code) {
      return compare(fleet_.results.add({run->id, run->job, run->executor, *run->exit_code, run->contradicted}),
                     callback);
    }
    record(run->job, run->executor, callback);
    Station* station = registry_.find(run->executor);
    if (station != nullptr && run->reason == Reason::executor_forgot) station->vigil.set_trusted(false);
  }

  // Of a run that has closed, so it decides nothing.
  void record(JobId job, ExecutorId executor, const Callback& callback) {
    submit({callback.run, 0, job, executor, 0, exit_code_for(callback.code), status_for(callback.code)}, callback);
  }

  void submit(const event::Reported& reported, const Callback& callback) {
    if (callback.code != 0) return submit_result(fleet_, reported, callback.message);
    submit_result(fleet_, reported,
                  fmt::format("invalid callback: it has no result code{}{}", callback.message.empty() ? "" : "; ",
                              callback.message));
  }

  Fleet& fleet_;
  Registry& registry_;
  Sender sender_;
  std::vector<Callback> callbacks_;
  Gateway::Done done_;
  std::size_t next_ = 0;
  std::vector<Callback> unplaced_;            // Of runs that only the journal can know.
  std::optional<std::vector<SentRun>> past_;  // What it knows.
  bool trespassed_ = false;
};

}  // namespace

void take_callbacks(Fleet& fleet, Registry& registry, Sender sender, std::vector<Callback> callbacks,
                    Gateway::Done done) {
  std::make_shared<Delivery>(fleet, registry, std::move(sender), std::move(callbacks), std::move(done))->take_slice();
}

}  // namespace retick::xxl
