// Runs an executor as a program: with signals, and with its state in a data folder.
#pragma once

#include <filesystem>
#include <string>

#include "executor/executor.h"

namespace retick::cli {

// DATA/executors/GROUP. It holds a state folder for each executor's name.
std::filesystem::path state_folders(const std::filesystem::path& data, const std::string& group);

// Fills in the default name, and the token and the state folder in `data`, where they are not given.
Result<ExecutorOptions> local_options(const std::filesystem::path& data, ExecutorOptions options);

struct ExecutorProgram {
  ExecutorOptions options;
  // The end of standard input drains it, like a first SIGTERM. That is how it learns of a server's death.
  bool supervised = false;
};

// Until SIGTERM or SIGINT has drained it. Call it before any thread has been started.
Result<> run_executor(ExecutorProgram program);

}  // namespace retick::cli
