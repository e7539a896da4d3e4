// Turns a shell or script action into a command line and an environment. A user's text is never spliced into code.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "executor/actions/host.h"
#include "executor/run.h"

namespace retick::executor {

// Private files that last as long as one run.
class RunFiles {
 public:
  RunFiles(const Host& host, RunKey key);
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;
  ~RunFiles();

  Result<std::filesystem::path> add(std::string_view extension, std::string_view contents);

 private:
  std::string stem_;
  std::vector<std::filesystem::path> paths_;
};

struct Command {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};

Result<Command> make_command(const RunOrder& order, const Host& host, RunFiles& files);

// This process's environment without retick's own variables, any of which may hold a secret. RETICK_SERVER stays.
std::vector<std::string> inheritable_environment();

}  // namespace retick::executor
