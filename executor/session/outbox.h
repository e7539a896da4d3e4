// What the server has yet to be told on this connection, and the frames that tell it.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "executor/run.h"
#include "executor/session/ledger.h"

namespace retick::executor {

class Outbox {
 public:
  struct Read {
    std::uint64_t request = 0;
    RunId run = RunId::none;
    std::uint64_t offset = 0;
    std::uint32_t size_max = 0;
  };

  // `is_open` says whether a run may still add to its output.
  Outbox(const Ledger& ledger, Runner& runner, std::function<bool(RunId)> is_open)
      : ledger_(ledger), runner_(runner), is_open_(std::move(is_open)) {}

  // For a new connection: every unsettled result and nothing else.
  void reset();

  void add_accepted(RunId run) { accepted_.push_back(run); }
  void add_result(RunId run) { results_.push_back(run); }
  void add_progress(RunProgress progress) { progress_.push_back(std::move(progress)); }
  // One too many goes unanswered.
  void add_read(const Read& read);
  void add_leaving() { leaving_ = true; }

  bool empty() const;
  // Takes as much as makes a frame of a few MiB. Valid until the next call.
  ByteView take_frame();

 private:
  template <typename Item, typename Build>
  auto take(std::deque<Item>& items, Build build);
  flatbuffers::Offset<wire::RunResult> build_result(RunId run);
  flatbuffers::Offset<wire::Progress> build_progress(const RunProgress& progress);
  flatbuffers::Offset<wire::Output> build_output(const Read& read);

  const Ledger& ledger_;
  Runner& runner_;
  std::function<bool(RunId)> is_open_;
  std::vector<RunId> accepted_;
  std::deque<RunId> results_;
  std::deque<RunProgress> progress_;
  std::deque<Read> reads_;
  bool leaving_ = false;
  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace retick::executor
