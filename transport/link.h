// The seam between executor sessions and the network: a connection that carries whole frames, in order.
// TCP implements it, and so can a simulator.
#pragma once

#include <cstddef>
#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace retick {

inline constexpr std::size_t kFrameSizeMax = std::size_t{32} << 20U;

// Destroying a Link cuts it at once and drops its backlog. That is safe inside its Handler's calls.
class Link {
 public:
  // Never called from inside a method of the Link, nor after the Link is destroyed.
  class Handler {
   public:
    // `frame` is aligned to 8, and valid until this call returns or the Link is destroyed.
    virtual void on_frame(ByteView frame) = 0;
    // The last call, whichever side closed. `reason` is for a log.
    virtual void on_closed(std::string_view reason) = 0;
    // The backlog had grown and is now empty again.
    virtual void on_drained() {}

   protected:
    ~Handler() = default;
  };

  virtual ~Link() = default;

  // Call once, before anything else. Nothing is read until then, so nothing is missed.
  virtual void start(Handler& handler) = 0;

  // Sends or copies `frame`, which has at most kFrameSizeMax bytes. Does nothing once the Link is closing or closed.
  virtual void send(ByteView frame) = 0;
  // Bytes that send() took and the network has not. The sender is the one to bound it.
  virtual std::size_t backlog() const = 0;

  // No on_frame() comes between these two, and the peer's close may go unnoticed meanwhile. Both may be repeated.
  virtual void pause_reading() = 0;
  virtual void resume_reading() = 0;

  // Delivers no more frames, sends the backlog, closes, and then calls on_closed(). Gives up on a peer that does not
  // read. Keep the Link until then.
  virtual void close() = 0;

  // The other side's address, as "host:port".
  virtual const std::string& peer() const = 0;
};

struct DialError {
  int status = 0;       // The HTTP status of a refusal, or 0 if there was no answer.
  std::string message;  // For a person, on one line. For a refusal, the problem's detail.
};

// Makes Links to one server.
class Dialer {
 public:
  using Outcome = std::expected<std::unique_ptr<Link>, DialError>;
  using Done = std::move_only_function<void(Outcome)>;

  virtual ~Dialer() = default;

  // Calls `done` once, within a bounded time and never from inside dial(). Dialling again or destroying the Dialer
  // abandons the attempt without a call. `done` may do either.
  virtual void dial(Done done) = 0;
};

}  // namespace retick
