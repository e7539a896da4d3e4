// An executor whose one handler only notes how late it was called.
#pragma once

#include <filesystem>

#include "bench/load/plan.h"

namespace retick::bench {

// Runs until SIGTERM, and then writes each measured run's lateness to `file`, in microseconds as 32-bit integers.
// The server, token, name and state folder come from the environment.
int run_no_op_executor(const Plan& plan, const std::filesystem::path& file);

}  // namespace retick::bench
