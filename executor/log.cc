#include "executor/log.h"

#include <spdlog/spdlog.h>

#include "base/utf8.h"

namespace retick::executor {

void Log::write(bool warning, std::string_view line) const {
  if (!enabled_) return;
  const std::string text = "executor: " + printable(line);
  spdlog::default_logger_raw()->log(warning ? spdlog::level::warn : spdlog::level::info, spdlog::string_view_t(text));
}

}  // namespace retick::executor
