// Measures the whole path: a real server with syncing on, and no-op executors in processes of their own.
// Every time counts from the due instant, so a stall cannot hide.
#include <getopt.h>

#include <array>
#include <fstream>
#include <optional>
#include <span>

#include "base/files.h"
#include "bench/load/fleets/fleets.h"
#include "bench/load/load.h"

namespace retick::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* kUsage = R"(usage: ./dev bench load [FLAG...]

  --rate N         slots a second (10000)
  --jobs N         how many jobs share them (as many as the rate, so each is due every second)
  --executors N    (1)
  --seconds N      how long to measure (10)
  --burst          all jobs are due at one instant, and not spread evenly
  --broadcast      each slot runs on every executor; one process holds all their connections
  --xxl            the executors speak XXL-JOB's protocol
  --sync-delay MS  added to each commit
  --upkeep         snapshots, pruning and queries go on all the time
  --idle           the jobs are daily, and none is due
  --curve FILE     where to write the percentiles of lateness, for `./dev bench plot`
)";

std::optional<Plan> read_plan(int argc, char** argv) {
  Plan plan;
  const std::array numbers{&plan.rate, &plan.jobs, &plan.executors, &plan.seconds, &plan.sync_delay_ms};
  const std::array<option, 12> flags{{{"rate", required_argument, nullptr, 0},
                                      {"jobs", required_argument, nullptr, 1},
                                      {"executors", required_argument, nullptr, 2},
                                      {"seconds", required_argument, nullptr, 3},
                                      {"sync-delay", required_argument, nullptr, 4},
                                      {"curve", required_argument, nullptr, 'c'},
                                      {"broadcast", no_argument, nullptr, 'a'},
                                      {"xxl", no_argument, nullptr, 'x'},
                                      {"upkeep", no_argument, nullptr, 'u'},
                                      {"idle", no_argument, nullptr, 'i'},
                                      {"burst", no_argument, nullptr, 'b'}}};
  for (int flag = 0; (flag = getopt_long(argc, argv, "", flags.data(), nullptr)) != -1;) {
    // clang-format off
    switch (flag) {
      case '?': return std::nullopt;
      case 'c': plan.curve = optarg; break;
      case 'a': plan.fleet = Fleet::crowd; break;
      case 'x': plan.fleet = Fleet::xxl; break;
      case 'u': plan.upkeep = true; break;
      case 'i': plan.idle = true; break;
      case 'b': plan.burst = true; break;
      default:
        *numbers.at(flag) = std::strtoll(optarg, nullptr, 10);
        if (*numbers.at(flag) <= 0) return std::nullopt;
    }
    // clang-format on
  }
  if (plan.jobs == 0) plan.jobs = plan.rate;
  return optind == argc && (plan.idle || plan.period() >= 10ms) ? std::optional(plan) : std::nullopt;
}

// FLEET EXECUTORS FROM TO FILE. The file gets each measured run's lateness, in microseconds as 32-bit integers.
Result<> be_executors(std::span<char* const> words) {
  const auto fleet = static_cast<Fleet>(std::stoi(words[0]));
  const std::int64_t executors = std::stoll(words[1]);
  Lateness lateness{instant(std::stoll(words[2])), instant(std::stoll(words[3]))};
  RETICK_TRY(fleet == Fleet::sdk     ? run_sdk_executor(lateness)
             : fleet == Fleet::crowd ? run_crowd(executors, lateness)
                                     : run_xxl_executors(executors, lateness));
  std::ofstream out(words[4], std::ios::binary);
  for (const std::int32_t late : lateness.late_us) out.write(reinterpret_cast<const char*>(&late), sizeof late);
  return out.flush() ? Result<>() : fail("cannot write {}", words[4]);
}

}  // namespace
}  // namespace retick::bench

int main(int argc, char** argv) try {
  using namespace retick;
  raise_descriptor_limit();
  if (argc == 7 && std::string_view(argv[1]) == "executors") {
    if (const Result<> ran = bench::be_executors({argv + 2, 5}); !ran) throw std::runtime_error(ran.error().message);
    return 0;
  }
  const std::optional<bench::Plan> plan = bench::read_plan(argc, argv);
  if (plan) return (plan->idle ? bench::measure_idle(*plan) : bench::measure_load(*plan)) ? 0 : 1;
  fmt::print(stderr, "{}", bench::kUsage);
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "load_bench: {}\n", error.what());
  return 1;
}
