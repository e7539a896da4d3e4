#include "transport/http/server.h"

#include <optional>
#include <utility>

#include "transport/http/connection.h"
#include "transport/tcp.h"

namespace retick::http {
namespace {

// So many clients over the limit are told why. Any more are just cut, since telling them holds a descriptor too.
constexpr std::size_t kRefusalsMax = 64;

class TcpServer final : public Server {
 public:
  TcpServer(Loop& loop, ServerOptions options) : loop_(loop), site_(std::make_shared<Site>(std::move(options))) {}

  ~TcpServer() override {
    for (const auto& connection : std::exchange(site_->connections, {})) connection->cut();
  }

  Result<> open() {
    auto listener = Listener::open(loop_, site_->options.address, [this](Stream stream) { accept(std::move(stream)); });
    RETICK_TRY(listener);
    listener_ = std::move(*listener);
    return {};
  }

  const Address& address() const override { return listener_->address(); }
  std::size_t connections() const override { return site_->connections.size(); }

 private:
  void accept(Stream stream) {
    const std::size_t limit = site_->options.limits.connections_max;
    if (connections() >= limit + kRefusalsMax) return;
    const auto connection = std::make_shared<Connection>(loop_, site_, std::move(stream));
    site_->connections.insert(connection);
    if (connections() <= limit) return;
    Response busy = problem_response(503, fmt::format("the server is at its limit of {} connections", limit));
    busy.headers.emplace_back("Retry-After", "1");
    connection->refuse(busy);
  }

  Loop& loop_;
  const std::shared_ptr<Site> site_;
  std::optional<Listener> listener_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::listen(Loop& loop, ServerOptions options) {
  auto server = std::make_unique<TcpServer>(loop, std::move(options));
  RETICK_TRY(server->open());
  return server;
}

bool Responder::waiting() const {
  const auto connection = connection_.lock();
  return connection && connection->awaits(request_);
}

void Responder::respond(const Response& response) const {
  if (waiting()) connection_.lock()->respond(response);
}

std::unique_ptr<Link> Responder::upgrade(std::string_view protocol) const {
  return waiting() ? connection_.lock()->upgrade(protocol) : nullptr;
}

}  // namespace retick::http
