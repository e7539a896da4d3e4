#pragma once

#include <chrono>
#include <string>
#include <thread>

namespace retick {

// Long enough for a loaded machine under sanitizers. Only a failing test waits that long.
inline constexpr std::chrono::seconds kPatience{90};

// Polls until `condition` holds. False if it never did.
template <typename Condition>
[[nodiscard]] bool wait_until(Condition&& condition, std::chrono::milliseconds patience = kPatience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  return true;
}

// A shell command that ends once the file exists, its folder is gone, or patience has run out.
inline std::string shell_wait_for(const std::string& file) {
  return "f='" + file + "'; for i in $(seq " + std::to_string(kPatience.count() * 10) +
         R"(); do [ ! -e "$f" ] && [ -d "${f%/*}" ] || break; sleep 0.1; done)";
}

}  // namespace retick
