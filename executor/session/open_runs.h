// The runs that have no result yet. Gives them places, enforces their time-outs, and puts their results in the ledger.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.h"
#include "executor/run.h"
#include "executor/session/ledger.h"
#include "executor/session/outbox.h"

namespace retick::executor {

// What a stopped run is reported as.
struct StopCause {
  Status status = Status::none;
  const char* summary = "";  // A literal.
};

inline constexpr StopCause kTimedOut{Status::timed_out, "timed out"};

class OpenRuns {
 public:
  OpenRuns(std::size_t places, const Clock& clock, Runner& runner, Ledger& ledger, Outbox& outbox)
      : places_(places), clock_(clock), runner_(runner), ledger_(ledger), outbox_(outbox) {}

  // These speak of the ledger's journal. Runs of an earlier one only take up places.
  bool contains(RunId run) const { return going_.contains(key_of(run)) || waiting_ids_.contains(run); }
  std::vector<RunId> going() const;
  void admit(const RunOrder& order);
  void stop(RunId run, StopCause cause);

  std::size_t size() const { return going_.size() + waiting_.size(); }
  // Forgets the runs that wait for a place, as if they had never come.
  void drop_waiting();
  // Stops every run, present or future. One that will not stop is reported lost after a while.
  void end_all(StopCause cause);

  void turn(Micros now);
  Micros wake_at() const;

 private:
  struct Going {
    JobId job = JobId::none;
    Micros started_wall{0};
    Micros started_steady{0};
    Micros deadline = kNoWake;
    StopCause stopped;
  };

  RunKey key_of(RunId run) const { return {ledger_.mark().journal, run}; }
  Going starting_now(JobId job) const { return {job, clock_.wall(), clock_.steady()}; }
  void start(const RunOrder& order);
  void refuse(const RunOrder& order, StopCause cause);
  void ask_to_stop(RunKey key, Going& going, StopCause cause);
  void finish(RunKey key, Outcome outcome);
  void record(RunKey key, const Going& going, const Outcome& outcome);

  std::size_t places_;
  const Clock& clock_;
  Runner& runner_;
  Ledger& ledger_;
  Outbox& outbox_;

  boost::unordered_flat_map<RunKey, Going> going_;
  std::set<std::pair<Micros, RunKey>> deadlines_;
  std::deque<RunOrder> waiting_;
  boost::unordered_flat_set<RunId> waiting_ids_;
  std::optional<StopCause> ending_;
  Micros give_up_at_ = kNoWake;
};

}  // namespace retick::executor
