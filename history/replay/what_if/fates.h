// What became of each slot and trigger in one course of history, under names that hold in every course.
//
// Run ids cannot be such names: they shift as soon as one decision differs.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>
#include <set>
#include <vector>

#include "engine/state/state.h"

namespace retick::replaying {

inline constexpr std::size_t kFatesMax = 1'000'000;

// Throws QueryFailed beyond kFatesMax.
void check_room(std::size_t kept);

struct TriggerName {
  JobId job{};
  Instant due;                // For an `after` trigger, that of the trigger that it descends from.
  Cause cause = Cause::slot;  // Never catch_up: a slot is the same slot however late it runs.
  std::uint64_t serial = 0;   // Tells apart those that are not for a slot.
  auto operator<=>(const TriggerName&) const = default;
};

struct RunName {
  TriggerName trigger;
  std::uint16_t attempt = 1;
  std::uint16_t shard = 0;
  auto operator<=>(const RunName&) const = default;
};

struct Fate {
  RunId trigger{};               // None if it was skipped, or waits to be caught up.
  Status status = Status::none;  // `missed` if it was skipped.
  Reason reason = Reason::none;
  Instant started = kNever;  // Its first dispatch.
  ExecutorId executor{};     // Of that dispatch.
  std::uint16_t attempts = 1;
  std::uint16_t shards = 1;
};

// How long a run worked, and how it ended of its own accord.
struct Course {
  Millis duration{0};
  Status result = Status::none;  // None if it was cut short or never heard of: it would have taken at least that long.
};

// Keeps fates and courses of the `followed` jobs. Of the others it keeps only enough to tell whether they differ.
class Fates {
 public:
  Fates(const State& start, const std::set<JobId>& followed);

  // `state` has the event applied, and perhaps the rest of its input's decisions. `input` is that input's real number.
  // Throws QueryFailed beyond kFatesMax.
  void see(const State& state, Seq input, const Event& event);
  // After the last event.
  void finish(const State& state);

  // Of what is open, or was closed by the last input. Null or none otherwise.
  const RunName* name_of(RunId run) const;
  RunId run_named(const RunName& name) const;
  // The same run, or trigger if it is one, in another course of history.
  RunId twin_in(const Fates& other, RunId run_or_trigger) const;

  const std::map<TriggerName, Fate>& fates() const { return fates_; }
  const std::map<RunName, Course>& courses() const { return courses_; }
  const boost::unordered_flat_map<JobId, std::uint64_t>& digests() const { return digests_; }

 private:
  struct OpenRun {
    RunName name;
    RunId trigger{};
    Instant sent = kNever;
    Course reported;
  };

  // The schedule by which a job's slots were last planned.
  struct Plan {
    Bytes spec;
    std::shared_ptr<const Cron> cron;
  };

  void note(const State& state, const event::Triggered& triggered);
  void note(const State& state, const event::Opened& opened);
  void note(const State& state, const event::Dispatched& dispatched);
  void note(const State& state, const event::Reported& reported);
  void note(const State& state, const event::Closed& closed);
  void note(const State& state, const event::Skipped& skipped);
  void note(const State& state, const event::Deferred& deferred);
  void note(const State& state, const event::Planned& planned);
  void note(const State& state, const event::ParentEnded& ended);
  void note(const State&, const auto&) {}

  TriggerName name_for(const event::Triggered& triggered);
  void open(RunId run, RunId trigger, std::uint16_t attempt, std::uint16_t shard);
  void forget_closed();
  void note_slots(const State& state, const auto& range, Status status);
  void mix(JobId job, std::uint64_t first, std::uint64_t second);
  Fate* fate_of(const TriggerName& name);  // Null unless its job is followed.

  const std::set<JobId>& followed_;
  Seq input_ = 0;
  TriggerName parent_;  // Of the last ParentEnded.
  boost::unordered_flat_map<RunId, TriggerName> triggers_;
  boost::unordered_flat_map<RunId, OpenRun> runs_;
  std::map<RunName, RunId> run_ids_;
  std::vector<std::pair<RunId, bool>> closed_;  // And whether its trigger ended with it.
  std::map<std::pair<JobId, Instant>, std::uint64_t> backfills_;
  std::map<JobId, Plan> plans_;
  std::map<TriggerName, Fate> fates_;
  std::map<RunName, Course> courses_;
  boost::unordered_flat_map<JobId, std::uint64_t> digests_;
};

}  // namespace retick::replaying
