// The real engine, commit path and executor sessions on a virtual clock, disk and network.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "server/sessions/executor_sessions.h"
#include "tests/support/manual_clock.h"
#include "tests/support/memory_link.h"
#include "tests/world/memory_log.h"
#include "tests/world/scripted_executor.h"

namespace retick {

// Records that the log, whose state this is, has been restored from a backup. The commit is left in flight.
void append_restored(const Clock& clock, MemoryLog& log, State state, RunId highest_used);

class World {
 public:
  struct Host {
    ScriptedExecutor executor;
    std::optional<MemoryWire> wire;
    Link* server_end = nullptr;  // Valid while it is connected.
    bool online = true;          // It redials every round while it has no connection.
    bool dials_now = true;
  };

  explicit World(Instant start) : clock(start) {}

  // Recovers from the log.
  void start_server();
  void stop_server();
  // The commit in flight is lost, or is synced with nobody to tell.
  void crash_server(bool commit_survives = false);
  void back_up() { backup_ = log.batches().size(); }
  // From the last backup, or with none from the log as it is. The server is down.
  void restore();
  bool is_up() const { return server_ != nullptr; }
  Scheduler& scheduler() { return server_->scheduler; }
  const State& state() const { return server_->scheduler.state(); }

  // Adds it if it is new. It dials in the next turn.
  Host& host(const std::string& name);
  std::map<std::string, Host>& hosts() { return hosts_; }

  // One round of network, loop and disk. False if nothing moved.
  bool turn();
  // Until nothing moves at this instant.
  void settle();
  void pass(Micros time);

  ManualClock clock;
  MemoryLog log;
  Settings settings{Millis{60'000}, {65'536, 4'096}};
  std::uint64_t seed = 1;
  bool disk_stalled = false;
  std::function<void(const Batch&)> on_durable;
  std::function<void(const std::string& executor, const wire::Dispatch&)> on_start;

 private:
  struct Server {
    Server(World& world, State state);
    Scheduler scheduler;
    ExecutorSessions sessions;
  };

  Log::Done sync();
  void dial(Host& host);

  std::unique_ptr<Server> server_;
  std::map<std::string, Host> hosts_;
  std::size_t backup_ = 0;
  Micros wake_{};        // By the steady clock.
  Micros next_round_{};  // When the sessions keep alive and executors redial.
};

}  // namespace retick
