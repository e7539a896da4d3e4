#include "engine/state/rows.h"

#include <atomic>

namespace retick {

const JobExtras& Job::extras() const {
  static const JobExtras none;
  return own_extras ? *own_extras : none;
}

JobExtras& Job::edit_extras() {
  if (own_extras.use_count() != 1) own_extras = std::make_shared<JobExtras>(extras());
  std::atomic_thread_fence(std::memory_order_acquire);  // After the last read by a cut that has let go.
  return *own_extras;
}

}  // namespace retick
