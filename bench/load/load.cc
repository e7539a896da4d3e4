#include "bench/load/load.h"

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/time_text.h"
#include "bench/load/chores.h"
#include "bench/load/fleets/fleets.h"
#include "bench/load/measures.h"
#include "tests/harness/wait.h"

namespace retick::bench {
namespace {

using namespace std::chrono_literals;
using Processes = std::vector<std::unique_ptr<Process>>;

constexpr std::int64_t kJobsPerRequest = 10'000;

Instant now() { return wall_instant(system_clock()); }
void sleep_until(Instant time) { std::this_thread::sleep_for(time - now()); }
double ratio(auto part, auto whole) { return static_cast<double>(part) / static_cast<double>(whole); }

std::unique_ptr<ServerProcess> start_server(const Plan& plan) {
  if (plan.sync_delay_ms > 0) {
    setenv("FAULTY_DISK_DELAY_MS", std::to_string(plan.sync_delay_ms).c_str(), 1);
    setenv("LD_PRELOAD", built_program("faulty_disk.so").c_str(), 1);
  }
  auto server = std::make_unique<ServerProcess>((plan.upkeep ? Chores::server_flags() : Words()) +
                                                (plan.fleet == Fleet::xxl ? Words{"--xxl-token", kXxlToken} : Words()));
  unsetenv("LD_PRELOAD");
  return server;
}

// `keys(job)` gives its keys as JSON, but for the name and the action.
void create_jobs(const ServerProcess& server, std::int64_t jobs, const std::function<std::string(std::int64_t)>& keys) {
  const Instant began = now();
  std::string body;
  for (std::int64_t job = 0; job < jobs; ++job) {
    body += fmt::format(R"({}{{"name":"job-{}","handler":"no-op",{}}})", body.empty() ? '[' : ',', job, keys(job));
    if ((job + 1) % kJobsPerRequest != 0 && job + 1 != jobs) continue;
    const ApiReply reply = server.call("POST", "jobs", std::exchange(body, {}) + "]");
    if (reply.status != 201) throw std::runtime_error("the jobs were refused: " + reply.body);
  }
  fmt::print("  jobs created in       {:.2f} s\n", ratio((now() - began).count(), 1000));
}

// Returns how many runs are due in the measured time.
std::int64_t create_load(const ServerProcess& server, const Plan& plan, Instant start) {
  const std::string placement = plan.fleet == Fleet::crowd ? R"(,"route":"broadcast")"
                                : plan.fleet == Fleet::xxl ? fmt::format(R"(,"group":"{}")", kXxlGroup)
                                                           : "";
  std::int64_t slots = 0;
  create_jobs(server, plan.jobs, [&](std::int64_t job) {
    const Instant first = start + (plan.burst ? 0ms : plan.period() * job / plan.jobs);
    const auto before = [&](Instant time) { return std::max(0ms, time - first + plan.period() - 1ms) / plan.period(); };
    slots += before(plan.to) - before(plan.from);
    return fmt::format(R"("every":"{}ms","start":"{}","end":"{}"{})", plan.period().count(), format_instant(first),
                       format_instant(std::max(first, plan.to)), placement);
  });
  return slots * plan.runs_per_slot();
}

std::filesystem::path lateness_file(const ServerProcess& server, std::size_t process) {
  return server.scratch(fmt::format("{}.late", process));
}

Processes start_executors(const ServerProcess& server, const Plan& plan) {
  Processes processes(plan.fleet == Fleet::sdk ? plan.executors : 1);
  for (std::size_t number = 0; number < processes.size(); ++number) {
    const std::string name = fmt::format("no-op-{}", number);
    processes[number] = std::make_unique<Process>(
        Words{built_program("load_bench"), "executors", std::to_string(std::to_underlying(plan.fleet)),
              std::to_string(plan.executors), std::to_string(to_ms(plan.from)), std::to_string(to_ms(plan.to)),
              lateness_file(server, number)},
        Words{"RETICK_SERVER=" + server.url(), "RETICK_TOKEN=" + server.admin_token(), "RETICK_NAME=" + name,
              "RETICK_STATE=" + server.scratch(name).string()});
  }
  if (!wait_until([&] { return std::ssize(server.list("executors")) == plan.executors; })) {
    throw std::runtime_error("the executors did not connect: " + processes.back()->err());
  }
  return processes;
}

std::vector<std::int32_t> collect_lateness(const ServerProcess& server, const Processes& processes) {
  std::vector<std::int32_t> late_us;
  for (std::size_t number = 0; number < processes.size(); ++number) {
    if (const Finished ended = processes[number]->stop(SIGTERM); ended.code != 0) throw std::runtime_error(ended.err);
    std::ifstream file(lateness_file(server, number), std::ios::binary);
    for (std::int32_t late = 0; file.read(reinterpret_cast<char*>(&late), sizeof late);) late_us.push_back(late);
  }
  return late_us;
}

// Says whether all runs succeeded.
bool report_journal(const ServerProcess& server, const Plan& plan, std::int64_t due) {
  Journalled journalled = read_journal(server.data(), plan);
  const auto done = std::ssize(journalled.closed_us);
  const auto prompt = std::ranges::count_if(journalled.closed_us, [](std::int32_t us) { return us <= 1'000'000; });
  fmt::print("  succeeded             {:.0f} runs/s: {} of {}, {:.2f}% within 1 s\n", ratio(done, plan.seconds), done,
             due, 100 * ratio(prompt, due));
  fmt::print("  due to result         {}\n", percentiles(journalled.closed_us));
  fmt::print("  journal               {:.0f} bytes a run, {:.1f} runs a commit\n",
             ratio(journalled.bytes, journalled.runs), ratio(journalled.runs, journalled.commits));
  return done == due;
}

void print_heading(const Plan& plan) {
  fmt::print("\n{} slots/s from {} jobs {}, {} {}executor(s){}, {} s, every event synced{}\n", plan.rate, plan.jobs,
             plan.burst ? "due at one instant" : "spread evenly", plan.executors,
             plan.fleet == Fleet::xxl ? "XXL-JOB " : "", plan.fleet == Fleet::crowd ? " by broadcast" : "",
             plan.seconds, plan.sync_delay_ms > 0 ? fmt::format(" {} ms more slowly", plan.sync_delay_ms) : "");
}

}  // namespace

bool measure_load(Plan plan) {
  print_heading(plan);
  const auto server = start_server(plan);
  const Instant start = now() + 1s + Millis{plan.jobs / 50 + plan.executors * (plan.fleet == Fleet::sdk ? 50 : 2)};
  plan.from = start + 2s;
  plan.to = plan.from + std::chrono::seconds{plan.seconds};
  const Processes executors = start_executors(*server, plan);
  const std::int64_t due = create_load(*server, plan, start);

  const pid_t pid = server->process().pid();
  sleep_until(plan.from);
  std::optional<Chores> chores;
  if (plan.upkeep) chores.emplace(*server, plan.jobs);
  const Micros cpu_before = cpu_time(pid);
  std::int64_t heap = 0;
  for (Instant sample = plan.from; sample < plan.to; heap = std::max(heap, heap_mib(pid))) sleep_until(sample += 250ms);
  const Micros cpu = cpu_time(pid) - cpu_before;
  const bool chores_done = !chores || chores->finish();
  sleep_until(plan.to + 2s);
  std::vector<std::int32_t> late_us = collect_lateness(*server, executors);
  server->kill();
  // Pruning has taken most of the results out of the journal.
  const bool all_succeeded = plan.upkeep || report_journal(*server, plan, due);
  const Instant restarting = now();
  server->start();

  fmt::print("  server                {:.2f} us of CPU a run, at most {} MiB of heap, ready {} ms after kill -9\n",
             ratio(cpu.count(), due), heap, (now() - restarting).count());
  fmt::print("  delivered             {} of {}\n", late_us.size(), due);
  fmt::print("  lateness at executor  {}\n", percentiles(late_us));
  if (!plan.curve.empty()) write_curve(plan.curve, late_us);
  return all_succeeded && chores_done && std::ssize(late_us) == due;
}

bool measure_idle(const Plan& plan) {
  fmt::print("\n{} daily jobs, none of them due, {} executor(s), {} s\n", plan.jobs, plan.executors, plan.seconds);
  const auto server = start_server(plan);
  const Processes executors = start_executors(*server, plan);
  const std::int64_t first_s = (to_ms(now()) / 1000) + 3600;
  create_jobs(*server, plan.jobs, [&](std::int64_t job) {
    const std::int64_t at_s = first_s + (job * 20 * 3600 / plan.jobs);
    return fmt::format(R"("zone":"UTC","cron":"{} {} {} * * ?")", at_s % 60, at_s / 60 % 60, at_s / 3600 % 24);
  });
  const pid_t pid = server->process().pid();
  std::this_thread::sleep_for(5s);  // For the snapshot and the index that the new jobs cause.
  const Micros before = cpu_time(pid);
  std::this_thread::sleep_for(std::chrono::seconds{plan.seconds});
  fmt::print("  server                {:.3f}% of a core, {} MiB of heap\n",
             ratio((cpu_time(pid) - before).count(), plan.seconds * 10'000), heap_mib(pid));
  return server->list("runs").empty();
}

}  // namespace retick::bench
