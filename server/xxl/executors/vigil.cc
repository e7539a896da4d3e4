#include "server/xxl/executors/vigil.h"

#include <algorithm>
#include <set>

#include "server/xxl/executors/killer.h"
#include "server/xxl/executors/requests.h"

namespace retick::xxl {
namespace {

using namespace std::chrono_literals;

constexpr Millis kSweepInterval = 2s;
// A run is asked about when it is this old, and again at this interval. One that is stopping, at each sweep.
constexpr Millis kAskInterval = 15s;
constexpr std::size_t kQuestionsPerSweepMax = 200;

// How long a job must be idle before its run's result is given up. Java resends a callback every 30 s; after an outage
// of the server, the Rust client may be in a wait of 121 s.
constexpr Millis kIdlePatience = 75s;
constexpr Millis kIdlePatienceAfterOutage = 150s;
constexpr Millis kIdlePatienceWhenStopping = 10s;
constexpr Millis kIdlePatienceUntrusted = 24h;
constexpr Millis kNoSignMax = 10min;

}  // namespace

void Vigil::keep_alive() {
  const Micros now = fleet_.clock.steady();
  // While the disk is behind, callbacks are not acknowledged, and their absence says nothing.
  if (now < next_sweep_ || !fleet_.scheduler.accepting()) return;
  next_sweep_ = now + kSweepInterval;
  sweep();
  ask_next();
}

void Vigil::sweep() {
  const State& state = fleet_.state();
  const Micros now = fleet_.clock.steady();
  std::erase_if(watches_, [&](const auto& entry) { return state.runs.find(entry.first) == nullptr; });
  std::vector<std::pair<Micros, JobId>> due;
  std::vector<RunId> silent;
  for (const RunId id : fleet_.scheduler.engine().runs_on(executor_)) {
    const Run& run = state.runs[id];
    const bool is_stopping = run.stop != Reason::none;
    if (run.status == Status::dispatched || (!is_stopping && state.elapsed_now() - run.since < kAskInterval)) continue;
    const Watch& watch = watches_[id];
    if (is_stopping || watch.asked <= now - kAskInterval) {
      due.emplace_back(is_stopping ? Micros::min() : watch.asked, run.job);
    }
    const Elapsed last_sign = std::max({run.since, state.resumed, watch.busy});
    if (run.status == Status::unknown && state.elapsed_now() - last_sign >= kNoSignMax) silent.push_back(id);
  }
  for (const RunId id : silent) give_up(id, Reason::no_sign);

  std::ranges::sort(due);
  to_ask_.clear();
  std::set<JobId> chosen;
  for (const auto& [asked, job] : due) {
    if (to_ask_.size() < kQuestionsPerSweepMax && chosen.insert(job).second) to_ask_.push_back(job);
  }
  std::ranges::reverse(to_ask_);
}

// One question at a time, since a Java executor has one thread for these and for new runs.
void Vigil::ask_next() {
  if (asking_ || to_ask_.empty()) return;
  const JobId job = to_ask_.back();
  to_ask_.pop_back();
  asking_ = true;
  const auto body = [this, job] {
    asked_about_ = runs_there(fleet_.state(), job, executor_);
    std::erase_if(asked_about_, [&](RunId id) { return !watches_.contains(id); });
    return job_request(job);
  };
  line_.ask({"/idleBeat", job, body, [this, job](const Reply& reply, std::string_view) { weigh(job, reply); }});
}

void Vigil::weigh(JobId job, const Reply& reply) {
  asking_ = false;
  for (const RunId id : runs_there(fleet_.state(), job, executor_)) {
    if (const auto watch = watches_.find(id); watch != watches_.end()) watch->second.asked = fleet_.clock.steady();
  }
  if (reply.kind == Reply::Kind::ok) hear_idle();
  if (reply.kind == Reply::Kind::refused) hear_busy(job);
  asked_about_.clear();
  if (reply.kind == Reply::Kind::ok || reply.kind == Reply::Kind::refused) ask_next();
}

void Vigil::hear_busy(JobId job) {
  // Without heartbeats, as after it has left, it must not expire under a run that it is working on.
  if (const Executor* row = fleet_.row_for_input(executor_)) note_alive(fleet_, *row);
  const bool has_other_cause = std::ranges::any_of(runs_there(fleet_.state(), job, executor_), [&](RunId id) {
    const auto watch = watches_.find(id);
    return watch == watches_.end() || !watch->second.idle_since;
  });
  for (const RunId id : asked_about_) {
    Watch& watch = watches_[id];
    if (watch.idle_since && has_other_cause) continue;
    watch.idle_since.reset();
    watch.busy = fleet_.state().elapsed_now();
  }
}

void Vigil::hear_idle() {
  if (!fleet_.scheduler.accepting()) return;
  const Micros now = fleet_.clock.steady();
  for (const RunId id : asked_about_) {
    const Run* run = fleet_.state().runs.find(id);
    if (run == nullptr) continue;
    std::optional<Micros>& since = watches_[id].idle_since;
    if (!since && run->status == Status::unknown && trusted_) ask_for_log(*run);
    if (!since) since = now;
    const Micros idle = std::min<Micros>(now - *since, fleet_.state().elapsed_now() - fleet_.state().resumed);
    if (idle >= patience_with(*run)) give_up(id, Reason::executor_forgot);
  }
}

// A run that has been there has a log. With none, no callback is coming, and the job need not wait for one.
void Vigil::ask_for_log(const Run& run) {
  const auto body = [id = run.id, planned = fleet_.state().triggers[run.trigger].planned] {
    return log_request(id, planned, INT32_MAX);
  };
  const auto done = [this, id = run.id](const Reply& reply, std::string_view answer) {
    if (reply.kind == Reply::Kind::ok && says_no_log(answer)) give_up(id, Reason::no_sign);
  };
  line_.ask({"/log", run.job, body, done});
}

Millis Vigil::patience_with(const Run& run) const {
  if (run.stop != Reason::none) return kIdlePatienceWhenStopping;
  if (!trusted_) return kIdlePatienceUntrusted;
  return run.since <= fleet_.state().resumed ? kIdlePatienceAfterOutage : kIdlePatience;
}

void Vigil::give_up(RunId id, Reason finding) {
  fleet_.scheduler.begin_inputs();
  const Run* run = fleet_.state().runs.find(id);
  if (run == nullptr || !run->sent() || run->executor != executor_) return;
  fleet_.scheduler.submit(Event::of(event::Traced(id, run->job, finding)));
}

}  // namespace retick::xxl
