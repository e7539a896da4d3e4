// Plays the executors for the runs whose real answers do not fit: those that start at another time or place than they
// really did, or that never happened. Each starts at once, and takes as long and ends as the real run did.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "history/replay/what_if/fates.h"

namespace retick::replaying {

// For runs of which history does not say how they would have ended.
struct Assumption {
  std::optional<Millis> duration;  // Otherwise the median of the job's real runs.
  Status result = Status::succeeded;
};

// Its times are on a clock that never steps and goes on while the server is down, as an executor's work does.
class StandIns {
 public:
  static constexpr Millis kUnknownDuration{1'000};

  StandIns(const Fates& real, const Assumption& assumption);

  // The run has been working since `began`.
  void play(const Run& run, const RunName& name, Micros began);
  void stop(RunId run, Micros now);
  void drop(RunId run);
  bool plays(RunId run) const { return parts_.contains(run); }
  bool has_ended(RunId run, Micros now) const { return parts_.at(run).end <= now; }

  // When the next result is ready, or Micros::max().
  Micros next_end() const { return ends_.empty() ? Micros::max() : ends_.begin()->first; }
  // A result that is ready and whose executor is connected.
  std::optional<event::Reported> take_result(const State& state, Micros now);
  // The executor has connected, so it can deliver what it has kept.
  void reconnect(ExecutorId executor);

  Millis assumed_duration(JobId job) const;
  const std::set<RunName>& assumed() const { return assumed_; }
  const std::set<RunName>& played() const { return played_; }

 private:
  struct Part {
    Micros end;
    Status result = Status::none;
  };

  void schedule(RunId run, const Part& part);

  const Fates& real_;
  Assumption assumption_;
  std::map<JobId, Millis> medians_;
  std::map<RunId, Part> parts_;
  std::set<std::pair<Micros, RunId>> ends_;
  std::map<ExecutorId, std::vector<RunId>> kept_;
  std::set<RunName> assumed_;
  std::set<RunName> played_;
};

}  // namespace retick::replaying
