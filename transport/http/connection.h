// One client of the HTTP server, from accepting it to closing or upgrading it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>

#include "transport/http/parser.h"
#include "transport/http/server.h"
#include "transport/stream.h"
#include "transport/timer.h"

namespace retick::http {

// What a Server shares with its connections, so that a handler may destroy the Server.
struct Site {
  ServerOptions options;
  std::unordered_set<std::shared_ptr<Connection>> connections;
};

class Connection final : public std::enable_shared_from_this<Connection>, private Stream::Handler {
 public:
  Connection(Loop& loop, std::shared_ptr<Site> site, Stream stream);

  // Answers at once and closes, whatever the client is still sending.
  void refuse(const Response& response);
  // Closes the socket and leaves the Site.
  void cut();

  // For a Responder.
  bool awaits(std::uint64_t request) const { return phase_ == Phase::kHandling && request == request_; }
  void respond(const Response& response);
  std::unique_ptr<Link> upgrade(std::string_view protocol);

 private:
  // The phases of a request, in order. Each has its own time-out.
  enum class Phase { kIdle, kHeader, kBody, kHandling, kSending, kClosing };

  std::size_t on_bytes(ByteView bytes) override;
  void on_eof() override;
  void on_drained() override;
  void on_closed(std::string_view reason) override;
  void on_timeout();

  std::size_t parse(std::string_view bytes);
  bool admit();
  void handle();
  void finish_request();
  void enter(Phase phase, Millis timeout);
  const Limits& limits() const { return site_->options.limits; }

  const std::shared_ptr<Site> site_;
  Stream stream_;  // Empty once cut.
  Timer timer_;
  Phase phase_ = Phase::kIdle;
  std::unique_ptr<Parser> parser_;  // From a request's first byte to its answer.
  std::uint64_t request_ = 0;       // Counts requests, so that an old Responder cannot answer a new one.
  bool head_only_ = false;
  bool last_request_ = false;
  std::string upgrade_asked_;
};

}  // namespace retick::http
