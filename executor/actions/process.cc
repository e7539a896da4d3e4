#include "executor/actions/process.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/clock.h"
#include "executor/actions/child.h"
#include "executor/actions/last_line.h"
#include "executor/actions/process_tree.h"
#include "executor/actions/survivors.h"

namespace retick::executor {
namespace {

// For output still on its way through a filter, such as `> >(tee log)`, when the command exits.
constexpr Millis kLastOutputDelay{500};
constexpr int kNoTimeout = -1;
constexpr int kSignalledExitBase = 128;  // As shells report it.

class Watcher {
 public:
  Watcher(Child child, RunOutput& output) : child_(std::move(child)), output_(output) {}

  // False if `stopped` became readable first.
  bool follow_to_exit(const Fd& stopped) {
    while (child_.ended) {
      if (poll_once(kNoTimeout, stopped.get()) && child_.ended) return false;
    }
    return true;
  }

  void end_everything() {
    end_sessions({child_.id}, kWaitMax, [this](Millis pause) { follow(pause, /*to_end_of_output=*/false); });
    while (child_.ended) poll_once(kNoTimeout);
  }

  // Does not wait for background processes, though they may hold the pipes open.
  void collect_last_output() {
    follow(kLastOutputDelay, /*to_end_of_output=*/true);
    if (killpg(child_.id, 0) == 0 && !processes_in({child_.id}).empty()) {
      output_.write("[retick: the command left processes running. They are not part of this run any more.]\n");
    }
  }

  Outcome outcome() const {
    if (!status_) return {.status = Status::lost, .message = "something else in this program reaped the process"};
    if (*status_ == 0) return {.status = Status::succeeded, .message = std::string(out_.text())};
    const std::string_view line = err_.text().empty() ? out_.text() : err_.text();
    if (WIFEXITED(*status_))
      return failure(WEXITSTATUS(*status_), fmt::format("exit status {}", WEXITSTATUS(*status_)), line);
    const int signal = WTERMSIG(*status_);
    const char* name = sigabbrev_np(signal);
    return failure(kSignalledExitBase + signal,
                   name != nullptr ? fmt::format("signal {} (SIG{})", signal, name) : fmt::format("signal {}", signal),
                   line);
  }

 private:
  static Outcome failure(int exit_code, std::string_view summary, std::string_view line) {
    return {.exit_code = static_cast<std::int16_t>(exit_code), .message = with_detail(summary, line)};
  }

  void follow(Millis duration, bool to_end_of_output) {
    const Micros until = system_clock().steady() + duration;
    while (duration > Millis{0} && (!to_end_of_output || child_.out || child_.err)) {
      poll_once(static_cast<int>(duration.count()));
      duration = std::chrono::ceil<Millis>(until - system_clock().steady());
    }
  }

  // Whether `other` is readable.
  bool poll_once(int timeout_ms, int other = -1) {
    std::array<pollfd, 4> polled{
        {{child_.out.get(), POLLIN}, {child_.err.get(), POLLIN}, {child_.ended.get(), POLLIN}, {other, POLLIN}}};
    if (poll(polled.data(), polled.size(), timeout_ms) <= 0) return false;
    if (polled[0].revents != 0) read_from(child_.out, out_);
    if (polled[1].revents != 0) read_from(child_.err, err_);
    if (polled[2].revents != 0) reap();
    return polled[3].revents != 0;
  }

  void read_from(Fd& pipe, LastLine& line) {
    std::array<char, 65536> block;
    const ssize_t size = TEMP_FAILURE_RETRY(read(pipe.get(), block.data(), block.size()));
    if (size <= 0) {
      pipe = Fd();
      return;
    }
    const std::string_view bytes(block.data(), static_cast<std::size_t>(size));
    output_.write(bytes);
    line.add(bytes);
  }

  void reap() {
    if (int status = 0; TEMP_FAILURE_RETRY(waitpid(child_.id, &status, 0)) == child_.id) status_ = status;
    child_.ended = Fd();
  }

  Child child_;
  RunOutput& output_;
  LastLine out_;
  LastLine err_;
  std::optional<int> status_;
};

Result<Child> launch(const RunOrder& order, const Host& host, RunFiles& files) {
  const auto command = make_command(order, host, files);
  RETICK_TRY(command);
  auto child = spawn(*command);
  RETICK_TRY(child);
  // It runs all the same: on a full disk, this may be the job that makes room.
  if (const auto recorded = record_process(order, child->id, host, files); !recorded) {
    host.log.warn("{}; run {} would outlive a crash of this executor", recorded.error().message,
                  std::to_underlying(order.key.run));
  }
  child->release();
  return child;
}

}  // namespace

Outcome run_process(const RunOrder& order, const Host& host, RunOutput& output, const std::stop_token& stop) {
  const Fd stopped(eventfd(0, EFD_CLOEXEC));
  if (!stopped) return {.message = fail_errno("open", "an event descriptor").error().message};
  const std::stop_callback on_stop(stop, [&] { eventfd_write(stopped.get(), 1); });

  RunFiles files(host, order.key);
  auto child = launch(order, host, files);
  if (!child) return {.message = child.error().message};

  Watcher watcher(std::move(*child), output);
  const bool exited = watcher.follow_to_exit(stopped);
  if (!exited) watcher.end_everything();
  watcher.collect_last_output();
  Outcome outcome = watcher.outcome();
  if (!exited) outcome.status = Status::killed;
  return outcome;
}

}  // namespace retick::executor
