#include "server/xxl/executors/refusal_log.h"

#include <spdlog/spdlog.h>

#include "base/utf8.h"

namespace retick::xxl {
namespace {

constexpr std::chrono::seconds kTallyPeriod{30};
constexpr std::size_t kTalliesMax = 100;

}  // namespace

void RefusalLog::add(std::string_view host, std::string_view endpoint, std::string_view cause, Micros now) {
  std::pair<std::string, std::string> key(host, endpoint);
  if (tallies_.size() >= kTalliesMax && !tallies_.contains(key)) key = {"other hosts", "requests"};
  const auto [entry, is_new] = tallies_.try_emplace(key, now);
  entry->second.cause = printable(cause);
  if (is_new) {
    spdlog::warn("refused XXL-JOB {} from {}: {}", key.second, key.first, entry->second.cause);
  } else {
    ++entry->second.since_then;
  }
}

void RefusalLog::flush(Micros now) {
  for (auto next = tallies_.begin(); next != tallies_.end();) {
    auto& [key, tally] = *next;
    if (now - tally.logged < kTallyPeriod) {
      ++next;
    } else if (tally.since_then == 0) {
      next = tallies_.erase(next);
    } else {
      spdlog::warn("refused XXL-JOB {} from {} {} more times in {} s: {}", key.second, key.first,
                   std::exchange(tally.since_then, 0), kTallyPeriod.count(), tally.cause);
      tally.logged = now;
    }
  }
}

}  // namespace retick::xxl
