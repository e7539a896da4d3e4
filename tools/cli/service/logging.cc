#include "tools/cli/service/logging.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "base/utf8.h"

namespace retick::cli {

Outcome<> start_logging(const Arguments& arguments) {
  const std::string name = arguments.text("log-level", "info");
  const auto level = spdlog::level::from_str(name);
  if (level == spdlog::level::off && name != "off") {
    return misuse("log-level", "{} is not a level; use debug, info, warning, error or off", quote(name));
  }
  std::signal(SIGPIPE, SIG_IGN);
  spdlog::set_default_logger(spdlog::stderr_color_mt("retick"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%l%$ %v");
  spdlog::set_level(level);
  return {};
}

void log_info(std::string_view line) { spdlog::info(printable(line)); }
void log_warning(std::string_view line) { spdlog::warn(printable(line)); }

}  // namespace retick::cli
