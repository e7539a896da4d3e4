// The event loop, and the hook in which its users flush their batches.
//
// Everything in transport/ that takes a Loop is used on that loop's thread only, is destroyed before the Loop, and may
// be destroyed at any point, even inside its own callback. No callback runs after its object is gone. Callbacks must
// not throw. Every descriptor is close-on-exec.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

struct uv_loop_s;

namespace retick {

using Task = std::move_only_function<void()>;

class Loop {
 public:
  // Makes the whole process ignore SIGPIPE. Whoever starts a child process should reset that in the child.
  Loop();
  // Drops the posted tasks that have not run, and waits for closing handles.
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // Turns until stop(). May be called again afterwards.
  void run();
  // Makes run() return once this turn is over, hooks included. From another thread, post a task that calls it.
  void stop();

  // Safe from any thread. Tasks run on the loop thread in the order posted, never inside post().
  void post(Task task);

  // For the classes in transport/.
  uv_loop_s* uv();
  std::uint64_t turn() const;

 private:
  friend class BeforeSleep;
  struct State;
  std::unique_ptr<State> state_;
};

// Calls `hook` once a turn, after all I/O callbacks, timers and posts, just before the loop blocks. Hooks run in the
// order of their creation. What a hook sends, arms or posts takes effect without another wake-up.
class BeforeSleep {
 public:
  BeforeSleep(Loop& loop, Task hook);
  ~BeforeSleep();
  BeforeSleep(const BeforeSleep&) = delete;
  BeforeSleep& operator=(const BeforeSleep&) = delete;

 private:
  friend class Loop;
  struct Hook;
  Hook* hook_;  // The Loop frees it, between turns.
};

}  // namespace retick
