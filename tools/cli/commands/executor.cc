#include <sys/prctl.h>

#include "server/data_folder.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"
#include "tools/cli/service/local_executor.h"
#include "tools/cli/service/logging.h"
#include "transport/address.h"

namespace retick::cli {
namespace {

ExecutorOptions given_options(const Arguments& arguments, const Target& target) {
  ExecutorOptions options{.token = target.credential.token,
                          .token_file = target.credential.file,
                          .group = arguments.text("group", "default"),
                          .name = arguments.text("name"),
                          .state = arguments.text("state"),
                          .builtin_actions = true};
  options.concurrency = arguments.number("concurrency", options.concurrency);
  options.output_limit = arguments.number("output-limit", options.output_limit);
  options.output_total = arguments.number("output-total", options.output_total);
  options.output_days = arguments.number("output-days", options.output_days);
  options.drain_timeout = arguments.duration("drain-timeout", options.drain_timeout);
  return options;
}

Outcome<> run(const Arguments& arguments) {
  RETICK_LET(target, find_target(arguments));
  ExecutorProgram program{.options = given_options(arguments, target), .supervised = arguments.flag("supervised")};
  if (arguments.has("server")) {
    RETICK_TRY(as_option("server", parse_server_url(target.url)));
    program.options.server = target.url;
  } else {
    program.options.server_file = address_file(target.data);
  }
  if (target.credential.empty() && program.options.group != "default") {
    return misuse("group", "the data folder's token is only for the group default; run: {}",
                  executor_hint(arguments, program.options.group));
  }
  if (!arguments.has("server") || target.credential.empty()) {
    RETICK_LET(local, as_option("", local_options(target.data, program.options)));
    program.options = local;
  }
  if (program.supervised) prctl(PR_SET_NAME, "retick");  // It was started as /proc/self/exe.
  RETICK_TRY(start_logging(arguments));
  RETICK_TRY(run_executor(std::move(program)));
  return {};
}

}  // namespace

Command executor_command() {
  return {
      .name = "executor",
      .summary = "Run an executor, or list and drain them",
      .details =
          "An executor dials in to the server and runs its group's shell, script and HTTP jobs. Without --server it\n"
          "works for the data folder's server, and waits for it. SIGTERM lets its runs finish; a second ends them.",
      .examples =
          "retick executor\n"
          "retick executor --server http://10.0.0.5:8080 --group billing --token-file billing.token\n"
          "retick executor list",
      .options =
          {{.name = "group", .value = "NAME", .help = "Its group (default: default)", .variable = "RETICK_GROUP"},
           {.name = "name",
            .value = "NAME",
            .help = "Its name within the group (default: the host's)",
            .variable = "RETICK_NAME"},
           {.name = "state",
            .value = "DIR",
            .help = "Its own folder, for results and output (default: one for its group and name)",
            .variable = "RETICK_STATE"},
           {"concurrency", "N", "How many runs go at once (default 64)", Type::number, 1, 1U << 20U},
           {"output-limit", "SIZE", "How much of a run's output is kept (default 10MiB)", Type::size, 0,
            std::uint64_t{1} << 40U},
           {"output-total", "SIZE", "How much disk all output may take; the oldest gives way (default 1GiB)",
            Type::size, 0, std::uint64_t{1} << 50U},
           {"output-days", "N", "How long output is kept (default 7)", Type::number, 1, 36'500},
           {"drain-timeout", "DURATION", "End runs this long after SIGTERM (default 0: let them finish)",
            Type::duration},
           kLogLevelOption,
           {.name = "supervised", .type = Type::flag}},
      .run = run,
      .commands = executor_admin_commands()};
}

}  // namespace retick::cli
