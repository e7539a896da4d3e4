// A command as data. The parser, the help and the config file all read this one description.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "tools/cli/framework/outcome.h"

namespace retick::cli {

class Arguments;

// Values are checked against their type before a command runs.
enum class Type { text, flag, list, number, duration, size, zone };

struct Option {
  std::string_view name;   // "retry-delay" is --retry-delay. A name in capitals is a positional argument.
  std::string_view value;  // What the help calls its value.
  std::string_view help;   // Empty hides the option.
  Type type = Type::text;
  std::uint64_t min = 0;  // Of a number, a size, or a duration in milliseconds.
  std::uint64_t max = std::numeric_limits<std::uint32_t>::max();
  bool required = false;
  char letter = 0;
  std::string_view variable;  // In the environment; read if the option is not given.
  std::string_view field;     // What the API calls it, if that is not its name with _ for -.
  std::string_view heading;   // Begins a section of the help.

  bool positional() const { return name.front() >= 'A' && name.front() <= 'Z'; }
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view details;
  std::string_view examples;  // One a line.
  std::vector<Option> options;
  Outcome<> (*run)(const Arguments&) = nullptr;
  std::vector<Command> commands;
};

// Accepted before and after any command.
std::span<const Option> global_options();

constexpr Option required_argument(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .required = true};
}

inline constexpr std::uint64_t kIdMax = (std::uint64_t{1} << 53U) - 1;

}  // namespace retick::cli
