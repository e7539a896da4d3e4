// The log of the commands that keep running. This spares other files the cost of compiling spdlog.
#pragma once

#include <string_view>

#include "tools/cli/framework/arguments.h"

namespace retick::cli {

inline constexpr Option kLogLevelOption{"log-level", "LEVEL", "debug, info (default), warning, error or off"};

// Points spdlog's default logger at standard error, whose reader may go away without harm.
Outcome<> start_logging(const Arguments& arguments);

void log_info(std::string_view line);
void log_warning(std::string_view line);

}  // namespace retick::cli
