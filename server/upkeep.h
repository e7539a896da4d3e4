// The server's background work, each kind on a thread of its own: snapshots, the history's index, and pruning.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <thread>

#include "journal/care/cutter.h"
#include "server/core/scheduler.h"
#include "server/storage/budget.h"
#include "transport/workers.h"

namespace retick {

// Takes snapshots often enough that any kept state is quick to reach and that pruning has places to cut at, and
// seldom enough that they take a quarter as much room as the events.
class Snapshotter {
 public:
  struct Pace {
    std::uint64_t growth_min = 0;
    std::uint64_t last_size = 0;
    std::uint64_t grown = 0;  // Since the last snapshot, before this process started.
    Elapsed last_time{};
  };

  Snapshotter(Loop& loop, Scheduler& scheduler, std::filesystem::path data, Retention retention, Pace pace);
  ~Snapshotter();

  // Call between turns.
  void consider();

 private:
  bool is_due() const;
  void write(StateCut cut, const JournalHead& head);

  Scheduler& scheduler_;
  std::filesystem::path data_;
  Retention retention_;
  Pace pace_;
  std::uint64_t durable_bytes_at_cut_ = 0;
  bool busy_ = false;
  std::stop_source stop_;
  Workers worker_;
};

// Keeps the index up with the journal until the thread is destroyed.
std::jthread start_indexing(Journal journal, const Retention& retention);

// Keeps the folder within its retention, and storage_status() up to date, until the thread is destroyed.
std::jthread start_pruning(Loop& loop, Scheduler& scheduler, JournalCutter cutter, const Retention& retention);

}  // namespace retick
