// The durable journal's jobs, triggers and runs, read without the engine's code. It checks nothing.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/host_zones.h"
#include "schemas/event.h"
#include "schemas/job_generated.h"

namespace retick::sim {

template <typename Id>
auto number(Id id) {
  return std::to_underlying(id);
}

struct Book {
  struct Moment {
    std::int64_t wall_ms = 0;
    Micros time{};  // True.
  };
  struct Hold {
    Reason reason = Reason::none;
    Seq since = 0;

    void become(Reason now, Seq at) {
      if (std::exchange(reason, now) == Reason::none) since = at;
    }
  };
  struct Job {
    JobSpecT spec;
    bool paused = false;
    bool removed = false;
    Hold hold;
    Hold hold_off_schedule;
    Seq saved = 0;
    Seq overlap_set = 0;  // When its overlap keys last changed.
    Micros saved_at{};
    std::set<RunId> open;  // Triggers.

    const Hold& hold_on(Cause cause) const {
      return cause == Cause::manual || cause == Cause::after ? hold_off_schedule : hold;
    }
  };
  struct Trigger {
    JobId job{};
    Cause cause = Cause::slot;
    Seq opened = 0;
    ExecutorId pinned{};
    int dispatches = 0;  // Not counting those that were recalled.
    int runs = 1;
    bool has_lost_run = false;
    std::set<RunId> open;
  };
  struct Run {
    RunId trigger{};
    int attempt = 1;
    int shard = 0;
    Micros opened_at{};
    Seq dispatch = 0;  // 0 while it is queued.
    ExecutorId executor{};
    Reason stop = Reason::none;
    std::optional<std::int16_t> exit_code;  // Once it has been reported.
    Status status = Status::none;           // Once it is closed, with the next two.
    Reason reason = Reason::none;
    Micros closed_at{};
  };
  struct Executor {
    std::string name;
    GroupId group{};
    bool drained = false;
    bool leaving = false;
  };
  struct Days {
    std::vector<int> excluded;
    std::vector<int> extra;
  };

  // `origin` is the true time at which the writer's elapsed time was 0.
  void take(const Event& event, Micros origin);

  const Trigger& trigger_of(RunId run) const { return triggers.at(runs.at(run).trigger); }
  const Hold& hold_on(RunId run) const { return jobs.at(trigger_of(run).job).hold_on(trigger_of(run).cause); }

  Seq seq = 0;
  Seq step = 0;  // The last input.
  bool step_removes_group = false;
  Moment now;
  Moment before;  // The tick before the last.
  Micros started_at{};
  bool held = false;

  std::map<JobId, Job> jobs;
  std::map<RunId, Trigger> triggers;
  std::map<RunId, Run> runs;
  std::map<ExecutorId, Executor> executors;
  std::set<GroupId> paused_groups;
  std::map<std::string, Days> calendars;
  std::map<std::string, std::vector<OffsetChange>> zones;
};

}  // namespace retick::sim
