// Runs each file in scenarios/, whose README.md has the language.
#include <boost/algorithm/string/replace.hpp>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/time_text.h"
#include "history/describe.h"
#include "tests/support/must.h"
#include "tests/world/commands.h"
#include "tests/world/replays.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

const fs::path kFolder = "tests/engine/scenarios";

class Scenario {
 public:
  Scenario() {
    world_.on_durable = [this](const Batch& batch) {
      Instant time = wall_of(batch.events.opening);
      batch.events.for_each([&](const Event& event) {
        if (const auto* tick = event.as<event::Tick>()) time = wall_of(*tick);
        note(event, time);
      });
    };
    world_.on_start = [this](const std::string& executor, const wire::Dispatch& run) { note_start(executor, run); };
  }

  // The file as it should be: its comments and commands, each command followed by what it led to.
  std::string run(const std::string& file) {
    std::istringstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (line.empty() || line[0] == '#' || line[0] == '>') transcript_ += line + "\n";
      if (line.starts_with("> ")) carry_out(line.substr(2));
    }
    return transcript_;
  }

  const World& world() const { return world_; }

 private:
  void carry_out(const std::string& line) {
    std::istringstream words(line);
    std::string verb;
    std::string word;
    words >> verb;
    if (verb == "show") {
      for (shown_.clear(); words >> word;) shown_.insert(word);
    } else if (verb == "tally") {
      for (const auto& [what, count] : std::exchange(tally_, {})) print(fmt::format("{:6} {}", count, what));
    } else if (verb == "until" && words >> word) {
      const Instant time = parse_instant(word.contains('-') ? word : kDay + word + "Z", "UTC", {}).value();
      world_.pass(time.time_since_epoch() - world_.clock.wall());
    } else {
      if (const std::string refusal = steer(world_, line); !refusal.empty()) print("refused: " + refusal);
      world_.settle();
    }
  }

  void print(std::string line) {
    boost::replace_all(line, kDay, "");
    transcript_ += line + "\n";
  }

  void note(const Event& event, Instant time) {
    if (const auto* save = event.as<command::SaveJob>()) {
      jobs_[save->job()] = view(flatbuffers::GetRoot<JobSpec>(save->spec()->data())->name());
    }
    if (const auto* added = event.as<command::Register>()) executors_[added->executor()] = view(added->name());
    const Names names{.job = [&](JobId id) { return jobs_[id]; },
                      .executor = [&](ExecutorId id) { return executors_[id]; }};
    const std::string kind(kind_name(event));
    if (shown_.contains(kind)) print(format_instant(time) + " " + event_line(event, names));

    if (const auto* triggered = event.as<event::Triggered>()) {
      count(triggered->job(), fmt::format("triggered {}", EnumNameCause(triggered->cause())));
    } else if (const auto* skipped = event.as<event::Skipped>()) {
      count(skipped->job(), fmt::format("skipped {}", EnumNameReason(skipped->reason())), skipped->count());
    } else if (const auto* closed = event.as<event::Closed>()) {
      const std::string reason =
          closed->reason() == Reason::none ? "" : std::string(" ") + EnumNameReason(closed->reason());
      count(closed->job(), EnumNameStatus(closed->status()) + reason);
    }
  }

  void note_start(const std::string& executor, const wire::Dispatch& run) {
    const Instant now = wall_instant(world_.clock);
    count(run.job(), "started on " + executor + (now - instant(run.due_ms()) >= Millis{1'000} ? " late" : ""));
    if (!shown_.contains("starts")) return;
    std::string line =
        fmt::format("{} {} starts run={} job={} due={}", format_instant(now), executor, std::to_underlying(run.run()),
                    view(run.job_name()), format_instant(instant(run.due_ms())));
    if (run.attempt() > 1) line += fmt::format(" attempt={}", run.attempt());
    if (run.shards() > 1) line += fmt::format(" shard={}/{}", run.shard(), run.shards());
    if (run.param() != nullptr) line += fmt::format(" param=\"{}\"", view(run.param()));
    for (const wire::ParentResult* parent : tables(run.parents())) {
      line += fmt::format(" {}[{}]=\"{}\"", view(parent->job()), parent->shard(), view(parent->message()));
    }
    print(line);
  }

  // Jobs that were added together are counted together.
  void count(JobId job, const std::string& what, std::uint64_t times = 1) {
    tally_[jobs_[job].substr(0, jobs_[job].find_first_of("0123456789")) + ": " + what] += times;
  }

  static inline const std::string kDay = "2027-01-05T";
  World world_{parse_instant(kDay + "09:00:00Z", "UTC", {}).value()};
  std::set<std::string> shown_;
  std::map<JobId, std::string> jobs_;
  std::map<ExecutorId, std::string> executors_;
  std::map<std::string, std::uint64_t> tally_;
  std::string transcript_;
};

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kFolder)) {
    if (entry.path().extension() == ".txt") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class ScenarioTest : public testing::TestWithParam<std::string> {};

TEST_P(ScenarioTest, LeadsToTheExpectedEventsAndReplays) {
  const fs::path path = kFolder / (GetParam() + ".txt");
  const std::string expected = read_file(path).value();
  Scenario scenario;
  const std::string actual = scenario.run(expected);
  if (std::getenv("RETICK_REWRITE_SCENARIOS") != nullptr) std::ofstream(path) << actual;
  EXPECT_EQ(actual, expected);
  EXPECT_NO_THROW(must(check_replay(scenario.world().log.batches(), /*snapshots=*/100)));
}

INSTANTIATE_TEST_SUITE_P(All, ScenarioTest, testing::ValuesIn(scenario_names()),
                         [](const auto& scenario) { return scenario.param; });

}  // namespace
}  // namespace retick
