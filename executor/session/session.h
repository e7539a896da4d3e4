// The executor's side of the protocol in docs/executor-protocol.md. Network, clock, disk and work are all seams.
//
// A dispatch is started only after a mark that covers it is saved, and at most once. A result is saved before it is
// sent, and sent on each connection until it is settled.
// Call turn() after anything has happened, and at wake_at(). The Dialer must not call back once the Session is gone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "executor/session/ledger.h"
#include "executor/session/open_runs.h"
#include "executor/session/outbox.h"
#include "executor/session/uplink.h"

namespace retick::executor {

struct SessionSettings {
  std::string name;
  std::string group;
  std::uint64_t incarnation = 0;  // Random, and never 0.
  std::uint32_t concurrency = 1;
  Millis drain_timeout{0};
};

class Session final : private Uplink::Listener {
 public:
  // The ledger has been loaded.
  Session(SessionSettings settings, Dialer& dialer, const Clock& clock, Ledger& ledger, Runner& runner, Log log);

  // The first call drains, and the second ends the runs.
  void stop();

  void turn();
  Micros wake_at() const;  // On the steady clock.

  // How it ended, once it has.
  const std::optional<Result<>>& end() const { return end_; }

 private:
  enum class Phase { kServing, kDraining, kEnding };

  Bytes make_hello() override;
  Result<> on_welcome(const wire::Welcome& welcome) override;
  Result<> on_orders(const wire::Orders& orders) override;
  void on_disconnected() override;

  Result<> start_dispatches(const flatbuffers::Vector<flatbuffers::Offset<wire::Dispatch>>& dispatches);
  void drain();
  void end_runs(const char* reason);
  void save(Micros now);
  void report(Micros now);
  void end_if_drained(Micros now);

  SessionSettings settings_;
  const Clock& clock_;
  Ledger& ledger_;
  Runner& runner_;
  Log log_;
  Outbox outbox_;
  OpenRuns runs_;
  Uplink uplink_;

  RunOrder order_;  // Reused, so that a quick run allocates nothing.
  std::uint64_t connections_ = 0;
  std::optional<Error> save_error_;
  Micros save_again_at_ = kNoWake;
  Micros progress_again_at_ = kNoWake;

  Phase phase_ = Phase::kServing;
  bool released_ = false;
  Micros drain_until_ = kNoWake;
  Micros linger_until_ = kNoWake;
  std::optional<Result<>> end_;
};

}  // namespace retick::executor
