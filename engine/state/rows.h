// What the engine knows of each job, trigger, run, executor and group.
// A member marked "index" follows from the others, and a snapshot leaves it out.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "engine/schedule/cron.h"
#include "schemas/event.h"
#include "schemas/job_generated.h"
#include "schemas/text.h"

namespace retick {

// Nearly always holds one element, which then costs no allocation.
template <typename T>
using Few = boost::container::small_vector<T, 1>;

struct SlotRange {
  Instant first;
  Instant last;
};

// Slots that wait to be caught up or backfilled.
struct Backlog {
  SlotRange slots;
  Cause cause = Cause::catch_up;
};

// For the routes lfu and lru.
struct Usage {
  ExecutorId executor{};
  std::uint64_t count = 0;
  Seq last = 0;
};

// A successful run's report, on its way to the jobs that run after it.
struct ShardReport {
  JobId job{};
  RunId run{};
  std::uint16_t shard = 0;
  Text report;
};

struct ScriptVersion {
  std::uint32_t number = 0;
  Instant saved;
  std::string account;
  Text action;
};

// How often the job's dispatches were answered slowly, and until when it uses the slow pool for that.
struct Slowness {
  std::uint32_t answers = 0;
  Elapsed since{};
  Elapsed until{};
};

// What most jobs never have.
struct JobExtras {
  Slowness slow;
  std::vector<Backlog> backlog;
  std::vector<Usage> usage;              // By executor.
  std::vector<JobId> parents_succeeded;  // Since the job last ran after them; sorted.
  std::vector<ShardReport> reports;      // Of its last trigger, if other jobs run after it.
  std::vector<ScriptVersion> scripts;    // Oldest first.
};

struct Job {
  JobId id{};
  std::uint32_t version = 0;  // How often it was saved.
  Bytes spec_bytes;
  Text action;
  std::shared_ptr<const Cron> cron;  // Index.

  Instant next_due = kNever;
  Few<SlotRange> triggered;  // Sorted and bounded. No slot in them is triggered again, whatever the clock does.
  bool streak = false;       // The slot before next_due was triggered, so the next one extends that range.
  bool paused = false;
  bool removed = false;          // The row stays until its last trigger ends.
  std::uint32_t dispatches = 0;  // How often an executor was chosen for it.

  Few<RunId> triggers;                    // Index: the open ones, in order.
  std::shared_ptr<JobExtras> own_extras;  // Shared with cuts; go through extras() and edit_extras().

  const JobSpec& spec() const { return *flatbuffers::GetRoot<JobSpec>(spec_bytes.data()); }
  std::string_view name() const { return view(spec().name()); }
  const JobExtras& extras() const;
  JobExtras& edit_extras();
  Pool pool_at(Elapsed now) const { return own_extras && own_extras->slow.until > now ? Pool::slow : Pool::fast; }
};

struct Trigger {
  RunId id{};
  JobId job{};
  Cause cause = Cause::slot;
  bool started = false;            // It has had its turn in the job's queue.
  std::uint16_t shards = 0;        // 0 unless it was split.
  Instant due;                     // For a manual or `after` trigger, when it was triggered.
  Instant planned;                 // What its runs are told: `due`, or for an `after` trigger what its parent was told.
  ExecutorId pinned{};             // The only executor that it may use.
  Status failure = Status::none;   // Of the first shard that ended for good without success.
  RunId culprit{};                 // That shard's last run.
  Text param;                      // An Action whose parameter replaces the job's.
  std::vector<ShardReport> given;  // By its parents.
  std::vector<ShardReport> reports;
  Few<RunId> runs;  // Index: the open ones, in order.
};

// An open run: `status` is queued, dispatched, running or unknown.
struct Run {
  RunId id{};
  RunId trigger{};
  JobId job{};
  ExecutorId executor{};     // Where it was sent; while it is queued, the one that it waits for or prefers.
  GroupId group{};           // In which it waits.
  ExecutorId declined_by{};  // The last that said that it was busy with this job.
  std::uint16_t attempt = 1;
  std::uint16_t shard = 0;
  Status status = Status::queued;
  Reason wait = Reason::none;  // While it is queued.
  Reason stop = Reason::none;  // Why it was told to end.
  Pool pool = Pool::fast;
  Elapsed since{};              // When it was opened, recalled, dispatched or acknowledged, whichever was last.
  Elapsed until = kNoDeadline;  // From its Waiting or Stopping event.
  Millis timeout{0};            // The job's, when it was dispatched.
  Seq dispatch = 0;
  Text report;

  bool sent() const { return status != Status::queued; }
  bool unanswered() const { return status == Status::dispatched || status == Status::unknown; }
};

struct Executor {
  ExecutorId id{};
  GroupId group{};
  std::string name;
  std::string peer;
  std::string version;
  std::string account;  // The token that it registered with.
  std::string trouble;  // Why it is not connected.
  std::uint16_t rank = 0;
  bool unsupported = false;
  std::uint64_t incarnation = 0;
  std::uint32_t capacity = 0;
  std::uint32_t window = 0;
  Millis expiry{0};

  event::Presence presence = event::Presence::connected;
  bool leaving = false;
  bool drained = false;
  Elapsed presence_since{};
  Elapsed seen{};
  Instant seen_wall;  // For display.

  std::uint32_t active = 0;      // Index: its sent runs.
  std::uint32_t unanswered = 0;  // Index: of those, the ones that are `dispatched`.

  // Whether routes count it, and whether they can use it now.
  bool listed() const { return presence <= event::Presence::away && !leaving && !drained; }
  bool reachable() const { return listed() && presence == event::Presence::connected; }
  bool has_room() const { return reachable() && active < capacity && unanswered < window; }
};

// The engine only keeps these; schemas/commands.fbs says what they mean.
struct XxlGroup {
  std::uint32_t number = 0;
  std::string app;
  std::string title;
  std::vector<std::string> addresses;

  bool operator==(const XxlGroup&) const = default;
};

struct Group {
  GroupId id{};
  std::string name;
  bool paused = false;
  Elapsed empty_since{};                // When it last lost its last reachable executor.
  std::shared_ptr<const XxlGroup> xxl;  // Null in a group of our own executors.

  std::vector<ExecutorId> listed;  // Index: by rank and name.
  std::uint32_t reachable = 0;     // Index.
  std::uint32_t jobs = 0;          // Index: not counting removed ones.
};

}  // namespace retick
