// What became of triggers and their runs, pieced together from their events.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "history/reading.h"

namespace retick::history {

struct RunResult {
  event::Reported reported;
  Seq seq = 0;
  Instant received;
  std::string message;
};

struct RunStory {
  RunId id{};
  std::uint16_t attempt = 1;
  std::uint16_t shard = 0;
  std::uint16_t shards = 1;

  Status status = Status::queued;
  Reason reason = Reason::none;  // Why it waits, is in doubt, is being stopped, or ended so.
  RunId blocker{};               // Of its last wait.
  ExecutorId executor{};         // Where it was sent.
  std::optional<event::Waiting> first_wait;

  Seq dispatch = 0;         // 0 unless it is or was on an executor.
  Seq closing = 0;          // 0 while it is open.
  Instant opened = kNever;  // This and the next three are also kNever if their events were pruned.
  Instant dispatched = kNever;
  Instant sent = kNever;
  Instant acknowledged = kNever;
  Instant ended = kNever;

  std::optional<RunResult> result;
  std::optional<RunResult> late_result;    // Came after it was given up as lost.
  std::optional<RunResult> contradiction;  // Came after the first, with another exit code.

  // Its result is a callback of an XXL-JOB executor, which tells neither when it started nor what it printed.
  bool is_callback() const {
    const std::optional<RunResult>& first = result ? result : late_result;
    return first && first->reported.started_us() == 0;
  }

  // When it left the server, or kNever.
  Instant left() const { return sent != kNever ? sent : dispatched; }
};

struct TriggerStory {
  RunId id{};
  Seq seq = 0;
  JobId job{};
  Cause cause = Cause::slot;
  Instant due;
  Instant planned;      // As its runs were told.
  std::string account;  // Of a manual one.
  Text param;
  Status outcome = Status::none;
  std::vector<RunStory> runs;  // In order, without those that ended before the base.
  std::vector<Kept> events;    // In order, if they were asked for.

  // Throws QueryFailed if it ended before the base.
  const RunStory& run(RunId run) const;
  // Whether any of its runs reached an executor, or may have.
  bool has_run() const;
};

// Each has all of the one before. `results` goes on past a trigger's end, to find contradictions.
enum class Detail { state, results, events };

// A Triggered or an Opened.
struct Opening {
  RunId run{};
  RunId trigger{};
  JobId job{};
  Seq seq = 0;

  static Opening of(const Record& record) {
    const Ids ids = ids_of(record.event);
    return {ids.run, ids.trigger, ids.job, record.seq};
  }
};

// Of the triggers that these runs belong to.
std::map<RunId, TriggerStory> follow_triggers(const Reading& reading, std::span<const Opening> runs, Detail detail);

// Of these runs, which are in order. One that is not kept is left out.
std::vector<Opening> find_openings(const Reading& reading, std::span<const RunId> runs);

// Of the trigger that the run belongs to. Throws QueryFailed if there is no such run.
TriggerStory follow_any_run(const Reading& reading, RunId run, Detail detail);
// Also if it is out of sight.
TriggerStory follow_run(const Reading& reading, RunId run, Detail detail);

}  // namespace retick::history
