// The seam between whoever calls HTTP servers and the network. TCP implements it, and so can a simulator.
//
// The owner of a Pool keeps its own queue, and the Pool takes a request only at the moment of writing it. So a request
// that is still in that queue was provably never sent, and may be withdrawn or sent elsewhere. One that was taken may
// have arrived: it ends in exactly one of on_reply() and on_no_answer(), and the Pool never sends it again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "transport/address.h"
#include "transport/http/message.h"
#include "transport/loop.h"
#include "transport/tls/trust.h"

namespace retick::http {

// A POST request. Its views need last only until the Pool next calls its Owner or returns.
struct Post {
  std::uint64_t id = 0;   // The Owner's name for it.
  std::string_view path;  // "/run". It follows the URL's own path. Anything but a slash and visible ASCII is a bug.
  std::string_view body;
  Millis timeout{10'000};                              // From writing it to the end of the reply.
  std::size_t reply_size_max = std::size_t{1} << 20U;  // Of the reply's body.
};

struct NoAnswer {
  enum class Kind { kTimedOut, kCut, kMalformed, kTooLarge };  // kCut: the connection was closed or reset.

  Kind kind = Kind::kCut;
  std::string_view cause;  // For a person, on one line. Valid during the call.
};

// Keep-alive connections to one server, opened as needed, each with one request in flight.
// Destroying a Pool cuts them, with no call for the requests in flight. That is safe inside the Owner's on_ calls.
class Pool {
 public:
  // Only waiting() and take() are ever called from inside a method of the Pool. They must not wake or destroy it.
  // After on_reply() and on_no_answer() the Pool looks for more work by itself, by the end of the turn.
  class Owner {
   public:
    // How many requests take() could give now. The Pool opens no more connections than that.
    virtual std::size_t waiting() const = 0;
    // A connection is ready, and what this returns is written to it at once. With nothing, the Pool rests until wake().
    virtual std::optional<Post> take() = 0;

    // `status` is 200 or more. `body` is valid until this call returns or the Pool is destroyed.
    virtual void on_reply(std::uint64_t id, int status, std::string_view body) = 0;
    // The server may or may not have acted on the request.
    virtual void on_no_answer(std::uint64_t id, const NoAnswer& failure) = 0;
    // No connection is open and none could be made: the name was not resolved, or connecting or the TLS handshake
    // failed or timed out. Nothing is in flight, and nothing that waits was written. The Pool rests until wake().
    virtual void on_unreachable(std::string_view cause) = 0;

   protected:
    ~Owner() = default;
  };

  virtual ~Pool() = default;

  // Sets the headers, besides Host and Content-Length, of the requests written from now on. It may be called inside
  // take(). Fails, and changes nothing, if one could not be sent as it is. The error never repeats a value.
  virtual Result<> set_headers(const Pairs& headers) = 0;

  // Call it when requests have begun to wait. It writes to the free connections before it returns, and opens more if
  // they are needed. It costs next to nothing when there is nothing to do.
  virtual void wake() = 0;
};

struct PoolLimits {
  std::size_t connections_max = 8;
  Millis connect_timeout{3000};  // From resolving the name to the end of the TLS handshake.
  // A server that closes an idle connection just as a request is written leaves that request with no answer. So the
  // Pool closes first: after this long (gunicorn waits 2 s), or sooner if the server's Keep-Alive header asks for it.
  Millis idle_timeout{1500};
};

// Must outlive its Pools.
class Client {
 public:
  virtual ~Client() = default;

  // Connects to nothing until wake(). `url` comes from parse_base_url(). The Owner must outlive the Pool.
  virtual std::unique_ptr<Pool> open(const ServerUrl& url, Pool::Owner& owner, const PoolLimits& limits) = 0;
};

// It writes in a BeforeSleep hook, so make it before any hook that must see what its Owners do in take().
// Fails if `trust` names a CA file that cannot be used.
Result<std::unique_ptr<Client>> make_client(Loop& loop, const tls::Trust& trust = {});

}  // namespace retick::http
