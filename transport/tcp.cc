#include "transport/tcp.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/clock.h"
#include "transport/cell.h"
#include "transport/timer.h"
#include "transport/tls/context.h"

namespace retick {
namespace {

struct FreeAddresses {
  void operator()(addrinfo* list) const { uv_freeaddrinfo(list); }
};
using Resolved = std::unique_ptr<addrinfo, FreeAddresses>;

// Blocks if there is no callback.
int resolve(Loop& loop, uv_getaddrinfo_t& request, const Address& address, uv_getaddrinfo_cb callback) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  const std::string port = std::to_string(address.port);
  return uv_getaddrinfo(loop.uv(), &request, callback, address.host.c_str(), port.c_str(), &hints);
}

bool is_ip_address(const std::string& host) {
  in6_addr room{};
  return uv_inet_pton(AF_INET, host.c_str(), &room) == 0 || uv_inet_pton(AF_INET6, host.c_str(), &room) == 0;
}

// `end` is uv_tcp_getsockname or uv_tcp_getpeername. A connection that was already reset has no peer.
Address address_of(const uv_tcp_t* socket, decltype(uv_tcp_getsockname) end) {
  sockaddr_storage storage{};
  auto* name = reinterpret_cast<sockaddr*>(&storage);
  int size = sizeof storage;
  std::array<char, INET6_ADDRSTRLEN> host{};
  if (end(socket, name, &size) < 0 || uv_ip_name(name, host.data(), host.size()) < 0) return {"unknown", 0};
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return {host.data(), ntohs(reinterpret_cast<sockaddr_in*>(name)->sin_port)};
}

}  // namespace

struct Listener::Socket : Cell<Socket, uv_tcp_t> {
  explicit Socket(Loop& owner) : loop(owner) { RETICK_CHECK(uv_tcp_init(loop.uv(), &uv) == 0); }

  // libuv sets SO_REUSEADDR.
  int listen(const sockaddr* address) {
    const int result = uv_tcp_bind(&uv, address, 0);
    return result < 0 ? result : uv_listen(reinterpret_cast<uv_stream_t*>(&uv), SOMAXCONN, on_connection);
  }

  static void on_connection(uv_stream_t* listener, int status) noexcept {
    if (status < 0) return;  // That client is lost; the listener goes on.
    Socket& self = of(listener);
    Stream stream(self.loop);
    if (uv_accept(listener, reinterpret_cast<uv_stream_t*>(stream.uv())) < 0) return;
    stream.connected(address_of(stream.uv(), uv_tcp_getpeername).text());
    self.on_accept(std::move(stream));
  }

  Loop& loop;
  OnAccept on_accept;
};

Result<Listener> Listener::open(Loop& loop, const Address& address, OnAccept on_accept) {
  uv_getaddrinfo_t request{};
  int result = resolve(loop, request, address, nullptr);
  const Resolved resolved(result == 0 ? request.addrinfo : nullptr);
  for (const addrinfo* entry = resolved.get(); entry != nullptr; entry = entry->ai_next) {
    Handle handle(new Socket(loop));
    auto& socket = handle.as<Socket>();
    result = socket.listen(entry->ai_addr);
    if (result == 0) {
      socket.on_accept = std::move(on_accept);
      return Listener(std::move(handle), address_of(&socket.uv, uv_tcp_getsockname));
    }
    // Going on to the next address would leave two servers under one name and port.
    if (result == UV_EADDRINUSE) {
      return fail("cannot listen on {}: address already in use; stop what is using it, or choose another port",
                  address.text());
    }
  }
  return fail("cannot listen on {}: {}", address.text(), uv_strerror(result));
}

class Dial::Attempt final : private Stream::Handler {
 public:
  Attempt(Loop& loop, const Address& address, Millis timeout, Done done, const tls::Context* tls)
      : loop_(loop),
        address_(address),
        tls_(tls),
        deadline_(system_clock().steady() + timeout),
        done_(std::move(done)),
        timer_(loop, [this] { on_timer(); }) {
    if (is_ip_address(address.host)) {
      // This cannot block, and must not queue for the resolver's threads behind names that do.
      uv_getaddrinfo_t request{};
      const int result = resolve(loop, request, address, nullptr);
      resolved_.reset(result == 0 ? request.addrinfo : nullptr);
      next_ = resolved_.get();
      error_ = result;
      timer_.arm(Millis{0});
      return;
    }
    auto lookup = std::make_unique<uv_getaddrinfo_t>(uv_getaddrinfo_t{.data = this});
    if (const int result = resolve(loop, *lookup, address, on_resolved); result < 0) {
      give_up_on_address(result);
      return;
    }
    lookup_ = lookup.release();
    timer_.arm(timeout);
  }

