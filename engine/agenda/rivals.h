// The open runs of each job by executor, so that a deep queue is not searched for each run that joins or leaves it.
//
// It follows a job whose triggers may run side by side, from its second open trigger until it has none. The runs of
// any other job have no rivals, and cost nothing here.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <set>
#include <vector>

#include "engine/state/state.h"

namespace retick {

// One trigger at a time, across the group.
inline bool is_exclusive(const JobSpec& spec) {
  return spec.overlap() != Overlap::allow && spec.overlap_scope() == OverlapScope::group;
}

class Rivals {
 public:
  explicit Rivals(const State& state);

  // After the job was triggered or saved, and after one of its triggers has ended.
  void follow_if_needed(const State& state, const Job& job);
  void forget_if_idle(const State& state, JobId job);
  // Before and after each change of a run.
  void remove(const State& state, const Run& run);
  void add(const State& state, const Run& run);

  // The runs of the job's other triggers that are on this executor, or ahead of `run` in waiting for it: all of them
  // in order, the first or none, and the first that was sent or none.
  std::vector<RunId> all(const Run& run, ExecutorId executor) const;
  RunId first(const Run& run, ExecutorId executor) const;
  RunId first_sent(const Run& run, ExecutorId executor) const;

  // The job's next run after this one that waits for the executor, or for any one if that is none.
  RunId next_waiting(JobId job, ExecutorId executor, RunId after) const;
  // Of the job's triggers, those whose first open run was sent.
  std::size_t count_sent_triggers(const State& state, const Job& job) const;

 private:
  struct Entry {
    ExecutorId executor{};
    RunId run{};
    RunId trigger{};
    auto operator<=>(const Entry&) const = default;
    std::pair<RunId, RunId> age() const { return {trigger, run}; }
  };

  struct Runs {
    std::set<Entry> sent;
    std::set<Entry> waiting;  // Each is here twice: under its executor, and under none.
    std::size_t shards_sent = 0;
  };

  static const Entry* next_rival(const std::set<Entry>& among, const Run& run, ExecutorId executor, RunId after,
                                 RunId before);
  const Runs& runs_of(JobId job) const;
  void follow(const State& state, const Job& job);

  boost::unordered_flat_map<JobId, Runs> jobs_;
};

}  // namespace retick
