// Keeps one connection to the server: dials, greets, notices silence, and dials again.
// An old connection is always gone before the Hello of the next is made.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "executor/log.h"
#include "executor/run.h"
#include "transport/link.h"

namespace retick::executor {

class Uplink final : private Link::Handler {
 public:
  // A failure hangs up, for that reason.
  class Listener {
   public:
    virtual Bytes make_hello() = 0;
    virtual Result<> on_welcome(const wire::Welcome& welcome) = 0;
    virtual Result<> on_orders(const wire::Orders& orders) = 0;
    virtual void on_disconnected() = 0;

   protected:
    ~Listener() = default;
  };

  Uplink(Dialer& dialer, const Clock& clock, Log log, Listener& listener)
      : dialer_(dialer), clock_(clock), log_(log), listener_(listener) {}

  void turn(Micros now);
  Micros wake_at() const;

  bool connected() const { return link_ != nullptr; }
  bool welcomed() const { return state_ == State::kWelcomed; }
  // Welcomed, and the network is keeping up.
  bool writable() const;
  bool heartbeat_due(Micros now) const { return now >= sent_at_ + heartbeat_; }
  void send(ByteView frame);

  // Why it has given up for good, if it has.
  const std::optional<Error>& failure() const { return failure_; }

 private:
  enum class State { kWaiting, kDialing, kGreeting, kWelcomed, kFailed };

  void on_dialed(Dialer::Outcome outcome);
  void on_frame(ByteView frame) override;
  void on_closed(std::string_view reason) override;
  Result<> receive(const wire::Downstream& frame);
  Micros silence_max() const;
  void hang_up();
  void retry(const std::string& reason);
  void give_up(std::string reason);

  Dialer& dialer_;
  const Clock& clock_;
  Log log_;
  Listener& listener_;

  State state_ = State::kWaiting;
  std::unique_ptr<Link> link_;
  bool admitted_ = false;  // The server has accepted the token at least once.
  Millis heartbeat_{0};
  Millis redial_delay_{0};
  Micros dial_at_ = Micros::min();  // Of the next dial, or else of the last.
  Micros heard_at_{0};
  Micros sent_at_{0};
  std::string complaint_;  // The last one logged.
  std::optional<Error> failure_;
};

}  // namespace retick::executor
