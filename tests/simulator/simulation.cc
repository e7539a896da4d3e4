#include "tests/simulator/simulation.h"

#include "tests/simulator/answers/why.h"
#include "tests/simulator/commands/operator.h"
#include "tests/simulator/faults/faults.h"
#include "tests/world/replays.h"

namespace retick::sim {
namespace {

constexpr Micros kCalmMin = 3s;
constexpr Micros kCalmMax = 5min;
constexpr std::size_t kReplaySnapshots = 3;

class Simulation {
 public:
  Simulation(std::uint64_t seed, bool trace) : stage_(seed, trace) {}
  ~Simulation() { stage_.over = true; }

  Outcome run() {
    Outcome outcome;
    try {
      live_through();
      const Result<> replayed = check_replay(server_.batches(), kReplaySnapshots);
      RETICK_PROMISE("exact replay", replayed.has_value(), "{}", replayed.error().message);
      outcome.slots_asked = check_why(stage_, checker_.records(), server_.batches());
    } catch (const BrokenPromise& broken) {
      outcome.failure = broken.what();
    } catch (const std::exception& error) {
      outcome.failure = std::string("no exceptions: ") + error.what();
    }
    outcome.fingerprint = checker_.fingerprint();
    outcome.events = checker_.records().book.seq;
    outcome.starts = stage_.truth.work.size();
    outcome.reached = std::move(stage_.reached);
    return outcome;
  }

 private:
  void live_through() {
    server_.start();
    for (std::size_t place = 0; place < stage_.mix.hosts; ++place) {
      const std::string name(1, static_cast<char>('A' + place));
      hosts_.emplace_back(stage_, checker_, server_, name, place == 2 ? "other" : "default").start();
    }
    for (std::size_t place = 0; place < stage_.mix.xxl_hosts; ++place) {
      XxlNode& node = xxl_hosts_.emplace_back(stage_, checker_, server_, xxl_address(place));
      server_.xxl_surroundings().add(node);
      node.start();
    }
    Operator the_operator(stage_, server_);
    const Faults faults(stage_, server_, hosts_, xxl_hosts_);
    stage_.timeline.run_until(stage_.mix.storm + 1s);
    stage_.trace("the storm is over");
    the_operator.make_amends();
    await_ends();
  }

  // The jobs go on meanwhile: pausing them would cancel a run that is stuck, and hide it.
  void await_ends() {
    const Seq last = checker_.records().book.seq;
    const Micros began = stage_.now();
    stage_.timeline.run_until(began + kCalmMin);
    while (const std::optional<std::string> open = checker_.unfinished_since(last)) {
      RETICK_PROMISE("every run ends", stage_.now() - began < kCalmMax, "{} is still open", *open);
      stage_.timeline.run_until(stage_.now() + 1s);
    }
    RETICK_PROMISE("every run ends", stage_.now() - checker_.records().book.now.time < kCalmMin,
                   "the journal has fallen silent");
  }

  Stage stage_;
  Checker checker_{stage_};
  ServerNode server_{stage_, checker_};
  std::deque<ExecutorNode> hosts_;
  std::deque<XxlNode> xxl_hosts_;
};

}  // namespace

Outcome simulate(std::uint64_t seed, bool trace) { return Simulation(seed, trace).run(); }

}  // namespace retick::sim
