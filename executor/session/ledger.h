// What an executor must remember across its own restarts: how far it has started dispatches, and the results that the
// server has not yet stored. Damage to the storage can lose results, but never makes the mark claim too little.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "executor/run.h"
#include "executor/session/storage.h"

namespace retick::executor {

// That process started no dispatch of that journal with a higher number.
struct Mark {
  std::uint64_t journal = 0;
  std::uint64_t incarnation = 0;  // 0 if the number cannot be vouched for.
  std::uint64_t number = 0;
};

struct SavedResult {
  // Stored as it is in memory.
  struct Head {
    RunId run = RunId::none;
    std::int64_t started_us = 0;
    JobId job = JobId::none;
    std::uint32_t duration_ms = 0;
    std::uint32_t report_size = 0;
    std::int16_t exit_code = 0;
    Status status = Status::none;
    std::uint8_t unused = 0;
  };

  Head head;
  Bytes report;
};

class Ledger {
 public:
  using Results = boost::unordered_flat_map<RunId, SavedResult>;

  // `boot` tells one start of the host from another: an unsynced mark is good only within one.
  Ledger(Storage& storage, std::uint64_t boot) : storage_(storage), boot_(boot) {}

  // Call first.
  Result<> load();

  const Mark& mark() const { return mark_; }
  // Written before it returns. A mark of another journal drops all results.
  Result<> set_mark(const Mark& mark);

  // The unsettled results, all of the mark's journal.
  const Results& results() const { return results_; }
  std::size_t results_size() const { return results_size_; }
  void add(RunId run, JobId job, Micros started, Micros duration, const Outcome& outcome);
  void settle(RunId run);

  // Saves what add() and settle() changed, in one write. After a failure the next call saves everything afresh.
  Result<> flush();

 private:
  Result<> replay(std::string_view log, bool mark_known);
  void replay_items(std::string_view items);
  Bytes make_report(const Outcome& outcome);
  void keep(SavedResult&& result);
  bool forget(RunId run);
  void forget_all();
  void begin_item(char kind);
  void stage(const SavedResult& result);
  void seal_entry();
  Result<> rewrite();

  Storage& storage_;
  std::uint64_t boot_;
  Mark mark_;
  Results results_;
  std::size_t results_size_ = 0;  // As stored.
  flatbuffers::FlatBufferBuilder builder_;
  std::string entry_;  // The next write.
  std::size_t log_size_ = 0;
  bool must_rewrite_ = true;
  bool must_sync_ = false;
};

}  // namespace retick::executor
