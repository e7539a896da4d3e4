#pragma once

#include <atomic>

#include "history/history.h"
#include "history/record.h"

namespace retick::history {

// Lets those who wait for an answer see it coming, and give it up.
struct Watch {
  HistoryProgress progress;
  std::atomic<bool> stopped = false;

  // Call it between the steps of any long work. Throws QueryFailed once it is stopped.
  void pass(std::uint64_t done, std::uint64_t total) const {
    if (stopped.load(std::memory_order_relaxed)) {
      throw QueryFailed{{.kind = QueryError::Kind::stopped, .message = "the server is stopping; ask again later"}};
    }
    if (progress) progress(done, total);
  }
};

}  // namespace retick::history
