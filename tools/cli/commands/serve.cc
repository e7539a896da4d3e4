#include <algorithm>

#include "server/server.h"
#include "tools/cli/client/target.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/framework/config_file.h"
#include "tools/cli/service/logging.h"
#include "tools/cli/service/supervisor.h"
#include "transport/address.h"

namespace retick::cli {
namespace {

constexpr std::uint64_t kDayMs = 86'400'000;

Outcome<Arguments> with_config_file(Arguments arguments) {
  if (!arguments.has("config")) return arguments;
  std::vector<const Option*> allowed;
  for (const Option* option : arguments.options()) {
    const bool global = std::ranges::count(global_options(), option->name, &Option::name) > 0;
    if (global ? option->name == "data" : option->name != "config") allowed.push_back(option);
  }
  RETICK_TRY(read_config_file(arguments.text("config"), allowed, arguments));
  return arguments;
}

Outcome<ServerOptions> server_options(const Arguments& arguments) {
  ServerOptions options;
  RETICK_LET(data, data_folder(arguments));
  options.data = data;
  options.listen = arguments.text("listen", options.listen);
  RETICK_TRY(as_option("listen", parse_address(options.listen)));
  options.executor_wait = arguments.duration("executor-wait", options.executor_wait);
  options.executor_expiry = arguments.duration("executor-expiry", options.executor_expiry);
  options.fast_pool = arguments.number("fast-pool", options.fast_pool);
  options.slow_pool = arguments.number("slow-pool", options.slow_pool);
  options.snapshot_bytes = arguments.number("snapshot-bytes", options.snapshot_bytes);
  options.retention.age = arguments.duration("retention-age", options.retention.age);
  options.retention.size = arguments.number("retention-size", options.retention.size);
  if (!arguments.text("archive").empty())
    options.retention.archive = std::filesystem::absolute(arguments.text("archive"));
  return options;
}

Outcome<> run_server(const Arguments& typed) {
  RETICK_LET(arguments, with_config_file(typed));
  // Only here are the config file's values known, so only here can an error point at its line.
  Outcome<ServerOptions> options = server_options(arguments);
  const Outcome<> logging = options ? start_logging(arguments) : std::unexpected(options.error());
  if (!logging) return misuse("", "{}", arguments.explain(logging.error()));

  std::jthread supervisor;
  options->on_ready = [&](const std::string&) {
    if (arguments.flag("with-executor")) supervisor = supervise_executor(arguments, options->data);
  };
  RETICK_TRY(serve(*options));
  return {};
}

}  // namespace

Command serve_command() {
  return {.name = "serve",
          .summary = "Run the server",
          .details =
              "A first start makes the data folder and its tokens, so other commands on this host need no flags.\n"
              "It runs until SIGTERM or SIGINT, and logs to standard error.",
          .examples =
              "retick serve --with-executor\n"
              "retick serve --listen 0.0.0.0:8080 --data /var/lib/retick\n"
              "retick serve --config /etc/retick.toml",
          .options = {{"listen", "HOST:PORT", "Where to listen (default 127.0.0.1:8080); port 0 picks a free one"},
                      {"with-executor", "", "Also run an executor for the group `default`", Type::flag},
                      {"config", "FILE", "TOML with these keys and `data`, such as executor_wait = \"2m\"; flags win"},
                      {"executor-wait", "DURATION", "How long a run waits for an executor (default 1m)", Type::duration,
                       0, 30 * kDayMs},
                      {"executor-expiry", "DURATION", "How long until a silent executor's runs are lost (default 30s)",
                       Type::duration, 10'000, kDayMs},
                      {"fast-pool", "N", "Unanswered dispatches at once (default 65536)", Type::number, 1},
                      {"slow-pool", "N", "The same for jobs that are answered slowly (default 4096)", Type::number, 1},
                      {"retention-age", "DURATION", "How long history is kept (default 30d)", Type::duration, 1'000,
                       36'500 * kDayMs},
                      {"retention-size", "SIZE", "How large the data folder may grow (default 10GiB)", Type::size,
                       Retention::kSizeMin, std::uint64_t{1} << 40U},
                      {"archive", "DIR", "Where history is written, as exports, before it is pruned"},
                      {"snapshot-bytes", "SIZE", "The journal's least growth between snapshots (default 32MiB)",
                       Type::size, 1, std::uint64_t{1} << 40U},
                      kLogLevelOption},
          .run = run_server};
}

}  // namespace retick::cli
