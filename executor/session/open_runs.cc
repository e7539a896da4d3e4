#include "executor/session/open_runs.h"

#include <algorithm>

namespace retick::executor {
namespace {

constexpr std::size_t kWaitingRoomMin = 1024;
constexpr Millis kGiveUpDelay{10'000};  // Twice the wait between TERM and KILL.

}  // namespace

std::vector<RunId> OpenRuns::going() const {
  std::vector<RunId> runs;
  for (const auto& [key, going] : going_) {
    if (key.journal == ledger_.mark().journal) runs.push_back(key.run);
  }
  return runs;
}

void OpenRuns::admit(const RunOrder& order) {
  if (ending_) return refuse(order, *ending_);
  if (order.action_bytes.empty()) return refuse(order, {Status::failed, "the job's action is malformed"});
  if (waiting_.empty() && going_.size() < places_) return start(order);
  if (waiting_.size() >= std::max(places_, kWaitingRoomMin))
    return refuse(order, {Status::failed, "the executor is full"});
  waiting_.push_back(order);
  waiting_ids_.insert(order.key.run);
}

void OpenRuns::start(const RunOrder& order) {
  Going going = starting_now(order.job);
  if (const auto outcome = runner_.start(order)) return record(order.key, going, *outcome);
  if (order.timeout > Millis{0}) {
    going.deadline = going.started_steady + order.timeout;
    deadlines_.emplace(going.deadline, order.key);
  }
  going_.emplace(order.key, going);
  outbox_.add_accepted(order.key.run);
}

void OpenRuns::refuse(const RunOrder& order, StopCause cause) {
  record(order.key, starting_now(order.job),
         {.status = cause.status, .message = with_detail(cause.summary, kNotStarted)});
}

void OpenRuns::stop(RunId run, StopCause cause) {
  if (const auto found = going_.find(key_of(run)); found != going_.end()) {
    ask_to_stop(found->first, found->second, cause);
  } else if (waiting_ids_.erase(run) > 0) {
    const auto order = std::ranges::find(waiting_, key_of(run), &RunOrder::key);
    refuse(*order, cause);
    waiting_.erase(order);
  }
}

void OpenRuns::ask_to_stop(RunKey key, Going& going, StopCause cause) {
  if (going.stopped.status != Status::none) return;
  going.stopped = cause;
  runner_.stop(key);
}

void OpenRuns::drop_waiting() {
  waiting_.clear();
  waiting_ids_.clear();
}

void OpenRuns::end_all(StopCause cause) {
  ending_ = cause;
  give_up_at_ = clock_.steady() + kGiveUpDelay;
  for (auto& [key, going] : going_) ask_to_stop(key, going, cause);
  for (const RunOrder& order : waiting_) refuse(order, cause);
  drop_waiting();
}

void OpenRuns::turn(Micros now) {
  for (EndedRun& ended : runner_.take_ended()) finish(ended.key, std::move(ended.outcome));
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    const RunKey key = deadlines_.extract(deadlines_.begin()).value().second;
    ask_to_stop(key, going_.at(key), kTimedOut);
  }
  for (; !waiting_.empty() && going_.size() < places_; waiting_.pop_front()) {
    waiting_ids_.erase(waiting_.front().key.run);
    start(waiting_.front());
  }
  if (now < give_up_at_) return;
  for (const auto& [key, going] : going_) {
    record(key, going, {.status = Status::lost, .message = with_detail(ending_->summary, "the run would not stop")});
  }
  going_.clear();
  deadlines_.clear();
  give_up_at_ = kNoWake;
}

Micros OpenRuns::wake_at() const {
  return std::min(give_up_at_, deadlines_.empty() ? kNoWake : deadlines_.begin()->first);
}

void OpenRuns::finish(RunKey key, Outcome outcome) {
  const auto found = going_.find(key);
  if (found == going_.end()) return;  // It was given up.
  const Going& going = found->second;
  if (outcome.status == Status::killed) {
    outcome.status = going.stopped.status;
    outcome.message = with_detail(going.stopped.summary, outcome.message);
  }
  record(key, going, outcome);
  deadlines_.erase({going.deadline, key});
  going_.erase(found);
}

void OpenRuns::record(RunKey key, const Going& going, const Outcome& outcome) {
  if (key.journal != ledger_.mark().journal) return;
  ledger_.add(key.run, going.job, going.started_wall, clock_.steady() - going.started_steady, outcome);
  outbox_.add_result(key.run);
}

}  // namespace retick::executor
