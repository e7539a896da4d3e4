#include "base/clock.h"

#include <ctime>

namespace retick {
namespace {

Micros read_clock(clockid_t id) {
  timespec time{};
  clock_gettime(id, &time);
  return std::chrono::seconds{time.tv_sec} + Micros{time.tv_nsec / 1000};
}

class SystemClock final : public Clock {
 public:
  Micros wall() const override { return read_clock(CLOCK_REALTIME); }
  // Counts through a suspend, which is then seen as a stall and not as a clock step.
  Micros steady() const override { return read_clock(CLOCK_BOOTTIME); }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace retick
