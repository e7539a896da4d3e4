// Asks a server about its history without a break, and watches it take snapshots and prune.
#pragma once

#include <set>
#include <thread>

#include "tests/harness/server_process.h"

namespace retick::bench {

class Chores {
 public:
  // The flags that keep a server at them.
  static Words server_flags();

  Chores(const ServerProcess& server, std::int64_t jobs);

  // Stops, and prints what was done. False unless some of each was.
  bool finish();

 private:
  void go_on(const std::stop_token& stop);

  const ServerProcess& server_;
  std::int64_t jobs_;
  std::int64_t answered_ = 0;
  std::int64_t refused_ = 0;
  std::set<std::uint64_t> snapshots_;
  std::set<std::uint64_t> starts_;
  std::jthread thread_;
};

}  // namespace retick::bench
