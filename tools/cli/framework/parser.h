#pragma once

#include <span>
#include <string>

#include "tools/cli/framework/arguments.h"
#include "tools/cli/framework/command.h"

namespace retick::cli {

struct Invocation {
  const Command* command = nullptr;
  std::string path;  // "retick job add".
  bool wants_help = false;
  Arguments arguments;
};

// Reads the words after the program's name, and the environment. Nothing is checked if help is wanted.
Outcome<Invocation> parse_command_line(const Command& root, std::span<char* const> words);

}  // namespace retick::cli
