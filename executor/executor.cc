#include "executor/executor.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <xxhash.h>

#include <cerrno>
#include <csignal>

#include "base/clock.h"
#include "base/files.h"
#include "base/random.h"
#include "executor/actions/survivors.h"
#include "executor/folder_storage.h"
#include "executor/host_runner.h"
#include "executor/options.h"
#include "executor/server_dialer.h"
#include "executor/session/session.h"
#include "executor/sweeper.h"
#include "transport/timer.h"
#include "transport/watch.h"

namespace retick {
namespace executor {
namespace {

Result<Fd> lock_state(const std::filesystem::path& state) {
  RETICK_TRY(make_private_folder(state));
  auto lock = try_lock_folder(state);
  if (!lock || *lock) return lock;
  return fail("another executor is using {}; give this one its own --name or --state (RETICK_NAME, RETICK_STATE)",
              state.string());
}

// Commands inherit the limit, and some cannot cope with a high one, so it is raised no further than is needed.
void allow_descriptors(std::uint32_t concurrency, const Log& log) {
  constexpr rlim_t kPerRun = 9;  // While its command is being started.
  constexpr rlim_t kOwn = 64;
  const rlim_t needed = kOwn + kPerRun * concurrency;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed) return;
  limit.rlim_cur = std::min(needed, limit.rlim_max);
  if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == needed) return;
  log.warn("{} commands at once need {} open files, and the limit is {}; raise it or lower the concurrency",
           concurrency, needed, limit.rlim_max);
}

Result<Host> prepare_host(const ExecutorOptions& options) {
  const auto boot_id = read_file("/proc/sys/kernel/random/boot_id");
  RETICK_TRY(boot_id);
  Host host{.output = {options.state / "output", options.output_limit},
            .running = options.state / "running",
            .environment = inheritable_environment(),
            .boot = XXH3_64bits(boot_id->data(), boot_id->size()),
            .log = Log(options.logging)};
  RETICK_TRY(make_private_folder(host.output.root));
  RETICK_TRY(make_private_folder(host.running));

  if (options.builtin_actions) allow_descriptors(options.concurrency, host.log);

  // If whoever started us ignores SIGCHLD, the kernel would throw our children's exit statuses away.
  struct sigaction action{};
  sigaction(SIGCHLD, nullptr, &action);
  if (options.builtin_actions && action.sa_handler == SIG_IGN) std::ignore = std::signal(SIGCHLD, SIG_DFL);
  return host;
}

Result<> drive(Loop& loop, Session& session, const Fd& stops) {
  const FdWatch stop_watch(loop, stops.get(), [&] {
    if (eventfd_t one = 0; eventfd_read(stops.get(), &one) == 0) session.stop();
  });
  Timer wake(loop, [] {});
  const BeforeSleep turn(loop, [&] {
    session.turn();
    if (session.end()) return loop.stop();
    const Micros now = system_clock().steady();
    wake.arm(std::chrono::ceil<Millis>(std::clamp<Micros>(session.wake_at(), now, now + kWaitMax) - now));
  });
  loop.run();
  return *session.end();
}

Result<> serve(Loop& loop, const ExecutorOptions& options, Repertoire repertoire, const Fd& stops) {
  const auto dialer = make_server_dialer(loop, options);
  RETICK_TRY(dialer);
  const auto lock = lock_state(options.state);
  RETICK_TRY(lock);
  const auto host = prepare_host(options);
  RETICK_TRY(host);

  FolderStorage storage(loop, options.state, host->log);
  Ledger ledger(storage, host->boot);
  RETICK_TRY(ledger.load());
  settle_survivors(*host, ledger);

  Sweeper sweeper(loop, host->output, std::chrono::days{options.output_days}, options.output_total);
  HostRunner runner(loop, *host, std::move(repertoire), options.concurrency);
  Session session({options.name, options.group, random_id(), options.concurrency, options.drain_timeout}, **dialer,
                  system_clock(), ledger, runner, host->log);
  return drive(loop, session, stops);
}

}  // namespace
}  // namespace executor

struct Executor::Setup {
  ExecutorOptions options;
  executor::Repertoire repertoire;
  Fd stops{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE)};  // Counts the calls of stop().
  bool started = false;

  void add(std::string name, executor::Repertoire::Entry entry) {
    RETICK_CHECK(!started && entry.handler);
    const bool name_is_new = repertoire.handlers.emplace(std::move(name), std::move(entry)).second;
    RETICK_CHECK(name_is_new);
  }
};

Executor::Executor(ExecutorOptions options) : setup_(std::make_unique<Setup>()) {
  setup_->repertoire.builtin_actions = options.builtin_actions;
  setup_->options = std::move(options);
}

Executor::~Executor() = default;

void Executor::handle(std::string name, Handler handler) { setup_->add(std::move(name), {std::move(handler)}); }

void Executor::handle_quick(std::string name, Handler handler) {
  setup_->add(std::move(name), {std::move(handler), /*quick=*/true});
}

Result<> Executor::run() {
  RETICK_CHECK(!std::exchange(setup_->started, true));
  if (!setup_->stops) return fail("the executor could not open a descriptor; raise the limit on open files");
  const auto options = executor::resolve_options(setup_->options);
  RETICK_TRY(options);

  Loop loop;
  std::vector<Signal> signals;
  if (options->handle_signals) {
    for (const int number : {SIGTERM, SIGINT}) signals.emplace_back(loop, number, [this] { stop(); });
  }
  return executor::serve(loop, *options, std::move(setup_->repertoire), setup_->stops);
}

void Executor::stop() { eventfd_write(setup_->stops.get(), 1); }

}  // namespace retick
