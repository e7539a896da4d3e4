#include "executor/actions/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iterator>
#include <mutex>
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

// Finding a session's processes takes a scan of all the host's. So threads that ask at the same time share one, or
// stopping N runs at once would take N scans of N processes.
class Census {
 public:
  // As a scan that began after the call found them.
  std::vector<pid_t> members_of(const std::vector<pid_t>& sessions) {
    const std::uint64_t scans_before = scans_begun_;
    const std::scoped_lock lock(mutex_);
    if (scans_begun_ == scans_before) scan();
    std::vector<pid_t> processes;
    for (const pid_t session : sessions) {
      std::ranges::transform(std::ranges::equal_range(members_, session, {}, &Member::session),
                             std::back_inserter(processes), &Member::process);
    }
    return processes;
  }

 private:
  struct Member {
    pid_t session = 0;
    pid_t process = 0;
  };

  void scan() {
    ++scans_begun_;
    members_.clear();
    for (const auto& path : list_folder("/proc")) {
      const auto process = parse_number<pid_t>(path.filename().native());
      if (process) members_.push_back({getsid(*process), *process});
    }
    std::ranges::sort(members_, {}, &Member::session);
  }

  std::atomic<std::uint64_t> scans_begun_ = 0;
  std::mutex mutex_;
  std::vector<Member> members_;
};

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
  static Census& census = *new Census;  // Never destroyed: a run that would not stop may outlive main().
  std::vector<pid_t> processes = census.members_of(sessions);
  // The scan is some milliseconds old.
  std::erase_if(processes, [&](pid_t process) {
    return std::ranges::count(sessions, getsid(process)) == 0 || !start_time_of(process);
  });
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
