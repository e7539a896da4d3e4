#include "transport/http/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/quote.h"
#include "transport/http/client_connection.h"
#include "transport/http/wire.h"
#include "transport/tls/context.h"

namespace retick::http {
namespace {

constexpr Millis kGrowthPause{1000};                           // After a server has turned down a further connection.
constexpr std::size_t kReplyKeptMax = std::size_t{64} << 10U;  // A larger buffer is not kept for the next reply.

bool is_path(std::string_view text) { return text.starts_with('/') && is_visible_ascii(text); }

Result<> check_header(std::string_view name, std::string_view value) {
  constexpr std::array kOurs{"Host", "Content-Length", "Transfer-Encoding", "Connection"};
  if (name.empty() || !is_visible_ascii(name) || name.contains(':') ||
      std::ranges::any_of(kOurs, [&](std::string_view ours) { return same_token(name, ours); })) {
    return fail("a header named {} cannot be set", quote(name));
  }
  if (std::ranges::any_of(value, is_control)) {
    return fail("the value for {} holds a line break or another control character; remove it", name);
  }
  return {};
}

// Some proxies match the Host header as text, and expect no default port in it.
std::string host_header(const ServerUrl& url) {
  std::string host = url.address.text();
  if (url.address.port == default_port(url.tls)) host.resize(host.rfind(':'));
  return host;
}

class TcpPool;

// The pools that have had replies in this turn. They write at its end, back to back: a write between two reads would
// mostly find the peer asleep, and waking it costs as much as the write.
using Answered = std::vector<TcpPool*>;

class TcpPool final : public Pool, private ClientConnection::Events {
 public:
  TcpPool(Origin origin, Owner& owner, Answered& answered)
      : origin_(std::move(origin)),
        owner_(owner),
        answered_(answered),
        head_("POST " + origin_.url.path_prefix),
        path_at_(head_.size()),
        growth_pause_(origin_.loop, [this] { wake(); }) {
    RETICK_CHECK(origin_.limits.connections_max > 0 && is_visible_ascii(origin_.url.text()));
    RETICK_CHECK(TcpPool::set_headers({}).has_value());
  }

  ~TcpPool() override {
    *alive_ = false;
    if (is_answered_) std::erase(answered_, this);
  }

  void go_on() {
    is_answered_ = false;
    wake();
  }

  Result<> set_headers(const Pairs& headers) override {
    std::string text = fmt::format(" HTTP/1.1\r\nHost: {}\r\n", host_header(origin_.url));
    for (const auto& [name, value] : headers) {
      RETICK_TRY(check_header(name, value));
      text.append(name).append(": ").append(value).append("\r\n");
    }
    after_path_ = std::move(text.append("Content-Length: "));
    return {};
  }

  // Always preferring the oldest connections lets the others fall idle and close when the load drops.
  void wake() override {
    std::size_t coming = 0;
    for (const auto& connection : connections_) {
      if (connection->busy()) continue;
      if (owner_.waiting() == 0) return;
      const Micros now = system_clock().steady();
      if (!connection->ready(now)) {
        if (!connection->rests_long(now)) ++coming;
        continue;
      }
      const std::optional<Post> post = owner_.take();
      if (!post) return;
      connection->send(head_of(*post), *post, now);
    }
    grow(coming);
  }

 private:
  std::string_view head_of(const Post& post) {
    RETICK_CHECK(is_path(post.path));
    const fmt::format_int length(post.body.size());
    head_.resize(path_at_);
    return head_.append(post.path).append(after_path_).append(length.data(), length.size()).append("\r\n\r\n");
  }

  // `coming` connections will soon be free without a reply.
  void grow(std::size_t coming) {
    const std::size_t room = origin_.limits.connections_max - connections_.size();
    if (room == 0 || (growth_pause_.armed() && !connections_.empty())) return;
    const std::size_t waiting = owner_.waiting();
    for (std::size_t count = coming; count < std::min(waiting, coming + room); ++count) {
      Events& events = *this;
      connections_.push_back(std::make_unique<ClientConnection>(origin_, events, system_clock().steady()));
    }
  }

  void on_free() override {
    reached_at_ = system_clock().steady();
    wake();
  }

  void on_reply(ClientConnection& connection, int status, std::string& body, bool reusable) override {
    const std::uint64_t id = connection.request();
    reply_.swap(body);  // The Owner may put the connection to use while it reads the reply.
    if (!reusable) drop(connection);
    const auto alive = alive_;
    owner_.on_reply(id, status, reply_);
    if (!*alive) return;
    if (reply_.capacity() > kReplyKeptMax) std::string().swap(reply_);
    if (!std::exchange(is_answered_, true)) answered_.push_back(this);
  }

  void on_lost(ClientConnection& connection, NoAnswer::Kind kind, std::string cause) override {
    if (!connection.opened()) return on_dial_failed(connection, cause);
    const bool in_flight = connection.busy();
    const std::uint64_t id = connection.request();
    drop(connection);
    const auto alive = alive_;
    if (in_flight) owner_.on_no_answer(id, {kind, cause});
    if (*alive) wake();
  }

  void on_dial_failed(const ClientConnection& connection, std::string_view cause) {
    if (reached_at_ > connection.dialled_at() || std::ranges::any_of(connections_, &ClientConnection::opened)) {
      drop(connection);
      growth_pause_.arm(kGrowthPause);
      return wake();
    }
    connections_.clear();
    growth_pause_.disarm();
    owner_.on_unreachable(cause);
  }

  void drop(const ClientConnection& connection) {
    std::erase_if(connections_, [&](const auto& held) { return held.get() == &connection; });
  }

  Origin origin_;
  Owner& owner_;
  Answered& answered_;
  bool is_answered_ = false;
  std::string head_;  // Of the last request. Its first `path_at_` bytes never change.
  const std::size_t path_at_;
  std::string after_path_;
  std::string reply_;
  std::vector<std::unique_ptr<ClientConnection>> connections_;
  Micros reached_at_ = Micros::min();
  Timer growth_pause_;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);
};

class TcpClient final : public Client {
 public:
  TcpClient(Loop& loop, tls::Trust trust) : loop_(loop), trust_(std::move(trust)) {}

  Result<> prepare_tls() {
    if (tls_) return {};
    RETICK_LET(context, tls::Context::for_client(trust_));
    tls_ = std::move(context);
    return {};
  }

  std::unique_ptr<Pool> open(const ServerUrl& url, Pool::Owner& owner, const PoolLimits& limits) override {
    RETICK_CHECK(!url.tls || prepare_tls().has_value());
    return std::make_unique<TcpPool>(Origin{loop_, url, url.tls ? &*tls_ : nullptr, limits}, owner, answered_);
  }

 private:
  Loop& loop_;
  const tls::Trust trust_;
  std::optional<tls::Context> tls_;
  Answered answered_;
  BeforeSleep turn_end_{loop_, [this] {
                          for (TcpPool* pool : answered_) pool->go_on();
                          answered_.clear();
                        }};
};

}  // namespace

Result<std::unique_ptr<Client>> make_client(Loop& loop, const tls::Trust& trust) {
  auto client = std::make_unique<TcpClient>(loop, trust);
  // A bad file should be heard of at start-up. The system's store waits for the first https address.
  if (!trust.ca_file.empty()) RETICK_TRY(client->prepare_tls());
  return client;
}

}  // namespace retick::http
