// LMDB trusts its own pages, so damage to them can crash it. This turns such a crash into a message and exit code 1.
#pragma once

#include <string>

namespace retick {

// For main(). A crash anywhere else is a bug, and ends the process as it would have.
void report_crashes_in_the_journal();

// Marks this thread as being inside LMDB. `message` outlives it.
class InsideStore {
 public:
  explicit InsideStore(const std::string& message);
  InsideStore(const InsideStore&) = delete;
  InsideStore& operator=(const InsideStore&) = delete;
  ~InsideStore();

 private:
  const std::string* outer_;
};

}  // namespace retick
