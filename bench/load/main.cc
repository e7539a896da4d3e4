// Measures the whole path: a real server with syncing on, and no-op executors in processes of their own.
// Every time counts from the due instant, so a stall cannot hide.
#include <getopt.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/clock.h"
#include "base/time_text.h"
#include "bench/load/measures.h"
#include "bench/load/no_op_executor.h"
#include "tests/harness/server_process.h"
#include "tests/harness/wait.h"

namespace retick::bench {
namespace {

using namespace std::chrono_literals;

constexpr const char* kUsage = R"(usage: load_bench [--rate N] [--jobs N] [--executors N] [--seconds N] [--burst]

  --rate       runs a second (10000)
  --jobs       how many jobs share them (as many as the rate, so each runs every second)
  --executors  processes (1)
  --seconds    how long to measure (10)
  --burst      all jobs are due at one instant, and not spread evenly
)";

constexpr std::int64_t kJobsPerRequest = 10'000;

std::optional<Plan> read_plan(int argc, char** argv) {
  Plan plan;
  const std::array numbers{&plan.rate, &plan.jobs, &plan.executors, &plan.seconds};
  const std::array<option, 6> flags{{{"rate", required_argument, nullptr, 0},
                                     {"jobs", required_argument, nullptr, 1},
                                     {"executors", required_argument, nullptr, 2},
                                     {"seconds", required_argument, nullptr, 3},
                                     {"burst", no_argument, nullptr, 'b'}}};
  for (int flag = 0; (flag = getopt_long(argc, argv, "", flags.data(), nullptr)) != -1;) {
    if (flag == '?') return std::nullopt;
    if (flag == 'b') {
      plan.burst = true;
      continue;
    }
    *numbers.at(flag) = std::strtoll(optarg, nullptr, 10);
    if (*numbers.at(flag) <= 0) return std::nullopt;
  }
  if (plan.jobs == 0) plan.jobs = plan.rate;
  return optind == argc && plan.period() >= 10ms ? std::optional(plan) : std::nullopt;
}

Instant now() { return wall_instant(system_clock()); }
void sleep_until(Instant time) { std::this_thread::sleep_for(time - now()); }

// Returns how many slots are due in the measured time.
std::int64_t create_jobs(const ServerProcess& server, const Plan& plan, Instant start) {
  std::int64_t slots = 0;
  std::string body;
  for (std::int64_t job = 0; job < plan.jobs; ++job) {
    const Instant first = start + (plan.burst ? 0ms : plan.period() * job / plan.jobs);
    const auto before = [&](Instant time) { return std::max(0ms, time - first + plan.period() - 1ms) / plan.period(); };
    slots += before(plan.to) - before(plan.from);
    body += fmt::format(R"({}{{"name":"job-{}","handler":"no-op","every":"{}ms","start":"{}","end":"{}"}})",
                        body.empty() ? '[' : ',', job, plan.period().count(), format_instant(first),
                        format_instant(std::max(first, plan.to)));
    if ((job + 1) % kJobsPerRequest != 0 && job + 1 != plan.jobs) continue;
    const ApiReply reply = server.call("POST", "jobs", std::exchange(body, {}) + "]");
    if (reply.status != 201) throw std::runtime_error("the jobs were refused: " + reply.body);
  }
  return slots;
}

std::vector<std::unique_ptr<Process>> start_executors(const ServerProcess& server, const Plan& plan) {
  std::vector<std::unique_ptr<Process>> executors;
  for (std::int64_t number = 0; number < plan.executors; ++number) {
    const std::string name = fmt::format("no-op-{}", number);
    executors.push_back(
        std::make_unique<Process>(Words{built_program("load_bench"), "executor", std::to_string(to_ms(plan.from)),
                                        std::to_string(to_ms(plan.to)), server.scratch(name + ".late")},
                                  Words{"RETICK_SERVER=" + server.url(), "RETICK_TOKEN=" + server.admin_token(),
                                        "RETICK_NAME=" + name, "RETICK_STATE=" + server.scratch(name).string()}));
    if (!wait_until([&] { return server.executor_connected(name); })) throw std::runtime_error(executors.back()->err());
  }
  return executors;
}

std::vector<std::int32_t> collect_lateness(const ServerProcess& server,
                                           const std::vector<std::unique_ptr<Process>>& executors) {
  std::vector<std::int32_t> late_us;
  for (std::size_t number = 0; number < executors.size(); ++number) {
    if (const Finished ended = executors[number]->stop(SIGTERM); ended.code != 0) throw std::runtime_error(ended.err);
    std::ifstream file(server.scratch(fmt::format("no-op-{}.late", number)), std::ios::binary);
    for (std::int32_t late = 0; file.read(reinterpret_cast<char*>(&late), sizeof late);) late_us.push_back(late);
  }
  return late_us;
}

int measure(Plan plan) {
  fmt::print("\n{} runs/s from {} jobs {}, {} executor(s), {} s, every event synced\n", plan.rate, plan.jobs,
             plan.burst ? "due at one instant" : "spread evenly", plan.executors, plan.seconds);
  ServerProcess server;
  const Instant start = now() + 1s + Millis{plan.jobs / 50 + plan.executors * 50};
  plan.from = start + 2s;
  plan.to = plan.from + std::chrono::seconds{plan.seconds};
  const auto executors = start_executors(server, plan);
  const Instant creating = now();
  const std::int64_t due = create_jobs(server, plan, start);
  fmt::print("  jobs created in       {:.2f} s\n", static_cast<double>((now() - creating).count()) / 1000);

  const pid_t pid = server.process().pid();
  sleep_until(plan.from);
  const Micros cpu_before = cpu_time(pid);
  sleep_until(plan.to);
  const Micros cpu = cpu_time(pid) - cpu_before;
  const std::int64_t heap = heap_mib(pid);
  sleep_until(plan.to + 2s);
  std::vector<std::int32_t> late_us = collect_lateness(server, executors);
  server.kill();
  Journalled journalled = read_journal(server.data(), plan);
  const Instant restarting = now();
  server.start();
  const Millis restart = now() - restarting;

  const auto ratio = [](auto part, auto whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  const auto done = static_cast<std::int64_t>(journalled.closed_us.size());
  const auto prompt = std::ranges::count_if(journalled.closed_us, [](std::int32_t us) { return us <= 1'000'000; });
  fmt::print("  succeeded             {:.0f} runs/s: {} of {} slots, {:.2f}% within 1 s\n", ratio(done, plan.seconds),
             done, due, 100 * ratio(prompt, due));
  fmt::print("  lateness at executor  {}\n", percentiles(late_us));
  fmt::print("  due to result         {}\n", percentiles(journalled.closed_us));
  fmt::print("  server                {:.2f} us of CPU a run, {} MiB of heap, ready {} ms after kill -9\n",
             ratio(cpu.count(), done), heap, restart.count());
  fmt::print("  journal               {:.0f} bytes a run, {:.1f} runs a commit\n",
             ratio(journalled.bytes, journalled.runs), ratio(journalled.runs, journalled.commits));
  return done == due && std::ssize(late_us) == due ? 0 : 1;
}

}  // namespace
}  // namespace retick::bench

int main(int argc, char** argv) try {
  using namespace retick;
  if (argc == 5 && std::string_view(argv[1]) == "executor") {
    return bench::run_no_op_executor({.from = instant(std::stoll(argv[2])), .to = instant(std::stoll(argv[3]))},
                                     argv[4]);
  }
  const std::optional<bench::Plan> plan = bench::read_plan(argc, argv);
  if (plan) return bench::measure(*plan);
  fmt::print(stderr, "{}", bench::kUsage);
  return 2;
} catch (const std::exception& error) {
  fmt::print(stderr, "load_bench: {}\n", error.what());
  return 1;
}
