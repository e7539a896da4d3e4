// Ends runs on one executor. A kill names a job, so it is sent only while a run that it is meant for is open.
#pragma once

#include <map>
#include <vector>

#include "server/xxl/executors/line.h"

namespace retick::xxl {

// Of that job, those that are open on that executor.
std::vector<RunId> runs_there(const State& state, JobId job, ExecutorId executor);

class Killer {
 public:
  Killer(Fleet& fleet, ExecutorId executor, Line& line) : fleet_(fleet), executor_(executor), line_(line) {}

  // The decision to stop it must be durable. It does nothing for a run that is not stopping there.
  void stop(RunId run);
  // Tries again while a run is stopping.
  void keep_alive();

 private:
  struct Kill {
    std::vector<RunId> runs;
    Micros due{};
    bool on_its_way = false;
    bool answered = false;
  };

  bool is_stopping(RunId id) const;
  bool is_needed(JobId job, Kill& kill) const;
  void send(JobId job, Kill& kill);

  Fleet& fleet_;
  const ExecutorId executor_;
  Line& line_;
  std::map<JobId, Kill> kills_;
};

}  // namespace retick::xxl
