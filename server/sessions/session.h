// One executor's connection, from its Hello to its close.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "server/sessions/executor_sessions.h"
#include "server/sessions/frames.h"
#include "transport/link.h"

namespace retick {

class Session;

// What all sessions share.
struct Switchboard {
  struct PendingRead {
    ExecutorId executor{};
    Micros deadline{};
    ExecutorSessions::OutputDone done;
  };
  struct Greeted {
    std::uint64_t incarnation = 0;
    std::uint64_t connection = 0;
  };

  Scheduler& scheduler;
  const Clock& clock;
  Millis expiry;
  Millis heartbeat;

  FrameWriter frames;
  std::map<std::uint64_t, std::unique_ptr<Session>> sessions;
  std::map<ExecutorId, Session*> registered;
  std::set<ExecutorId> awaiting_commit;  // Those with something to send once more is durable.
  std::map<ExecutorId, Greeted> last_hello;
  std::map<RunId, RunProgress> progress;
  std::map<std::uint64_t, PendingRead> reads;

  Session* find(ExecutorId executor) const {
    const auto found = registered.find(executor);
    return found != registered.end() ? found->second : nullptr;
  }
};

class Session final : private Link::Handler {
 public:
  Session(Switchboard& board, std::uint64_t number, std::unique_ptr<Link> link, std::string account, GroupId allowed);

  const std::string& account() const { return account_; }
  // A dispatch that was decided before it registered was meant for an earlier connection.
  bool takes(const DispatchOrder& order) const { return order.number > registered_at_; }

  Outbox& outbox() { return outbox_; }
  // Sends all that may leave by now.
  void flush();

  // `forgive` is for when the server itself has not been listening.
  void keep_alive(bool forgive);
  // Destroys the session.
  void hang_up(std::string_view reason);

 private:
  struct SentAt {
    Seq last_number = 0;
    Micros steady{};
  };

  void on_frame(ByteView frame) override;
  void on_closed(std::string_view reason) override { hang_up(reason); }
  void on_drained() override { flush(); }

  void greet(const wire::Hello& hello);
  void refuse(std::string_view message, bool retry);
  void take(const wire::Update& update);
  void take(const wire::RunResult& result);
  void take(const wire::Output& output);
  void acknowledge(const Run& run);
  const Run* own_run(RunId id) const;
  bool is_expired() const;
  void note_heartbeat();
  void move_durable_to_outbox();
  void withdraw_unwanted();
  void send_orders();

  Switchboard& board_;
  Scheduler& scheduler_;
  std::uint64_t number_;
  std::unique_ptr<Link> link_;
  std::string account_;
  GroupId allowed_;

  ExecutorId executor_{};  // None until it has registered.
  Seq registered_at_ = 0;
  bool welcomed_ = false;
  Seq leaving_at_ = 0;  // The event that must be durable before it is released; 0 if that is not pending.
  std::deque<std::pair<Seq, RunId>> unsettled_;
  Outbox outbox_;
  bool held_up_ = false;     // Dispatches were left in the outbox, so a pause may have overtaken them.
  std::deque<SentAt> sent_;  // The frames whose last dispatch is unanswered.
  Seq last_answered_ = 0;
  Micros heard_;
  Micros spoke_;
  Micros heartbeat_noted_{};
};

}  // namespace retick
