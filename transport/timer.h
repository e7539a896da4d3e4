// Two one-shot timers: Timer for time-outs, DueTimer for instants that must be met to the microsecond.
#pragma once

#include <optional>

#include "base/files.h"
#include "base/time.h"
#include "transport/handle.h"
#include "transport/loop.h"
#include "transport/watch.h"

namespace retick {

// Counts whole milliseconds on the steady clock. Arming costs no system call.
class Timer {
 public:
  Timer(Loop& loop, Task on_fire);

  // Replaces any earlier arming. Counts from this call, however long the turn has been going.
  // A Timer fires at most once a turn, so one that keeps re-arming itself cannot starve the others.
  void arm(Millis delay);
  void disarm();
  bool armed() const;

 private:
  Handle handle_;
};

// Fires when the wall clock reaches a given time, and early when someone sets that clock: read the clock in `on_fire`.
// Either way it is then disarmed.
class DueTimer {
 public:
  DueTimer(Loop& loop, Task on_fire);
  DueTimer(const DueTimer&) = delete;
  DueTimer& operator=(const DueTimer&) = delete;

  // `due` counts from the Unix epoch. A past time fires at once. Free if it is already armed for `due`.
  void arm(Micros due);
  void disarm();

 private:
  bool take_expiry();

  Fd fd_;
  std::optional<Micros> due_;
  FdWatch watch_;
};

}  // namespace retick
