// An HTTP/1.1 server in which every wait and every buffer is bounded.
//
// A connection has one request with the handler at a time; pipelined ones wait their turn. What this layer refuses,
// it answers with problem details, and the client can read them even if it is still sending.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "transport/address.h"
#include "transport/http/message.h"
#include "transport/link.h"
#include "transport/loop.h"

namespace retick::http {

class Connection;

// The right to answer one request, now or later. The first answer counts; a later one, or one to a connection that has
// gone, does nothing. Copy and destroy it on any thread, but call it on the loop's. No call runs the handler.
class Responder {
 public:
  Responder() = default;

  void respond(const Response& response) const;

  // Answers 101 and hands the connection over, with any bytes that followed the request. Null if the connection has
  // gone, or if the client did not ask for `protocol`, in which case it is answered 426.
  std::unique_ptr<Link> upgrade(std::string_view protocol) const;

  // Whether an answer would still be sent.
  bool waiting() const;

 private:
  friend class Connection;
  Responder(std::weak_ptr<Connection> connection, std::uint64_t request)
      : connection_(std::move(connection)), request_(request) {}

  std::weak_ptr<Connection> connection_;
  std::uint64_t request_ = 0;
};

struct Limits {
  std::size_t header_size_max = std::size_t{32} << 10U;
  std::size_t body_size_max = std::size_t{16} << 20U;
  std::size_t connections_max = 4096;  // Upgraded connections no longer count.
  Millis header_timeout{10'000};       // From a request's first byte, or from connecting, to the end of its headers.
  Millis body_timeout{120'000};        // For a whole request body to arrive, and for a whole response to leave.
  Millis answer_timeout{600'000};      // For the handler to answer, after which the client gets 503.
  Millis idle_timeout{75'000};         // Between requests.
  Millis linger_timeout{10'000};       // After the last answer, for the client to finish sending and close.
};

struct ServerOptions {
  Address address;  // Port 0 takes any free port.
  std::move_only_function<void(Request, Responder)> handler;
  // Optional. Sees every request before its body is read, and may refuse it by returning the answer.
  std::move_only_function<std::optional<Response>(const Request&)> screen;
  Limits limits;
};

class Server {
 public:
  static Result<std::unique_ptr<Server>> listen(Loop& loop, ServerOptions options);
  // Cuts all connections but the upgraded ones.
  virtual ~Server() = default;

  // The IP address and port that were bound.
  virtual const Address& address() const = 0;
  virtual std::size_t connections() const = 0;
};

}  // namespace retick::http
