// Keeps the output folder within its age and size. It deletes off the loop: at the start, every hour, and as soon as
// the runs that have ended since may have filled the folder.
#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>

#include "executor/output.h"
#include "transport/loop.h"
#include "transport/timer.h"
#include "transport/workers.h"

namespace retick::executor {

class Sweeper {
 public:
  Sweeper(Loop& loop, OutputFolder folder, std::chrono::days age, std::uint64_t size_max);
  ~Sweeper() { stop_.request_stop(); }

 private:
  void sweep_if_due();

  const OutputFolder folder_;
  const std::chrono::days age_;
  const std::uint64_t size_max_;
  std::uint64_t room_ = 0;  // How much may be added before the next sweep.
  bool sweeping_ = false;
  std::stop_source stop_;
  Workers worker_;
  Timer hour_;
  BeforeSleep turn_;
};

}  // namespace retick::executor
