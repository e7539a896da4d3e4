// Turns a real Loop while a test waits for something. The test must link retick::transport.
#pragma once

#include <functional>

#include "transport/loop.h"
#include "transport/timer.h"

namespace retick {

// False if `done` did not hold within `patience`. It is asked after every turn, and at least every 2 ms.
[[nodiscard]] inline bool run_until(Loop& loop, const std::function<bool()>& done, Millis patience = Millis{60'000}) {
  bool held = false;
  Timer deadline(loop, [&] { loop.stop(); });
  Timer wake(loop, [] {});
  const BeforeSleep check(loop, [&] {
    held = held || done();
    if (held) loop.stop();
    wake.arm(Millis{2});
  });
  deadline.arm(patience);
  loop.run();
  return held;
}

// For showing that something does not happen.
inline void run_for(Loop& loop, Millis duration) {
  Timer end(loop, [&] { loop.stop(); });
  end.arm(duration);
  loop.run();
}

}  // namespace retick
