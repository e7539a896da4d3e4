#include "tools/cli/service/local_executor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/files.h"
#include "base/quote.h"
#include "executor/options.h"
#include "server/data_folder.h"

namespace retick::cli {
namespace {

// Counts the requests to stop. The supervisor's end counts only as a first one: a service manager signals the server
// and its executor together, and that must not end the runs.
class StopRequests {
 public:
  explicit StopRequests(bool supervised) : supervised_(supervised) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC));
  }

  int count() const { return std::max(signal_count_, orphaned_ ? 1 : 0); }

  // Until there is a request or interrupt() is called.
  void wait() {
    std::array<pollfd, 3> files{{{signals_.get(), POLLIN, 0},
                                 {supervised_ && !orphaned_ ? STDIN_FILENO : -1, POLLIN, 0},
                                 {interrupts_.get(), POLLIN, 0}}};
    poll(files.data(), files.size(), /*timeout=*/-1);
    if (signalfd_siginfo info; files[0].revents != 0 && read(signals_.get(), &info, sizeof info) > 0) ++signal_count_;
    if (files[1].revents != 0) orphaned_ = true;
    if (eventfd_t ignored = 0; files[2].revents != 0) eventfd_read(interrupts_.get(), &ignored);
  }

  void interrupt() const { eventfd_write(interrupts_.get(), 1); }

 private:
  const bool supervised_;
  Fd signals_;
  Fd interrupts_{eventfd(0, EFD_CLOEXEC)};
  int signal_count_ = 0;
  bool orphaned_ = false;
};

}  // namespace

std::filesystem::path state_folders(const std::filesystem::path& data, const std::string& group) {
  return data / "executors" / group;
}

Result<ExecutorOptions> local_options(const std::filesystem::path& data, ExecutorOptions options) {
  if (options.token.empty() && options.token_file.empty()) options.token_file = executor_token_file(data);
  const bool state_given = !options.state.empty();
  if (!state_given) options.state = data;
  RETICK_LET(resolved, executor::resolve_options(std::move(options)));
  if (state_given) return resolved;
  for (const std::string& part : {resolved.group, resolved.name}) {
    if (part.contains('/') || part == "." || part == "..") {
      return fail("{} cannot name a folder; choose another name, or give --state DIR", quote(part));
    }
  }
  resolved.state = state_folders(resolved.state, resolved.group) / resolved.name;
  return resolved;
}

Result<> run_executor(ExecutorProgram program) {
  program.options.handle_signals = false;
  StopRequests requests(program.supervised);
  Executor executor(std::move(program.options));
  const std::jthread watcher([&](const std::stop_token& done) {
    const std::stop_callback wake(done, [&] { requests.interrupt(); });
    for (int stops = 0; !done.stop_requested(); requests.wait()) {
      for (; stops < requests.count(); ++stops) executor.stop();
    }
  });
  return executor.run();
}

}  // namespace retick::cli
