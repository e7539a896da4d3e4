// docs/simulator.md says what it does.
#include <getopt.h>
#include <spdlog/spdlog.h>

#include <charconv>
#include <map>

#include "tests/simulator/simulation.h"

namespace retick::sim {
namespace {

constexpr const char* kUsage = R"(usage: simulate --seed N | --seeds A..B [--trace]

  --seed N      simulate one seed
  --seeds A..B  simulate each of these, both ends included
  --trace       print each fault, command, start and journal event
)";

constexpr std::uint64_t kFailuresMax = 20;
constexpr std::uint64_t kRepeatEvery = 32;

struct Options {
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
  bool trace = false;
};

std::optional<std::uint64_t> read_seed(std::string_view text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  return error == std::errc() && end == text.end() ? std::optional(seed) : std::nullopt;
}

std::optional<Options> read_options(int count, char** arguments) {
  constexpr std::array<option, 4> kKnown{{{"seed", required_argument, nullptr, '1'},
                                          {"seeds", required_argument, nullptr, 'n'},
                                          {"trace", no_argument, nullptr, 't'}}};
  Options options;
  for (int found = 0; (found = getopt_long(count, arguments, "", kKnown.data(), nullptr)) != -1;) {
    const std::string_view value = optarg != nullptr ? optarg : "";
    const std::size_t dots = value.find("..");
    if (found == 't') {
      options.trace = true;
    } else if (found == '1') {
      options.first = options.last = read_seed(value);
    } else if (found == 'n' && dots != std::string_view::npos) {
      options.first = read_seed(value.substr(0, dots));
      options.last = read_seed(value.substr(dots + 2));
    } else {
      return std::nullopt;
    }
  }
  const bool is_range = options.first && options.last && *options.first <= *options.last;
  return is_range && optind == count ? std::optional(options) : std::nullopt;
}

class Sweep {
 public:
  // False once it has seen enough failures.
  bool add(std::uint64_t seed, bool trace) {
    Outcome outcome = simulate(seed, trace);
    if (seed % kRepeatEvery == 0 && simulate(seed, false).fingerprint != outcome.fingerprint) {
      outcome.failure = "determinism: a second run of the seed went otherwise";
    }
    ++seeds_;
    events_ += outcome.events;
    starts_ += outcome.starts;
    slots_ += outcome.slots_asked;
    for (const Landmark& landmark : outcome.reached) ++reached_[landmark];
    if (outcome.failure.empty()) return true;
    fmt::print("seed {0} FAILED {1}\n  ./dev simulate --seed {0} --trace\n", seed, outcome.failure);
    std::fflush(stdout);
    return ++failures_ < kFailuresMax;
  }

  int report() const {
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - began_;
    if (seeds_ > 1) {
      fmt::print("   seeds reached\n");
      for (const auto& [landmark, seeds] : reached_) fmt::print("{:8} {} {}\n", seeds, landmark.first, landmark.second);
    }
    fmt::print("{} seeds, {} failed; {} events, {} runs started, {} slots explained; {:.1f} s, {:.1f} s of CPU\n",
               seeds_, failures_, events_, starts_, slots_, time.count(),
               static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    return failures_ == 0 ? 0 : 1;
  }

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::uint64_t seeds_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t events_ = 0;
  std::uint64_t starts_ = 0;
  std::uint64_t slots_ = 0;
  std::map<Landmark, std::uint64_t> reached_;
};

}  // namespace
}  // namespace retick::sim

int main(int count, char** arguments) {
  using namespace retick::sim;
  const std::optional<Options> options = read_options(count, arguments);
  if (!options) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  spdlog::set_level(spdlog::level::off);
  Sweep sweep;
  for (std::uint64_t seed = *options->first; sweep.add(seed, options->trace) && seed != *options->last;) ++seed;
  return sweep.report();
}
