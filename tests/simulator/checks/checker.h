// Holds the product to its promises. It sees only what leaves the server and what executors start, and knows what the
// simulator did. Each call throws BrokenPromise if one is broken.
#pragma once

#include "journal/batch.h"
#include "schemas/wire_generated.h"
#include "tests/simulator/checks/slot_account.h"

namespace retick::sim {

// All that follows from the journal, and so goes back with it in a restore.
struct Records {
  Book book;
  std::map<JobId, SlotAccount> accounts;
  std::map<Seq, RunId> dispatches;
  Seq requested = 0;
  Seq replied = 0;
};

class Checker {
 public:
  explicit Checker(Stage& stage) : stage_(stage) {}

  // `origin` is the true time at which the writer's elapsed time was 0.
  void on_durable(const Batch& batch, Micros origin);
  void on_sent(const wire::Downstream& frame);
  // The run is written to an XXL-JOB executor.
  void on_posted(RunId id, std::string_view executor) const;
  // An executor is told that it may forget the run's result.
  void on_settled(RunId id) const;
  // An operator's command, whose last event this is, has been submitted.
  void on_request(Seq seq) { records_.requested = seq; }
  // An operator has been told that the events up to this one are done.
  void on_reply(Seq seq);
  void on_start(RunId run);

  // A run or backlog that was open after that event and still is, in words.
  std::optional<std::string> unfinished_since(Seq seq) const;

  const Records& records() const { return records_; }
  void rewind(const Records& to) { records_ = to; }
  RunId highest_run() const { return highest_run_; }
  // Of all decisions and their times.
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  void take(const Event& event, Micros origin);
  void close_step();
  void check_dispatch(const wire::Dispatch& dispatch) const;
  void check_not_paused(RunId sent) const;

  Stage& stage_;
  Records records_;
  bool step_decides_ = false;
  RunId highest_run_{};
  std::uint64_t fingerprint_ = 0;
};

}  // namespace retick::sim
