// A progress bar on standard error. It shows only on a terminal, and only once the work has taken 200 ms.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace retick::cli {

class ProgressBar {
 public:
  explicit ProgressBar(std::string label);  // "Verifying".
  ~ProgressBar() { clear(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Draws at most ten times a second, however often it is called. With a total of 0 it shows only the time taken.
  void show(std::uint64_t done, std::uint64_t total);

  // Call this before printing anything else. A later `show` draws the bar again.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Clock::time_point began_;
  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace retick::cli
