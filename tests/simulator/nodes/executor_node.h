// The real executor session as a process, with its host's disk, work that only takes time, and a supervisor.
#pragma once

#include <map>
#include <optional>

#include "tests/simulator/nodes/connection.h"
#include "tests/simulator/nodes/host_disk.h"
#include "tests/simulator/nodes/server_node.h"
// Last: it brings in the SDK's Executor, after which the engine's headers cannot name their own.
#include "executor/session/session.h"

namespace retick::sim {

class ExecutorNode final : public Process, private Dialer, private executor::Runner {
 public:
  ExecutorNode(Stage& stage, Checker& checker, ServerNode& server, const std::string& name, std::string group);

  void start();
  // As a signal would: the first drains it, and the second ends its runs.
  void signal();
  // Nothing passes between it and the server for a time.
  void partition(Micros time);

  HostDisk& disk() { return disk_; }
  std::shared_ptr<Connection> connection() const { return connection_.lock(); }

 private:
  struct Program {
    explicit Program(ExecutorNode& node);
    executor::Ledger ledger;
    executor::Session session;
  };

  Micros end_turn() override;
  void perish() override;

  void dial(Done done) override;
  void answer_dial(std::uint64_t dial, const std::shared_ptr<Connection>& made);

  std::optional<executor::Outcome> start(const executor::RunOrder& order) override;
  void stop(executor::RunKey key) override;
  std::vector<executor::EndedRun> take_ended() override { return std::exchange(ended_, {}); }
  std::vector<executor::RunProgress> take_progress() override { return {}; }
  std::optional<OutputPart> read_output(executor::RunKey, std::uint64_t, std::size_t) override { return {}; }
  executor::Outcome end_work(RunId run, Status status);
  void end_after(Micros time, executor::RunKey key, Status status);

  Checker& checker_;
  ServerNode& server_;
  std::string group_;
  HostDisk disk_;
  std::uint64_t boot_ = 1;

  Done dialed_;
  std::uint64_t dials_ = 0;
  std::weak_ptr<Connection> connection_;
  Micros cut_off_until_{};

  std::set<RunId> going_;
  std::vector<executor::EndedRun> ended_;
  std::unique_ptr<Program> program_;
};

}  // namespace retick::sim
