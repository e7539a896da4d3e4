// The two ways to get a Stream.
#pragma once

#include <functional>
#include <memory>

#include "base/result.h"
#include "base/time.h"
#include "transport/address.h"
#include "transport/handle.h"
#include "transport/loop.h"
#include "transport/stream.h"

namespace retick {
namespace tls {
class Context;
}

class Listener {
 public:
  using OnAccept = std::move_only_function<void(Stream)>;

  // Port 0 takes any free port. A port that a killed process has just held is free at once.
  // Blocks while it resolves a name, so call it at start-up.
  static Result<Listener> open(Loop& loop, const Address& address, OnAccept on_accept);

  // The IP address and port that were bound.
  const Address& address() const { return address_; }

 private:
  struct Socket;
  Listener(Handle handle, Address address) : handle_(std::move(handle)), address_(std::move(address)) {}

  Handle handle_;
  Address address_;
};

// Resolves a name and tries each of its addresses in turn, sharing `timeout` among them. Calls `done` once, never from
// the constructor. Destroying the Dial abandons it. With `tls`, which must outlive it, the handshake is part of the
// dial.
class Dial {
 public:
  using Done = std::move_only_function<void(Result<Stream>)>;

  Dial(Loop& loop, const Address& address, Millis timeout, Done done, const tls::Context* tls = nullptr);
  ~Dial();

 private:
  class Attempt;
  std::unique_ptr<Attempt> attempt_;
};

}  // namespace retick
