// One connection of a Pool, from dialling it to losing it.
//
// A request written to a connection that the server has closed gets no answer, and nobody can then say whether it ran.
// So a connection is offered for a request only while nothing speaks against it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "transport/http/client.h"
#include "transport/http/parser.h"
#include "transport/stream.h"
#include "transport/tcp.h"
#include "transport/timer.h"

namespace retick::http {

inline constexpr Millis kProbation{25};

// What the connections of a Pool share.
struct Origin {
  Loop& loop;
  const ServerUrl url;
  const tls::Context* const tls;  // Null for http.
  const PoolLimits limits;
  // Some servers close after each reply without saying so. Until this one has answered twice on one connection, each
  // rests this long after its first reply, to let such a close arrive.
  Millis probation = kProbation;
};

class ClientConnection final : private Stream::Handler {
 public:
  // Called from the loop only. Each call may destroy the connection.
  class Events {
   public:
    virtual void on_free() = 0;
    // It may take `body`. Unless the connection is `reusable`, it must destroy it.
    virtual void on_reply(ClientConnection& connection, int status, std::string& body, bool reusable) = 0;
    // It must destroy the connection.
    virtual void on_lost(ClientConnection& connection, NoAnswer::Kind kind, std::string cause) = 0;

   protected:
    ~Events() = default;
  };

  ClientConnection(Origin& origin, Events& events, Micros now);

  // Whether a request may be written at this moment. If not, and it is not busy, an event follows.
  bool ready(Micros now);
  void send(std::string_view head, const Post& post, Micros now);

  bool busy() const { return phase_ == Phase::kBusy; }
  bool rests_long(Micros now) const { return rest_until_ > now + kProbation; }
  bool opened() const { return opened_; }  // Whether it has ever been free.
  Micros dialled_at() const { return dialled_at_; }
  std::uint64_t request() const { return request_; }  // The id of the last one sent.

 private:
  enum class Phase { kDialling, kResting, kFree, kBusy };

  void on_dialled(Result<Stream> stream);
  std::size_t on_bytes(ByteView bytes) override;
  void on_eof() override;
  void on_drained() override {}
  void on_closed(std::string_view reason) override;
  void on_alarm();

  void skip_interim_reply();
  void finish_reply(bool intact);
  void rest(Micros until);
  void end_rest(Micros now);
  void set_alarm(Micros time);
  void lose(NoAnswer::Kind kind, std::string_view cause);

  Origin& origin_;
  Events& events_;
  Phase phase_ = Phase::kDialling;
  bool opened_ = false;
  const Micros dialled_at_;
  Micros used_at_{};  // When it was opened or last written to. The server's idle time cannot have begun earlier.
  Micros expiry_{};   // Of the request if it is busy, and otherwise of the connection.
  Micros rest_until_{};
  Micros alarm_ = Micros::max();

  std::uint64_t request_ = 0;
  std::size_t reply_size_max_ = 0;
  std::uint64_t replies_ = 0;
  std::uint64_t replied_turn_ = 0;
  int interim_replies_ = 0;
  int extra_turns_ = 0;
  const std::unique_ptr<Parser> parser_;
  Timer timer_;
  Stream stream_;
  std::optional<Dial> dial_;
};

}  // namespace retick::http
