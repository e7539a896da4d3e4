// Questions about the runs of whole groups, for callers that page by offset and want totals, and their answers.
// A run belongs to the group that its job was in when the run was opened.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"
#include "schemas/model_generated.h"

namespace retick {

// The index does not count by group, so counting reads blocks of the journal: no more than these.
inline constexpr std::size_t kPageCountBlocks = 128;
inline constexpr std::size_t kActivityBlocks = 2048;

struct GroupRuns {
  std::vector<GroupId> groups;
  JobId job{};                     // None is all of theirs.
  Instant since = Instant::min();  // When a run was opened. Both ends are included.
  Instant until = kNever;
  std::size_t blocks_max = kActivityBlocks;
};

enum class RunPhase : std::uint8_t { any, open, succeeded, unsuccessful };

struct RunPageQuery {
  GroupRuns runs;
  RunPhase phase = RunPhase::any;
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct ListedRun {
  RunId id{};
  JobId job{};
  GroupId group{};
  Cause cause = Cause::slot;
  Status status = Status::none;
  int attempt = 1;
  int retries_left = 0;
  int shard = 0;
  int shards = 0;        // 0 unless it is a broadcast.
  std::string executor;  // Empty unless it was sent.
  std::string handler;
  std::string param;
  std::string message;  // What was reported, or why nothing was.
  std::string reason;   // Why it waits, is in doubt, is being stopped or ended so, in words.
  Instant opened;       // Its due time, if that event was pruned.
  Instant ended = kNever;
};

struct RunPage {
  std::vector<ListedRun> items;
  // Exact if the runs lie in `blocks_max` blocks. Past that, it is the index's count by whole minutes if no other job
  // ran in them, and otherwise as many as were counted, which reaches beyond the page if the runs do.
  std::uint64_t total = 0;
};

// Runs count in the minute in which they were opened. Where the index's counts stand in, as they do for RunPage::total,
// closed ones count in the minute in which they closed.
struct MinuteOfRuns {
  Instant minute;
  std::uint64_t open = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t unsuccessful = 0;
};

// Of its first and last definition. Each is kNever if that is not kept.
struct JobTimes {
  Instant created = kNever;
  Instant saved = kNever;
};

}  // namespace retick
