#include <algorithm>
#include <cstdio>
#include <exception>

#include "base/version.h"
#include "journal/crash_guard.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/framework/help.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/framework/parser.h"
#include "tools/cli/import/address.h"

namespace retick::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands{serve_command(), executor_command(), status_command(),
                                job_command(),   logs_command(),     kill_command()};
  std::ranges::move(history_commands(), std::back_inserter(commands));
  commands.insert(commands.end(), {replay_command(), next_command(), group_command(), calendar_command(),
                                   token_command(), user_command(), import_command()});
  std::ranges::move(storage_commands(), std::back_inserter(commands));
  return commands;
}

Command root_command() {
  return {.name = "retick",
          .summary = "A job scheduler that can prove what it did",
          .details = "Every command has a --help. The exit code is 0 if it was done, 1 if it failed, 2 on wrong usage.",
          .examples =
              "retick serve --with-executor\n"
              "retick job add hello --every 10s --shell 'echo hello'\n"
              "retick runs --job hello\n"
              "retick why hello --at '1m ago'",
          .options = {{.name = "version", .help = "Print the version", .type = Type::flag}},
          .commands = all_commands()};
}

int report(const Failure& failure, const Arguments& arguments) {
  note("retick: {}", arguments.explain(failure));
  return failure.exit_code();
}

int run(std::span<char* const> words) {
  const Command root = root_command();
  const Outcome<Invocation> call = parse_command_line(root, words);
  blank_database_urls(words);
  if (!call) return report(call.error(), {});

  if (call->wants_help) {
    write_out(help_text(*call->command, call->path));
  } else if (call->arguments.flag("version")) {
    say("retick {}", version());
  } else if (call->command->run == nullptr) {
    std::fputs(help_text(*call->command, call->path).c_str(), stderr);
    return 2;
  } else if (const Outcome<> outcome = call->command->run(call->arguments); !outcome) {
    return report(outcome.error(), call->arguments);
  }
  return std::ferror(stdout) == 0 ? 0 : report(Error{"cannot write to standard output"}, {});
}

}  // namespace
}  // namespace retick::cli

int main(int count, char** words) {
  retick::report_crashes_in_the_journal();
  try {
    return retick::cli::run(std::span(words, count).subspan(1));
  } catch (const std::exception& error) {
    retick::cli::note("retick: internal error: {}", error.what());
    return 1;
  }
}