  ~Attempt() { abandon_lookup(); }

 private:
  static void on_resolved(uv_getaddrinfo_t* request, int status, addrinfo* list) noexcept {
    const std::unique_ptr<uv_getaddrinfo_t> owned(request);
    Resolved resolved(list);
    auto* self = static_cast<Attempt*>(request->data);
    if (self == nullptr) return;
    self->lookup_ = nullptr;
    self->next_ = list;
    self->resolved_ = std::move(resolved);
    self->error_ = status;
    self->try_next();
  }

  static void on_connected(uv_connect_t* request, int status) noexcept {
    const std::unique_ptr<uv_connect_t> owned(request);
    if (status == UV_ECANCELED) return;  // The Stream is gone, and perhaps the Attempt.
    auto* self = static_cast<Attempt*>(request->data);
    if (status < 0) return self->give_up_on_address(status);
    self->stream_.connected(address_of(self->stream_.uv(), uv_tcp_getpeername).text());
    self->tls_ == nullptr ? self->finish(std::move(self->stream_)) : self->shake_hands();
  }

  void shake_hands() {
    shaking_hands_ = true;
    timer_.arm(std::chrono::ceil<Millis>(deadline_ - system_clock().steady()));
    stream_.attach(*this);
    stream_.secure(tls_->connect(address_.host));
  }

  void on_secured() override {
    stream_.detach();
    finish(std::move(stream_));
  }

  std::size_t on_bytes(ByteView /*bytes*/) override { return 0; }
  void on_eof() override { give_up("it closed the connection during the TLS handshake; does it speak TLS?"); }
  void on_drained() override {}
  void on_closed(std::string_view reason) override { give_up(reason); }

  void on_timer() { shaking_hands_ ? give_up("the TLS handshake timed out; does it speak TLS?") : try_next(); }

  void give_up(std::string_view cause) {
    auto failure = fail("cannot connect to {}: {}", address_.text(), cause);
    stream_ = Stream();
    finish(std::move(failure));
  }

  void abandon_lookup() {
    if (lookup_ == nullptr) return;
    lookup_->data = nullptr;
    uv_cancel(reinterpret_cast<uv_req_t*>(std::exchange(lookup_, nullptr)));
  }

  void give_up_on_address(int error) {
    error_ = error;
    timer_.arm(Millis{0});
  }

  void try_next() {
    abandon_lookup();
    stream_ = Stream();
    if (next_ == nullptr) return give_up(uv_strerror(error_));

    int addresses_left = 0;
    for (const addrinfo* entry = next_; entry != nullptr; entry = entry->ai_next) ++addresses_left;
    timer_.arm(std::chrono::ceil<Millis>((deadline_ - system_clock().steady()) / addresses_left));
    error_ = UV_ETIMEDOUT;

    stream_ = Stream(loop_);
    const sockaddr* address = std::exchange(next_, next_->ai_next)->ai_addr;
    auto* request = new uv_connect_t{.data = this};
    if (const int result = uv_tcp_connect(request, stream_.uv(), address, on_connected); result < 0) {
      on_connected(request, result);
    }
  }

  void finish(Result<Stream> result) {
    timer_.disarm();
    std::exchange(done_, nullptr)(std::move(result));
  }

  Loop& loop_;
  const Address address_;
  const tls::Context* const tls_;
  const Micros deadline_;
  Done done_;
  Timer timer_;                         // Ends the wait for the name, for the current address, or for the handshake.
  uv_getaddrinfo_t* lookup_ = nullptr;  // Its callback frees it.
  Resolved resolved_;
  const addrinfo* next_ = nullptr;
  Stream stream_;
  bool shaking_hands_ = false;
  int error_ = UV_ETIMEDOUT;  // What to report if nothing is left to try.
};

Dial::Dial(Loop& loop, const Address& address, Millis timeout, Done done, const tls::Context* tls)
    : attempt_(std::make_unique<Attempt>(loop, address, timeout, std::move(done), tls)) {}

Dial::~Dial() = default;

}  // namespace retick
