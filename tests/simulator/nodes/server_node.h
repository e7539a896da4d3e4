// The real engine, commit path, executor sessions and gateway as a process, with a disk and a supervisor that restarts
// it.
#pragma once

#include <memory>
#include <optional>

#include "server/sessions/executor_sessions.h"
#include "tests/simulator/checks/checker.h"
#include "tests/simulator/nodes/process.h"
#include "tests/simulator/nodes/xxl_surroundings.h"
#include "tests/world/memory_log.h"

namespace retick::sim {

class ServerNode final : public Process, private Log {
 public:
  ServerNode(Stage& stage, Checker& checker) : Process(stage, "server"), checker_(checker) {}

  void start();
  void stop();
  void accept(std::unique_ptr<Link> link);
  // Gives `command` a turn with the scheduler, if that takes commands, and checks the reply.
  void request(std::move_only_function<void(Scheduler&)> command);

  XxlSurroundings& xxl_surroundings() { return xxl_; }
  xxl::Gateway& gateway() { return program_->gateway; }

  void stall_disk(Micros time);
  void fail_next_sync() { sync_fails_ = true; }
  void take_snapshot();
  void back_up();
  // Kills the server, and puts the last backup in the journal's place.
  void restore();

  const std::vector<Bytes>& batches() const { return log_.batches(); }

 private:
  struct Program {
    Program(ServerNode& node, State state);
    Scheduler scheduler;
    ExecutorSessions sessions;
    xxl::Gateway gateway;
    bool stopping = false;
  };
  struct Snapshot {
    Seq seq = 0;
    std::vector<Bytes> chunks;
  };
  struct Backup {
    std::size_t batches = 0;
    Records records;
  };

  Micros end_turn() override;
  void perish() override;
  void append(std::uint64_t epoch, Seq expected_seq, Commit commit, Done done) override;
  void finish_sync(std::uint64_t sync);
  Done make_durable();
  void keep_alive();
  State recover();

  Checker& checker_;
  MemoryLog log_;
  XxlSurroundings xxl_{stage_, checker_, *this};
  std::unique_ptr<Program> program_;
  Micros origin_{};  // The true time at which its elapsed time was 0.
  Reason absence_ = Reason::server_down;
  std::optional<std::size_t> outage_;  // In the truth, while it is down.

  std::uint64_t syncs_ = 0;
  Micros sync_began_{};
  Micros stalled_until_{};
  bool sync_fails_ = false;
  std::optional<Snapshot> snapshot_;
  std::optional<Backup> backup_;
};

}  // namespace retick::sim
