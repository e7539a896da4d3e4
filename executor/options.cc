#include "executor/options.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/utf8.h"

namespace retick::executor {

namespace fs = std::filesystem;

namespace {

constexpr std::uint32_t kConcurrencyMax = std::uint32_t{1} << 20U;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void fill(auto& option, const char* name, const std::string& otherwise = {}) {
  if (option.empty()) option = variable(name);
  if (option.empty()) option = otherwise;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Result<fs::path> default_state(const ExecutorOptions& options) {
  fs::path folder = variable("XDG_STATE_HOME");
  if (!folder.is_absolute()) folder = fs::path(variable("HOME")) / ".local/state";
  if (!folder.is_absolute())
    return fail("HOME is not set, so the executor needs a folder: give --state or RETICK_STATE");
  folder /= "retick/executors";
  for (const std::string& part : {options.group, options.name}) {
    if (part.contains('/') || part == "." || part == "..") {
      return fail("\"{}\" cannot name a folder: choose another name, or give --state or RETICK_STATE", printable(part));
    }
    folder /= part;
  }
  return folder;
}

Result<> check(const ExecutorOptions& options) {
  if (options.token.empty() && options.token_file.empty()) {
    return fail("the executor needs a token: set RETICK_TOKEN or RETICK_TOKEN_FILE; `retick group token {}` makes one",
                printable(options.group));
  }
  if (options.concurrency < 1 || options.concurrency > kConcurrencyMax) {
    return fail("concurrency must be from 1 to {}, not {}", kConcurrencyMax, options.concurrency);
  }
  if (options.output_total / 2 < options.output_limit) {
    return fail("the output total, {} bytes, must be at least twice the output limit of one run, {} bytes",
                options.output_total, options.output_limit);
  }
  if (options.output_days < 1) return fail("output must be kept for at least 1 day");
  if (options.drain_timeout < Millis{0})
    return fail("the drain time-out cannot be negative; 0 waits for the runs to end");
  return {};
}

}  // namespace

Result<ExecutorOptions> resolve_options(ExecutorOptions options) {
  if (options.server_file.empty()) fill(options.server, "RETICK_SERVER", "http://127.0.0.1:8080");
  if (options.token_file.empty()) fill(options.token, "RETICK_TOKEN");
  if (options.token.empty()) fill(options.token_file, "RETICK_TOKEN_FILE");
  fill(options.group, "RETICK_GROUP", "default");
  fill(options.name, "RETICK_NAME", host_name());
  fill(options.state, "RETICK_STATE");
  RETICK_TRY(check(options));

  const Result<fs::path> state = options.state.empty() ? default_state(options) : options.state;
  RETICK_TRY(state);
  // A script may change its directory before it opens RETICK_PARENTS.
  std::error_code error;
  options.state = fs::absolute(*state, error);
  if (error) return fail("cannot find {}: {}", state->string(), error.message());
  return options;
}

}  // namespace retick::executor
