#include "executor/actions/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <set>
#include <sstream>

#include "base/clock.h"
#include "base/files.h"
#include "executor/listing.h"

namespace retick::executor {
namespace {

void signal_groups(const std::vector<pid_t>& processes, int signal) {
  std::set<pid_t> groups;
  for (const pid_t process : processes) groups.insert(getpgid(process));
  for (const pid_t group : groups) {
    if (group > 1) killpg(group, signal);
  }
}

}  // namespace

std::optional<std::uint64_t> start_time_of(pid_t process) {
  // The numbers that proc(5) gives these fields, less the two that end with the program's name.
  constexpr std::size_t kState = 0;
  constexpr std::size_t kThreads = 17;
  constexpr std::size_t kStartTime = 19;
  const auto stat = read_file(fmt::format("/proc/{}/stat", process));
  if (!stat) return std::nullopt;
  std::istringstream text(stat->substr(stat->rfind(')') + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(text), {}};
  if (fields.size() <= kStartTime || (fields[kState] == "Z" && fields[kThreads] == "1")) return std::nullopt;
  return parse_number<std::uint64_t>(fields[kStartTime]);
}

std::vector<pid_t> processes_in(const std::vector<pid_t>& sessions) {
  std::vector<pid_t> processes;
  for (const auto& path : list_folder("/proc")) {
    const auto process = parse_number<pid_t>(path.filename().native());
    if (process && std::ranges::count(sessions, getsid(*process)) > 0 && start_time_of(*process)) {
      processes.push_back(*process);
    }
  }
  return processes;
}

void end_sessions(const std::vector<pid_t>& sessions, Millis patience, const std::function<void(Millis)>& wait) {
  const Micros began = system_clock().steady();
  std::vector<pid_t> processes = processes_in(sessions);
  signal_groups(processes, SIGTERM);
  signal_groups(processes, SIGCONT);  // A suspended process would never see the TERM.
  for (Millis pause{2}; !processes.empty(); pause = std::min(pause * 2, Millis{100})) {
    wait(pause);
    processes = processes_in(sessions);
    // One that forks and exits can slip through a single scan.
    if (processes.empty()) processes = processes_in(sessions);
    const Micros waited = system_clock().steady() - began;
    if (waited >= kKillDelay) signal_groups(processes, SIGKILL);
    if (waited >= patience) return;
  }
}

}  // namespace retick::executor
