// Settles the runs of one executor whose results do not come, by asking whether their jobs are still busy there.
// docs/xxl-job.md states its bounds.
#pragma once

#include <map>
#include <vector>

#include "server/xxl/executors/line.h"

namespace retick::xxl {

class Vigil {
 public:
  Vigil(Fleet& fleet, ExecutorId executor, Line& line) : fleet_(fleet), executor_(executor), line_(line) {}

  void keep_alive();
  // Whether its "idle" is believed. It is not once a run that was given up on its word has reported after all.
  void set_trusted(bool trusted) { trusted_ = trusted; }

 private:
  struct Watch {
    Micros asked = Micros::min();  // When its job was last asked about.
    Elapsed busy{};                // The last sign of life.
    std::optional<Micros> idle_since;
  };

  void sweep();
  void ask_next();
  void weigh(JobId job, const Reply& reply);
  void hear_busy(JobId job);
  void hear_idle();
  void ask_for_log(const Run& run);
  Millis patience_with(const Run& run) const;
  void give_up(RunId id, Reason finding);

  Fleet& fleet_;
  const ExecutorId executor_;
  Line& line_;

  bool trusted_ = true;
  Micros next_sweep_{};
  std::map<RunId, Watch> watches_;
  std::vector<JobId> to_ask_;  // The next is last.
  bool asking_ = false;
  std::vector<RunId> asked_about_;  // The runs that the question in flight speaks for.
};

}  // namespace retick::xxl
