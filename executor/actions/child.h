// Starts a child process that has nothing of ours: its own session, default signals, and no descriptor but its two
// pipes.
#pragma once

#include <sys/types.h>

#include "base/files.h"
#include "executor/actions/command.h"

namespace retick::executor {

struct Pipe {
  Fd reader;
  Fd writer;
};

// The command does not begin until release(), and never if this is destroyed first or the executor dies. So there is
// time to record the process, and nothing can run unrecorded.
struct Child {
  pid_t id = 0;
  Fd ended;  // Readable once it has.
  Fd out;
  Fd err;
  Pipe gate;

  void release();
};

// The caller must reap it.
Result<Child> spawn(const Command& command);

}  // namespace retick::executor
