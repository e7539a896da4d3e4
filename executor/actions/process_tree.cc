#include "executor/actions/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <iterator>
#include <memory>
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

struct Member {
  pid_t session = 0;
  pid_t process = 0;
};
using Members = std::vector<Member>;  // By session.

Members scan_processes() {
  Members members;
  for (const auto& path : list_folder("/proc")) {
    const auto process = parse_number<pid_t>(path.filename().native());
    if (process) members.push_back({getsid(*process), *process});
  }
  std::ranges::sort(members, {}, &Member::session);
  return members;
}

// Finding a session's processes takes a scan of all the host's. So threads that ask at the same time share one, or
// stopping N runs at once would take N scans of N processes.
class Census {
 public:
  // Of a scan that began after the call.
  std::shared_ptr<const Members> take() {
    std::unique_lock lock(mutex_);
    const std::uint64_t wanted = begun_ + 1;
    scanned_.wait(lock, [&] { return ended_ >= wanted || ended_ == begun_; });
    if (ended_ >= wanted) return last_;
    ++begun_;
    lock.unlock();
    auto members = std::make_shared<const Members>(scan_processes());
    lock.lock();
    last_ = std::move(members);
    ++ended_;
    scanned_.notify_all();
    return last_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable scanned_;
  std::uint64_t begun_ = 0;
  std::uint64_t ended_ = 0;
  std::shared_ptr<const Members> last_;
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
  const std::shared_ptr<const Members> members = census.take();
  std::vector<pid_t> processes;
  for (const pid_t session : sessions) {
    for (const Member& member : std::ranges::equal_range(*members, session, {}, &Member::session)) {
      // The scan is some milliseconds old.
      if (getsid(member.process) == session && start_time_of(member.process)) processes.push_back(member.process);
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
