// What comes next: the time ring, the lanes and the deadlines, with the indexes that the rules search.
//
// All of it is derived from the state and never stored. An agenda that has followed the events and one built afresh
// from the state that they led to give the same work in the same order.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <set>
#include <vector>

#include "engine/agenda/job_sets.h"
#include "engine/agenda/lanes.h"
#include "engine/agenda/rivals.h"
#include "engine/agenda/rooms.h"
#include "engine/agenda/time_ring.h"
#include "engine/engine.h"

namespace retick {

class Agenda {
 public:
  explicit Agenda(const State& state);

  // Applies the event to the state, and follows it.
  void apply(State& state, const Event& event);

  // Each gives the first that is due, or none. It stays due until a decision changes it.
  JobId take_due_job(const State& state);
  RunId overdue_run(const State& state) const { return overdue(run_deadlines_, state); }
  ExecutorId overdue_executor(const State& state) const { return overdue(executor_deadlines_, state); }

  Lanes& lanes() { return lanes_; }
  Rooms& rooms() { return rooms_; }
  const Rivals& rivals() const { return rivals_; }
  const JobSets& job_sets() const { return job_sets_; }
  std::vector<RunId> runs_on(const State& state, ExecutorId executor) const;
  Wake wake(const State& state) const;

 private:
  template <typename Id>
  using Deadlines = std::set<std::pair<Elapsed, Id>>;

  template <typename Id>
  static Id overdue(const Deadlines<Id>& deadlines, const State& state) {
    return !deadlines.empty() && deadlines.begin()->first <= state.elapsed_now() ? deadlines.begin()->second : Id{};
  }

  void follow_run(State& state, const Event& event, RunId id);
  void follow_executor(State& state, const Event& event, ExecutorId id);
  void follow_definition(State& state, const Event& event, JobId id);
  void follow_job(const State& state, JobId id);
  void note_dispatch(const State& state, const Run& run);
  void rebuild_ring(const State& state);
  void rebuild_deadlines(const State& state);

  TimeRing ring_;
  Lanes lanes_;
  Rooms rooms_;
  Rivals rivals_;
  JobSets job_sets_;
  Deadlines<RunId> run_deadlines_;
  Deadlines<ExecutorId> executor_deadlines_;
  boost::unordered_flat_map<ExecutorId, std::vector<RunId>> dispatched_;  // Its open runs, among some that have ended.
};

}  // namespace retick
