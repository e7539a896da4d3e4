// The executor's own log. Any thread may write to it, and outside text cannot forge a line.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace retick::executor {

class Log {
 public:
  explicit Log(bool enabled) : enabled_(enabled) {}

  template <typename... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) const {
    write(/*warning=*/false, fmt::format(format, std::forward<Args>(args)...));
  }
  template <typename... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) const {
    write(/*warning=*/true, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  void write(bool warning, std::string_view line) const;

  bool enabled_;
};

}  // namespace retick::executor
