#pragma once

#include <functional>
#include <stop_token>

#include "executor/executor.h"
#include "executor/output.h"
#include "executor/run.h"

namespace retick::executor {

using ProgressSink = std::function<void(RunProgress)>;

// Calls a program's own handler. Whatever it throws becomes the run's failure.
Outcome call_handler(const Handler& handler, const RunOrder& order, RunOutput& output, const std::stop_token& stop,
                     const ProgressSink& progress);

}  // namespace retick::executor
