#include "tools/cli/framework/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace retick::cli {
namespace {

constexpr std::chrono::milliseconds kFirstDraw{200};
constexpr std::chrono::milliseconds kBetweenDraws{100};
constexpr std::size_t kBarWidth = 30;

std::string bar_of(std::uint64_t done, std::uint64_t total) {
  if (total == 0) return {};
  const double share = static_cast<double>(std::min(done, total)) / static_cast<double>(total);
  const std::string filled(static_cast<std::size_t>(share * kBarWidth), '#');
  return fmt::format(" [{:<{}}] {:3}%", filled, kBarWidth, static_cast<int>(share * 100));
}

}  // namespace

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      began_(Clock::now()),
      next_draw_(isatty(STDERR_FILENO) != 0 ? began_ + kFirstDraw : Clock::time_point::max()) {}

void ProgressBar::show(std::uint64_t done, std::uint64_t total) {
  const Clock::time_point time = Clock::now();
  if (time < next_draw_) return;
  next_draw_ = time + kBetweenDraws;
  drawn_ = true;
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(time - began_).count();
  std::fputs(fmt::format("\r{}{} {}s\x1b[K", label_, bar_of(done, total), seconds).c_str(), stderr);
}

void ProgressBar::clear() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
  drawn_ = false;
}

}  // namespace retick::cli
