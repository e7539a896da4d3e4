// The server's background work, each kind on a thread of its own: snapshots, and the history's index.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <thread>

#include "journal/journal.h"
#include "server/core/scheduler.h"
#include "transport/workers.h"

namespace retick {

// Takes a snapshot whenever the journal has grown by enough to make replaying it slower than loading one.
class Snapshotter {
 public:
  struct Pace {
    std::uint64_t growth_min = 0;
    std::uint64_t last_size = 0;
    std::uint64_t grown = 0;  // Since the last snapshot, before this process started.
  };

  Snapshotter(Loop& loop, Scheduler& scheduler, std::filesystem::path data, Pace pace);
  ~Snapshotter();

  // Call between turns.
  void consider();

 private:
  void write(StateCut cut, const JournalHead& head);

  Scheduler& scheduler_;
  std::filesystem::path data_;
  Pace pace_;
  std::uint64_t durable_bytes_at_cut_ = 0;
  bool busy_ = false;
  std::stop_source stop_;
  Workers worker_;
};

// Keeps the index up with the journal until the thread is destroyed.
std::jthread start_indexing(Journal journal);

}  // namespace retick
