#pragma once

#include <optional>
#include <vector>

#include "journal/batch.h"
#include "journal/log.h"

namespace retick {

// A disk on which a commit is synced only when the test says so.
class MemoryLog final : public Log {
 public:
  void append(std::uint64_t epoch, Seq expected_seq, Commit commit, Done done) override {
    RETICK_CHECK(!in_flight_ && expected_seq == head_.seq && epoch >= head_.epoch);
    in_flight_.emplace(std::move(commit.batch), std::move(done));
  }

  bool has_commit_in_flight() const { return in_flight_.has_value(); }

  // Makes the commit in flight durable. Returns the call that tells the server, which a crash may forestall.
  Done sync() {
    auto [batch, done] = *std::exchange(in_flight_, std::nullopt);
    head_ = BatchHeader::of(batch.view()).head();
    batches_.push_back(std::move(batch));
    return std::move(done);
  }
  Done lose() { return in_flight_ ? std::move(std::exchange(in_flight_, std::nullopt)->second) : nullptr; }
  // As a restore from a backup does.
  void keep_first(std::size_t batches) {
    batches_.resize(batches);
    head_ = BatchHeader::of(batches_.back().view()).head();
  }

  const std::vector<Bytes>& batches() const { return batches_; }
  const JournalHead& head() const { return head_; }

 private:
  std::optional<std::pair<Bytes, Done>> in_flight_;
  std::vector<Bytes> batches_;
  JournalHead head_;
};

}  // namespace retick
