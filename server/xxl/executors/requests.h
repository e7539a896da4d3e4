// The bodies of the requests that executors are sent. One form suits all dialects.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/engine.h"

namespace retick::xxl {

// Replaces what `body` holds, and keeps its memory.
void write_run(std::string& body, const State& state, const DispatchOrder& order);

// Of /idleBeat and /kill.
std::string job_request(JobId job);
// `planned` is what the run was told, by which the executor finds the file.
std::string log_request(RunId run, Instant planned, std::int64_t from_line);

}  // namespace retick::xxl
