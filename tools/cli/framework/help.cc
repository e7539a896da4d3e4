#include "tools/cli/framework/help.h"

#include <algorithm>
#include <sstream>

#include "tools/cli/framework/arguments.h"

namespace retick::cli {
namespace {

std::string usage(const Command& command, std::string_view path) {
  std::string own(path);
  for (const Option& option : command.options) {
    if (option.positional()) {
      own += option.required ? fmt::format(" {}", option.name) : fmt::format(" [{}]", option.name);
    } else if (option.required) {
      own += fmt::format(" {} {}", spelling(option), option.value);
    }
  }
  const std::string parent = fmt::format("{} COMMAND", path);
  if (command.commands.empty()) return fmt::format("Usage: {} [OPTIONS]\n", own);
  if (command.run == nullptr) return fmt::format("Usage: {} [OPTIONS]\n", parent);
  return fmt::format("Usage: {} [OPTIONS]\n       {} [OPTIONS]\n", own, parent);
}

std::string label(const Option& option) {
  return (option.letter != 0 ? fmt::format("-{}, ", option.letter) : "") + spelling(option) +
         (option.value.empty() ? "" : fmt::format(" {}", option.value));
}

std::string option_list(std::span<const Option> options, std::string_view first_heading) {
  std::size_t width = 0;
  for (const Option& option : options) width = std::max(width, label(option).size());
  std::string text;
  for (const Option& option : options) {
    if (option.help.empty()) continue;
    if (text.empty() || !option.heading.empty()) {
      text += fmt::format("\n{}:\n", option.heading.empty() ? first_heading : option.heading);
    }
    text += fmt::format("  {:{}}  {}{}\n", label(option), width, option.help,
                        option.variable.empty() ? "" : fmt::format(" [{}]", option.variable));
  }
  return text;
}

}  // namespace

std::string help_text(const Command& command, std::string_view path) {
  std::string text = fmt::format("{}.\n\n{}", command.summary, usage(command, path));
  if (!command.details.empty()) text += fmt::format("\n{}\n", command.details);

  if (!command.commands.empty()) text += "\nCommands:\n";
  for (const Command& child : command.commands) text += fmt::format("  {:10}{}\n", child.name, child.summary);

  text += "\nExamples:\n";
  std::istringstream examples{std::string(command.examples)};
  for (std::string line; std::getline(examples, line);) text += fmt::format("  {}\n", line);

  return text + option_list(command.options, "Options") + option_list(global_options(), "For any command");
}

}  // namespace retick::cli
