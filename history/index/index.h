// The whole journal as blocks: those that the index file has, then those of the rest, summarised on the spot.
// A query therefore works in one way, whatever state the file is in.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "history/base.h"
#include "history/index/index_file.h"
#include "history/watch.h"

namespace retick::history {

// The blocks from the base up to one event. It never changes.
class Index {
 public:
  std::size_t size() const { return stored_->blocks.size() + tail_.size(); }
  const Block& operator[](std::size_t number) const;
  const Base& base() const { return *base_; }
  Seq last() const { return size() == 0 ? base_->seq() : (*this)[size() - 1].last; }

  // Of the block that holds the event or opens the run; size() if they are still to come.
  std::size_t block_of(Seq seq) const;
  std::size_t block_of(RunId run) const;

  // Whether the block may have an event about any of the subjects, with any of the traits.
  bool may_hold(std::size_t number, std::span<const Subject> subjects, Traits traits) const;
  // The same for a sorted set of runs, of which only those opened before the block count.
  bool may_hold_earlier(std::size_t number, const auto& runs, Traits traits) const {
    const Bounds<std::uint64_t> earlier = (*this)[number].earlier_runs;
    std::vector<Subject> subjects;
    for (auto run = runs.lower_bound(RunId{earlier.low});
         run != runs.end() && *run <= RunId{earlier.high} && subjects.size() <= kSubjectsMax; ++run) {
      if (subjects.empty() || subjects.back() != subject(*run)) subjects.push_back(subject(*run));
    }
    return may_hold(number, subjects, traits);
  }

  // None if it has to be made from the journal.
  std::optional<ExcerptWords> excerpt(std::size_t number, Excerpt which) const;

  // In no order. A minute can appear more than once.
  std::vector<MinuteCounts> minutes(std::int64_t first, std::int64_t last) const;

 private:
  friend class IndexCache;

  // Asking about more would take longer than reading the block.
  static constexpr std::size_t kSubjectsMax = 128;

  std::optional<FilterLine> line_for(std::size_t number, Subject subject) const;

  std::shared_ptr<const Base> base_;
  std::shared_ptr<const Fd> file_;
  std::shared_ptr<const StoredIndex> stored_;
  std::optional<Block> clipped_;  // What is kept of the first block, if the base lies inside it.
  std::vector<std::shared_ptr<const BuiltBlock>> tail_;
};

// Keeps what it has loaded and summarised from one query to the next. Any thread may use it.
class IndexCache {
 public:
  explicit IndexCache(Journal journal) : journal_(std::move(journal)) {}

  // Up to where the journal ends now.
  Result<Index> current(const Watch& watch);

 private:
  void start_from(std::shared_ptr<const Base> base);
  void load();
  void drop_stored_from_tail();
  Result<> summarise_tail(Seq last, const Watch& watch);

  Journal journal_;
  std::mutex mutex_;
  std::shared_ptr<const Base> base_;
  std::shared_ptr<const Fd> file_;  // The one that stored_ is of, even if it has since been replaced.
  std::shared_ptr<const StoredIndex> stored_;
  std::deque<std::shared_ptr<const BuiltBlock>> full_;  // They follow stored_, and builder_ follows them.
  std::size_t tail_bytes_ = 0;                          // In full_.
  BlockBuilder builder_;
};

}  // namespace retick::history
