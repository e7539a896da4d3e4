// All that a later decision reads. Only apply() changes it, and the loading of a snapshot.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "engine/schedule/schedule.h"
#include "engine/state/rows.h"
#include "engine/state/table.h"

namespace retick {

struct Settings {
  Millis executor_wait{0};
  std::array<std::uint32_t, 2> pool_sizes{};  // By Pool.
};

// The last time without decisions.
struct LastGap {
  Reason reason = Reason::none;
  Instant from{};
  Instant to{};
  RunId first_run_after{};
};

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

// The part of the state that is small enough to copy for each cut.
struct Basics {
  Seq seq = 0;  // Of the last event applied.
  event::Tick clock;
  std::uint64_t journal = 0;  // 0 before the first start.
  std::uint64_t seed = 0;
  Settings settings;
  LastGap gap;
  Elapsed resumed{};  // When the last start or stall ended.

  Seq restored = 0;   // The last restore. Of a run from before it, the journal may not know the end.
  bool held = false;  // From a restore until its release.

  // The highest ever used.
  JobId last_job{};
  RunId last_run{};
  GroupId last_group{};
  ExecutorId last_executor{};

  ByName<std::shared_ptr<const Zone>> zones;
  ByName<std::shared_ptr<const Calendar>> calendars;

  Instant now() const { return wall_of(clock); }
  Elapsed elapsed_now() const { return elapsed_of(clock); }

  // `cron` is the parsed spec.cron(), if it has one. Valid until a zone or calendar changes.
  Schedule schedule_of(const JobSpec& spec, const Cron* cron) const;
  Schedule schedule_of(const Job& job) const { return schedule_of(job.spec(), job.cron.get()); }
};

// The state at one sequence number. It never changes, and any one thread may read it.
struct StateCut : Basics {
  Table<Group>::Cut groups;
  Table<Executor>::Cut executors;
  Table<Job>::Cut jobs;
  Table<Trigger>::Cut triggers;
  Table<Run>::Cut runs;
};

struct State : Basics {
  Table<Group> groups;
  Table<Executor> executors;
  Table<Job> jobs;
  Table<Trigger> triggers;
  Table<Run> runs;

  // Indexes. Those of jobs leave out removed ones.
  boost::unordered_flat_map<std::string_view, JobId> job_names;  // Each key lies in its job's spec.
  std::map<std::uint32_t, std::uint32_t> job_blocks;             // How many jobs have ids in each block that has any.
  ByName<GroupId> group_names;
  std::map<std::pair<GroupId, std::string>, ExecutorId> executor_names;
  std::map<JobId, std::set<JobId>> children;  // The jobs that run after each job.
  ByName<std::weak_ptr<const Cron>> crons;
  std::array<std::uint32_t, 2> pool_use{};  // By Pool: the runs that are `dispatched`.

  State() = default;
  State(State&&) = default;
  State& operator=(State&&) = default;

  StateCut cut() const;

  const Job* find_job(std::string_view name) const;
  // The job with the lowest id from this one on, or null. Imported ids may lie far apart.
  const Job* first_job_from(std::uint64_t id) const;
  const Group* find_group(std::string_view name) const;
  const Executor* find_executor(GroupId group, std::string_view name) const;

  // Builds every index, once a snapshot has filled in the rest.
  void reindex();
};

// The id after `last`.
template <typename Id>
constexpr Id next_id(Id last) {
  return static_cast<Id>(std::to_underlying(last) + 1);
}

}  // namespace retick
