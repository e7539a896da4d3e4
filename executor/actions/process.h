#pragma once

#include <stop_token>

#include "executor/actions/host.h"
#include "executor/output.h"
#include "executor/run.h"

namespace retick::executor {

// Runs a shell or script action, and blocks until the command has exited or, after a stop, until all it started is
// gone.
Outcome run_process(const RunOrder& order, const Host& host, RunOutput& output, const std::stop_token& stop);

}  // namespace retick::executor
