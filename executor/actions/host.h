// What the actions know of the machine. Fixed at start, so any thread may read it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "executor/log.h"
#include "executor/output.h"

namespace retick::executor {

struct Host {
  OutputFolder output;
  std::filesystem::path running;         // Holds the files of the processes that are going.
  std::vector<std::string> environment;  // What a child inherits, as "NAME=value".
  std::uint64_t boot = 0;                // Differs after each start of the machine.
  Log log{false};
};

}  // namespace retick::executor
