#include <algorithm>
#include <cstdlib>

#include "base/files.h"
#include "base/utf8.h"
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
constexpr std::size_t kTokenSizeMax = 4096;
constexpr const char* kXxlTokenVariable = "RETICK_XXL_TOKEN";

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

Outcome<std::string> xxl_token(const Arguments& arguments) {
  if (arguments.typed("xxl-token") && arguments.typed("xxl-token-file")) {
    return misuse("", "give --xxl-token or --xxl-token-file, not both");
  }
  const bool in_file = arguments.typed("xxl-token-file") || !arguments.has("xxl-token");
  const std::string_view option = in_file ? "xxl-token-file" : "xxl-token";
  if (!arguments.has(option)) return {};
  RETICK_LET(token, as_option(option, in_file ? read_file(arguments.text(option)) : arguments.text(option)));
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  constexpr std::string_view kBlanks = " \t\r\n";
  if (token.starts_with(kByteOrderMark)) token.erase(0, kByteOrderMark.size());
  token.erase(0, token.find_first_not_of(kBlanks));
  token.erase(token.find_last_not_of(kBlanks) + 1);
  if (token.empty()) return misuse(option, "the token is empty; for executors that have none, give --xxl-no-token");
  if (token.size() > kTokenSizeMax || printable(token) != token) {
    return misuse(option, "a token is one line of UTF-8 text, of at most {} bytes", kTokenSizeMax);
  }
  return token;
}

Outcome<std::string> xxl_path(const Arguments& arguments) {
  std::string path = "/" + arguments.text("xxl-path");
  if (path.find_first_of(":?#% ") != std::string::npos) {
    return misuse("xxl-path", "{} is not a path such as /job-admin", quote(arguments.text("xxl-path")));
  }
  path.erase(std::ranges::unique(path, [](char left, char right) { return left == '/' && right == '/'; }).begin(),
             path.end());
  if (path.ends_with('/')) path.pop_back();
  if (path == "/api" || path.starts_with("/api/")) return misuse("xxl-path", "/api is taken; choose another");
  return path;
}

Outcome<xxl::Options> xxl_options(const Arguments& arguments) {
  RETICK_LET(token, xxl_token(arguments));
  RETICK_LET(path, xxl_path(arguments));
  if (arguments.has("xxl-ca-file") && arguments.flag("xxl-insecure")) {
    return misuse("xxl-insecure", "it would ignore the CA file; give one of the two");
  }
  xxl::Options options{.token = token, .no_token = arguments.flag("xxl-no-token"), .path = path};
  options.timeout = arguments.duration("xxl-timeout", options.timeout);
  options.expiry = arguments.duration("xxl-expiry", options.expiry);
  options.trust = {arguments.text("xxl-ca-file"), !arguments.flag("xxl-insecure")};
  return options;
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
  RETICK_LET(xxl, xxl_options(arguments));
  options.xxl = xxl;
  return options;
}

Outcome<> run_server(const Arguments& typed) {
  RETICK_LET(arguments, with_config_file(typed));
  // Only here are the config file's values known, so only here can an error point at its line.
  Outcome<ServerOptions> options = server_options(arguments);
  const Outcome<> logging = options ? start_logging(arguments) : std::unexpected(options.error());
  if (!logging) return misuse("", "{}", arguments.explain(logging.error()));

  unsetenv(kXxlTokenVariable);  // Or the jobs of the local executor would inherit it.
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
                      kLogLevelOption,
                      {.name = "xxl-token",
                       .value = "TOKEN",
                       .help = "The token that a fleet shares; its executors register, and their groups are made",
                       .variable = kXxlTokenVariable,
                       .heading = "XXL-JOB executors"},
                      {"xxl-token-file", "FILE", "A file with that token"},
                      {"xxl-no-token", "", "Let executors in without a token", Type::flag},
                      {"xxl-path", "PREFIX", "A context path to serve besides none and /xxl-job-admin"},
                      {"xxl-timeout", "DURATION", "How long to wait for a connection, and for a reply (default 3s)",
                       Type::duration, 100, 60'000},
                      {"xxl-expiry", "DURATION", "How long until a silent executor's runs are lost (default 90s)",
                       Type::duration, 10'000, kDayMs},
                      {"xxl-ca-file", "FILE", "PEM certificates to trust for https addresses, instead of the system's"},
                      {"xxl-insecure", "", "Accept any certificate, as XXL-JOB does", Type::flag}},
          .run = run_server};
}

}  // namespace retick::cli
