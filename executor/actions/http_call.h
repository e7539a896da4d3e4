#pragma once

#include <stop_token>

#include "executor/output.h"
#include "executor/run.h"

namespace retick::executor {

// Runs an http action, and blocks until the response has ended or a stop comes. The request is sent at most once.
Outcome run_http_call(const RunOrder& order, RunOutput& output, const std::stop_token& stop);

}  // namespace retick::executor
