#include "bench/load/measures.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/files.h"
#include "journal/journal.h"
#include "tests/support/must.h"

namespace retick::bench {

Micros cpu_time(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  RETICK_CHECK(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0);
  return std::chrono::seconds{time.tv_sec} + Micros{time.tv_nsec / 1000};
}

std::int64_t heap_mib(pid_t pid) {
  const std::string status = must(read_file(fmt::format("/proc/{}/status", pid)));
  const std::string_view key = "RssAnon:";
  return std::stoll(status.substr(status.find(key) + key.size())) / 1024;
}

Journalled read_journal(const std::filesystem::path& data, const Plan& plan) {
  Journalled found;
  boost::unordered_flat_map<RunId, Instant> open;
  BatchCursor cursor = must(Journal::open(data)).forwards();
  while (const Batch* batch = must(cursor.next())) {
    if (found.runs == 0 && open.empty() && batch->events.all<event::Triggered>().empty()) continue;
    ++found.commits;
    found.bytes += batch->header.stored_size();
    Micros now{batch->events.opening.wall_us()};
    batch->events.for_each([&](const Event& event) {
      if (const auto* tick = event.as<event::Tick>()) now = Micros{tick->wall_us()};
      if (const auto* triggered = event.as<event::Triggered>())
        open[triggered->trigger()] = instant(triggered->due_ms());
      if (const auto* opened = event.as<event::Opened>()) open[opened->run()] = instant(opened->due_ms());
      const auto* closed = event.as<event::Closed>();
      if (closed == nullptr) return;
      const Instant due = open.at(closed->run());
      open.erase(closed->run());
      if (closed->status() != Status::succeeded) return;
      ++found.runs;
      if (plan.from <= due && due < plan.to)
        found.closed_us.push_back(static_cast<std::int32_t>((now - due.time_since_epoch()).count()));
    });
  }
  return found;
}

std::string percentiles(std::vector<std::int32_t>& times_us) {
  if (times_us.empty()) return "no runs";
  std::ranges::sort(times_us);
  const auto at = [&](std::size_t per_mille) { return times_us[(times_us.size() - 1) * per_mille / 1000] / 1000.0; };
  return fmt::format("min {:.2f}  p50 {:.2f}  p90 {:.2f}  p99 {:.2f}  p99.9 {:.2f}  max {:.2f} ms", at(0), at(500),
                     at(900), at(990), at(999), at(1000));
}

void write_curve(const std::filesystem::path& file, std::span<const std::int32_t> sorted_us) {
  constexpr double kStep = 1.1;
  const auto count = static_cast<double>(sorted_us.size());
  std::string text;
  for (int step = 0; std::pow(kStep, step) <= count; ++step) {
    const double one_in = std::pow(kStep, step);
    text +=
        fmt::format("{:.2f} {:.3f}\n", one_in, sorted_us[static_cast<std::size_t>(count - (count / one_in))] / 1000.0);
  }
  must(replace_file(file, text));
}

}  // namespace retick::bench
