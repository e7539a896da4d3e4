// A block is a stretch of whole batches. The index holds a summary of each, which tells a query what it need not read.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "history/index/excerpt.h"
#include "history/index/filter.h"
#include "journal/journal.h"

namespace retick::history {

// The least and the greatest of some values; empty at first.
template <typename T>
struct Bounds {
  T low = std::numeric_limits<T>::max();
  T high = std::numeric_limits<T>::min();

  void add(T value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  bool overlaps(T first, T last) const { return low <= high && low <= last && first <= high; }
};

// Stored as it is.
struct Block {
  Seq first = 1;
  Seq last = 0;
  ChainHash previous{};
  ChainHash chain{};

  Traits traits = 0;
  Bounds<std::int64_t> time;           // Of its events.
  Bounds<std::int64_t> due;            // Of its triggers, and of the slots that it skips or defers.
  Bounds<std::uint32_t> changed_jobs;  // Saved, paused or removed.
  Bounds<std::uint64_t> earlier_runs;  // Opened in earlier blocks and mentioned in this one.
  Seq oldest_sent = kLastSeq;          // The lowest dispatch that a Sent covers.

  // It opens the runs in (run_before, last_run].
  RunId run_before{};
  RunId last_run{};
  // What is known of their ends. Loading the index adds what later blocks say.
  Traits outcomes = 0;
  std::uint32_t open_runs = 0;
  std::uint32_t closing_blocks = 0;  // How many blocks later the last of them closed.

  // What a journal's first block follows.
  static Block before(const JournalHead& base, RunId last_run) {
    return {.first = base.seq + 1, .last = base.seq, .chain = base.chain, .last_run = last_run};
  }

  std::uint64_t filter_seed() const;
};

// What happened in one minute of wall time.
struct MinuteCounts {
  std::int64_t minute = 0;  // Since the Unix epoch.
  std::uint64_t opened = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t unsuccessful = 0;
  std::uint64_t skipped = 0;
};

inline std::int64_t minute_of(Instant time) {
  return std::chrono::floor<std::chrono::minutes>(time.time_since_epoch()).count();
}

struct BuiltBlock {
  Block block;
  std::vector<FilterLine> filter;
  std::vector<MinuteCounts> minutes;
  std::optional<Excerpts> excerpts;

  std::size_t bytes() const;  // Of its filter and excerpts.
};

class BlockBuilder {
 public:
  // Of the block after `before`.
  explicit BlockBuilder(const Block& before = {});

  // Takes the batches that follow, up to the event `last` or until it weighs `weight_max`. Says whether it does.
  Result<bool> fill(const Journal& journal, Seq last, std::size_t weight_max);

  const Block& block() const { return block_; }
  BuiltBlock build() const;
  // The runs of earlier blocks that close in this one.
  const std::vector<event::Closed>& earlier_closed() const { return earlier_closed_; }

 private:
  void add(const Batch& batch);
  void add_subjects(const Event& event, Traits traits);
  void add_fields(const Event& event, Instant time);
  void add_opening(RunId run, Instant time);
  void add_closing(const event::Closed& closed, Instant time);
  MinuteCounts& counts_at(Instant time);

  Block block_;
  std::size_t weight_ = 0;
  boost::unordered_flat_map<Subject, Traits> subjects_;
  std::map<std::int64_t, MinuteCounts> minutes_;
  std::vector<event::Closed> earlier_closed_;
  ExcerptBuilder excerpts_;
};

}  // namespace retick::history
