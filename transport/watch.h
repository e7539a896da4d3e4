// Brings signals and ready descriptors onto the loop.
#pragma once

#include "transport/handle.h"
#include "transport/loop.h"

namespace retick {

// Calls `on_signal` on the loop thread each time the process gets the signal. When the last Signal for a number is
// gone, the default action returns.
class Signal {
 public:
  Signal(Loop& loop, int number, Task on_signal);

 private:
  Handle handle_;
};

// Calls `on_ready` once a turn for as long as a descriptor is ready, has hung up or has failed.
// The descriptor is made non-blocking. It must be one that epoll takes (a pipe, socket or pidfd, but no regular file),
// have no other FdWatch, and be closed only after this one is destroyed.
class FdWatch {
 public:
  enum class Until { kReadable, kWritable };

  FdWatch(Loop& loop, int fd, Task on_ready, Until until = Until::kReadable);

  void pause();
  void resume();

 private:
  Handle handle_;
};

}  // namespace retick
