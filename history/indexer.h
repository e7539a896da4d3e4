// Keeps the history's index up with the journal. Only the server that holds the data folder runs one.
#pragma once

#include <memory>

#include "base/result.h"
#include "journal/journal.h"

namespace retick {

// About how many events a block of the index holds.
inline constexpr std::size_t kBlockWeight = 32'768;

class Indexer {
 public:
  // Touches no file until the first catch_up().
  explicit Indexer(Journal journal, std::size_t block_weight = kBlockWeight);
  ~Indexer();

  // Indexes a bounded amount of what is new, and says whether more is waiting. Call it every second or so, and at once
  // while it says so, off the loop and from one thread at a time. After a failure it can be called again.
  Result<bool> catch_up();

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace retick
