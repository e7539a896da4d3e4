#include "tools/cli/service/supervisor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ranges>

#include "base/files.h"
#include "base/spawn.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/service/local_executor.h"
#include "tools/cli/service/logging.h"

namespace retick::cli {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr std::size_t kStandInsMax = 32;
constexpr Millis kTurn = 100ms;
constexpr Millis kStandInDelay = 1s;  // An idle child is gone well within this.
constexpr Millis kRestartDelayMax = 10s;

// A name with its state folder, and this server's child on it, if any.
struct Seat {
  std::string name;
  bool wanted = false;
  pid_t child = 0;
  Fd socket;
  bool dismissed = false;
  SteadyClock::time_point changed;  // When a child last started or ended.
  Millis restart_delay{0};
};

class Supervisor {
 public:
  Supervisor(const Arguments& arguments, std::filesystem::path data, const std::string& name)
      : log_level_(arguments.text("log-level", "info")), data_(std::move(data)), seats_(1 + kStandInsMax) {
    for (std::size_t i = 0; i < seats_.size(); ++i) {
      seats_[i].name = i == 0 ? name : fmt::format("{}-stand-in-{}", name, i);
      std::error_code absent;
      seats_[i].wanted = i == 0 || std::filesystem::exists(folder(seats_[i]), absent);
    }
  }

  void run(const std::stop_token& stop) {
    const Fd wake(eventfd(0, EFD_CLOEXEC));
    const std::stop_callback on_stop(stop, [&] { eventfd_write(wake.get(), 1); });
    while (!stop.stop_requested()) {
      for (Seat& seat : seats_) start_if_due(seat);
      add_stand_in_if_needed();
      dismiss_needless_stand_ins();
      wait(wake);
    }
  }

 private:
  std::filesystem::path folder(const Seat& seat) const { return state_folders(data_, "default") / seat.name; }
  static bool working(const Seat& seat) { return seat.child != 0 && !seat.dismissed; }

  bool held_by_another(const Seat& seat) const {
    if (seat.child != 0) return false;
    const Result<Fd> lock = try_lock_folder(folder(seat));
    return lock && !*lock;
  }

  void start_if_due(Seat& seat) {
    if (!seat.wanted || seat.child != 0 || SteadyClock::now() < seat.changed + seat.restart_delay) return;
    if (held_by_another(seat)) return;
    seat.changed = SteadyClock::now();
    if (const Result<> started = start(seat); !started) {
      log_warning(fmt::format("the executor did not start: {}", started.error().message));
      seat.restart_delay = kRestartDelayMax;
    }
  }

  Result<> start(Seat& seat) const {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("open", "a socket");
    Fd ours(ends[0]);
    const Fd theirs(ends[1]);
    RETICK_LET(child, spawn("/proc/self/exe",
                            {"retick", "executor", "--supervised", "--data", data_, "--name", seat.name, "--log-level",
                             log_level_},
                            {theirs.get(), theirs.get(), theirs.get()}));
    seat.child = child;
    seat.socket = std::move(ours);
    seat.dismissed = false;
    log_info(fmt::format("started the executor {} as process {}", seat.name, child));
    return {};
  }

  void add_stand_in_if_needed() {
    const auto usable = [&](const Seat& seat) {
      return working(seat) || (seat.wanted && seat.child == 0 && !held_by_another(seat));
    };
    if (std::ranges::any_of(seats_, usable)) {
      blocked_since_.reset();
      return;
    }
    if (!blocked_since_) blocked_since_ = SteadyClock::now();
    const auto vacant = std::ranges::find(seats_, false, &Seat::wanted);
    if (vacant == seats_.end() || SteadyClock::now() < *blocked_since_ + kStandInDelay) return;
    blocked_since_.reset();
    if (flag_at(listed(seats_[0]), "drained")) return;  // An operator wants no new runs here.
    log_info(
        fmt::format("an earlier executor still uses {}, so {} stands in", folder(seats_[0]).string(), vacant->name));
    vacant->wanted = true;
  }

  void dismiss_needless_stand_ins() {
    const Seat* first = nullptr;
    for (Seat& seat : seats_ | std::views::filter(working)) {
      if (first == nullptr) {
        first = &seat;
      } else if (connected(*first) && connected(seat)) {
        shutdown(seat.socket.get(), SHUT_WR);
        seat.dismissed = true;
      }
    }
  }

  // What the server says of the seat's executor; empty if it says nothing.
  Object listed(const Seat& seat) const {
    Outcome<Client> client = Client::open(Target{.url = folder_address(data_), .data = data_});
    if (!client) return {};
    for (Object& executor :
         all_items(api_pages(*client, "executors", {{"group", "default"}})).value_or(std::vector<Object>())) {
      if (text_at(executor, "name") == seat.name) return std::move(executor);
    }
    return {};
  }

  // An earlier child on the seat would be leaving.
  bool connected(const Seat& seat) const {
    const Object executor = listed(seat);
    return text_at(executor, "presence") == "connected" && !flag_at(executor, "leaving");
  }

  void wait(const Fd& wake) {
    std::vector<pollfd> files;
    files.reserve(seats_.size() + 1);
    for (const Seat& seat : seats_) files.push_back({seat.socket.get(), POLLIN, 0});
    files.push_back({wake.get(), POLLIN, 0});
    const bool settled = working(seats_[0]) && std::ranges::count(seats_, true, &Seat::wanted) == 1;
    poll(files.data(), files.size(), settled ? -1 : static_cast<int>(kTurn.count()));
    for (std::size_t i = 0; i < seats_.size(); ++i) {
      if (files[i].revents != 0) relay_log(seats_[i]);
    }
  }

  void relay_log(Seat& seat) {
    std::array<char, 65'536> bytes;
    const ssize_t size = read(seat.socket.get(), bytes.data(), bytes.size());
    if (size > 0) {
      std::fwrite(bytes.data(), 1, static_cast<std::size_t>(size), stderr);
    } else if (size == 0 || errno != EINTR) {
      on_child_ended(seat);
    }
  }

  void on_child_ended(Seat& seat) {
    seat.socket = Fd();
    const int code = reap(std::exchange(seat.child, 0));
    if (seat.dismissed && code == 0 && text_at(listed(seat), "active") == "0") {
      std::error_code kept_for_the_next_server;
      std::filesystem::remove_all(folder(seat), kept_for_the_next_server);
      seat.wanted = false;
      log_info(fmt::format("{} is no longer needed, and has left", seat.name));
      return;
    }
    const auto now = SteadyClock::now();
    const bool lasted = now - std::exchange(seat.changed, now) > kRestartDelayMax;
    seat.restart_delay = lasted ? kTurn : std::clamp(seat.restart_delay * 2, kTurn, kRestartDelayMax);
    log_warning(fmt::format("the executor {} ended with code {}; starting it again", seat.name, code));
  }

  const std::string log_level_;
  const std::filesystem::path data_;
  std::vector<Seat> seats_;  // The executor proper, then its stand-ins.
  std::optional<SteadyClock::time_point> blocked_since_;
};

}  // namespace

std::jthread supervise_executor(const Arguments& arguments, const std::filesystem::path& data) {
  const Result<ExecutorOptions> options = local_options(data, {.group = "default"});
  if (!options) {
    log_warning(fmt::format("the executor did not start: {}", options.error().message));
    return {};
  }
  return std::jthread([supervisor = Supervisor(arguments, data, options->name)](const std::stop_token& stop) mutable {
    supervisor.run(stop);
  });
}

}  // namespace retick::cli
