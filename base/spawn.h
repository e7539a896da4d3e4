#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/result.h"

namespace retick {

// Starts `program`, looked up on PATH, in a session of its own and with no RETICK_ variable. `files` become its
// descriptors from 0 on, of which there are at most four, and it inherits no others.
Result<pid_t> spawn(const std::string& program, std::vector<std::string> words, const std::vector<int>& files);

// Waits for its end. The exit code, or 128 plus the signal.
int reap(pid_t child);

}  // namespace retick
