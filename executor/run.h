// What is asked of a run, what comes of it, and the seam between the session and whatever does the work.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "executor/executor.h"
#include "schemas/job_generated.h"
#include "schemas/wire_generated.h"

namespace retick::executor {

inline constexpr std::size_t kMessageSizeMax = 4096;
// Enough of a text's start to make the same message as all of it would.
inline constexpr std::size_t kMessageSourceSize = kMessageSizeMax + 4;

// Longer waits are cut to this, so that adding one to a clock cannot overflow.
inline constexpr Millis kWaitMax = std::chrono::years{100};
inline constexpr Micros kNoWake = Micros::max();

// Run ids are unique only within one server's journal.
struct RunKey {
  std::uint64_t journal = 0;
  RunId run = RunId::none;

  auto operator<=>(const RunKey&) const = default;
  friend std::size_t hash_value(const RunKey& key) { return key.journal ^ std::to_underlying(key.run); }
};

// A Dispatch that has outlived its frame.
struct RunOrder {
  RunKey key;
  JobId job = JobId::none;
  std::string job_name;
  Instant due;
  std::chrono::seconds utc_offset{0};
  unsigned attempt = 1;
  unsigned shard = 0;
  unsigned shards = 1;
  Millis timeout{0};
  std::vector<std::uint8_t> action_bytes;  // Verified, or empty if the action was malformed.
  std::string param;
  std::vector<ParentResult> parents;

  // Reuses this order's memory.
  void assign(std::uint64_t journal, const wire::Dispatch& dispatch);
  const Action& action() const { return *flatbuffers::GetRoot<Action>(action_bytes.data()); }
};

struct KeptOutput {
  std::string tail;
  std::uint64_t size = 0;
};

struct Outcome {
  Status status = Status::failed;  // `killed` if a stop reached it before it ended, whatever the stop was for.
  std::int16_t exit_code = 0;
  std::string message;  // Any bytes.
  KeptOutput output;
  bool worth_syncing = false;  // The run cost so much more than a sync that its result should survive power loss.
};

inline constexpr std::string_view kNotStarted = "the run was not started";

// "SUMMARY: DETAIL", or the summary alone.
std::string with_detail(std::string_view summary, std::string_view detail);

// The same text without the white space at its end.
std::string_view trim_end(std::string_view text);

struct EndedRun {
  RunKey key;
  Outcome outcome;
};

struct RunProgress {
  RunKey key;
  std::uint8_t percent = 0;
  std::string note;
};

// No method blocks for long. The session polls it once a turn, so news must cause a turn.
class Runner {
 public:
  virtual ~Runner() = default;

  // The outcome, if the run is over already. Otherwise take_ended() gives it later.
  virtual std::optional<Outcome> start(const RunOrder& order) = 0;
  virtual void stop(RunKey key) = 0;
  virtual std::vector<EndedRun> take_ended() = 0;
  // The latest report of each run that has made one since the last call.
  virtual std::vector<RunProgress> take_progress() = 0;

  struct OutputPart {
    std::string bytes;
    std::uint64_t size = 0;  // Of all that is kept so far.
  };
  virtual std::optional<OutputPart> read_output(RunKey key, std::uint64_t offset, std::size_t size_max) = 0;
};

}  // namespace retick::executor
