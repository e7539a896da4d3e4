// The seam between the ledger and the disk: one small record that is overwritten, and a log.
// What a call has written survives the end of the process. Only sync() makes it survive power loss.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace retick::executor {

class Storage {
 public:
  struct Contents {
    std::string mark;
    std::vector<std::string> logs;  // Oldest first. Any of them may end in a torn write.
  };

  virtual ~Storage() = default;

  virtual Result<Contents> load() = 0;
  virtual Result<> write_mark(std::string_view bytes) = 0;
  // Begins a new log with `bytes`. The earlier ones are deleted once it is synced.
  virtual Result<> start_log(std::string_view bytes) = 0;
  virtual Result<> append(std::string_view bytes) = 0;
  // Returns at once; the sync follows soon.
  virtual void sync() = 0;
};

}  // namespace retick::executor
