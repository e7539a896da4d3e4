// The only file that includes CLI11, which is slow to compile.
#include "tools/cli/framework/parser.h"

// clang-format off: CLI11's own headers depend on this order.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
// clang-format on
#include <algorithm>
#include <cstdlib>

#include "base/utf8.h"

namespace retick::cli {
namespace {

void add_option(CLI::App& app, const Option& option) {
  const std::string names = (option.letter != 0 ? fmt::format("-{},", option.letter) : "") + spelling(option);
  CLI::Option* added = option.type == Type::flag ? app.add_flag(names) : app.add_option(names);
  added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void describe(CLI::App& app, const Command& command) {
  app.set_help_flag();
  app.add_flag("-h,--help");
  app.allow_extras();
  app.require_subcommand(0, 1);
  for (const Option& option : global_options()) add_option(app, option);
  for (const Option& option : command.options) add_option(app, option);
  for (const Command& child : command.commands) {
    CLI::App* added = app.add_subcommand(std::string(child.name));
    // Describing a command only once it is named keeps start-up quick.
    added->preparse_callback([added, &child](std::size_t) { describe(*added, child); });
  }
}

// CLI11 takes the words last first, and would give `--param=` the word after it as its value.
std::vector<std::string> prepared(std::span<char* const> words) {
  std::vector<std::string> result;
  for (const std::string_view word : words) {
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    result.emplace_back(word.substr(0, word.size() - (empty_value ? 1 : 0)));
    if (empty_value) result.emplace_back();
  }
  if (!result.empty() && result.front() == "help") result.front() = "--help";
  std::ranges::reverse(result);
  return result;
}

std::unexpected<Failure> refuse_word(const Invocation& call, std::string_view word) {
  std::vector<std::string> known;
  const bool is_option = word.starts_with('-');
  if (is_option) {
    // The value may be a secret, also as in -pSECRET.
    word = word.starts_with("--") ? word.substr(0, word.find('=')) : cut_utf8(word, 2);
    for (const Option* option : call.arguments.options()) {
      if (!option->positional() && !option->help.empty()) known.push_back(spelling(*option));
    }
  } else {
    for (const Command& child : call.command->commands) known.emplace_back(child.name);
  }
  if (const std::size_t scheme = word.find("://"); scheme != std::string_view::npos) {
    word = word.substr(0, scheme + 3);  // The rest may hold a password.
  }
  if (known.empty()) {
    return misuse("", "{} is one argument too many for `{}`; put a value that has spaces or * in quotes", quote(word),
                  call.path);
  }
  return misuse("", "`{}` has no {} {}; {}", call.path, is_option ? "option" : "command", quote(word),
                suggest(word, std::vector<std::string_view>(known.begin(), known.end())));
}

Outcome<> collect(Invocation& call, const Option& option, std::span<const CLI::App* const> apps) {
  std::vector<std::string> values;
  for (const CLI::App* app : apps) {
    const CLI::Option* parsed = app->get_option_no_throw(spelling(option));
    if (parsed != nullptr) values.insert(values.end(), parsed->results().begin(), parsed->results().end());
  }
  if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end() && option.type != Type::list) {
    return misuse("", "{} is given twice, with different values; keep one", spelling(option));
  }
  if (!values.empty()) return call.arguments.set(option, std::move(values), spelling(option));

  const std::string variable(option.variable);
  const char* value = variable.empty() ? nullptr : std::getenv(variable.c_str());
  if (value != nullptr && *value != '\0') return call.arguments.set(option, {value}, variable);
  if (option.required) return misuse("", "`{}` needs {}; see `{} --help`", call.path, spelling(option), call.path);
  return {};
}

// The process list shows the words as they are in memory.
void blank_value(const Option& option, std::span<char* const> words) {
  const std::string name = spelling(option);
  for (std::size_t place = 0; place < words.size(); ++place) {
    const std::string_view word = words[place];
    const bool is_joined = word.starts_with(name + '=');
    if (!is_joined && (place == 0 || words[place - 1] != name)) continue;
    std::ranges::fill(std::span(words[place], word.size()).subspan(is_joined ? name.size() + 1 : 0), '*');
  }
}

}  // namespace

Outcome<Invocation> parse_command_line(const Command& root, std::span<char* const> words) {
  CLI::App app;
  describe(app, root);
  try {
    app.parse(prepared(words));
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    return misuse("", "{} needs a value", printable(message.substr(0, message.find(':'))));
  } catch (const CLI::ParseError& error) {
    return misuse("", "{}", printable(error.what()));
  }

  Invocation call{.command = &root, .path = std::string(root.name)};
  std::vector<const CLI::App*> apps{&app};
  while (!apps.back()->get_subcommands().empty()) {
    apps.push_back(apps.back()->get_subcommands().front());
    call.command = &*std::ranges::find(call.command->commands, apps.back()->get_name(), &Command::name);
    call.path += ' ' + apps.back()->get_name();
  }
  call.wants_help = std::ranges::any_of(apps, [](const CLI::App* each) { return each->count("--help") > 0; });
  if (call.wants_help) return call;

  call.arguments.declare(call.command->options);
  call.arguments.declare(global_options());
  for (const std::string& word : app.remaining(/*recurse=*/true)) {
    if (word != "--") return refuse_word(call, word);
  }
  for (const Option* option : call.arguments.options()) {
    RETICK_TRY(collect(call, *option, apps));
    if (option->value == "TOKEN") blank_value(*option, words);
  }
  return call;
}

}  // namespace retick::cli
