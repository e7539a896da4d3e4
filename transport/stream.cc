#include "transport/stream.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "base/result.h"
#include "transport/cell.h"
#include "transport/timer.h"
#include "transport/tls/session.h"

namespace retick {
namespace {

uv_buf_t to_buffer(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

void release(std::string& bytes) { std::string().swap(bytes); }

}  // namespace

struct Stream::Socket : Cell<Socket, uv_tcp_t> {
  explicit Socket(Loop& loop)
      : soon(loop, [this] { settle(); }), close_deadline(loop, [this] { finish("the peer did not close in time"); }) {
    RETICK_CHECK(uv_tcp_init(loop.uv(), &uv) == 0);
  }

  uv_stream_t* stream() { return reinterpret_cast<uv_stream_t*>(&uv); }
  bool attended() { return handler != nullptr && !abandoned(); }
  bool delivering() { return attended() && !paused && !closing; }

  bool failed() const { return !error.empty(); }

  int fd() {
    int number = -1;
    uv_fileno(handle(), &number);
    return number;
  }

  void shut_down(int how) { shutdown(fd(), how); }

  // Brings reading in line with the flags, and has the consequences reported from the loop.
  void reconsider() {
    if (!input_over && (closing || !paused)) {
      uv_read_start(stream(), lend_buffer, on_read);
    } else {
      uv_read_stop(stream());
    }
    soon.arm(Millis{0});
  }

  static void lend_buffer(uv_handle_t* socket, std::size_t /*suggested*/, uv_buf_t* buffer) noexcept {
    thread_local const auto shared = std::make_unique_for_overwrite<char[]>(kReadSizeMax);
    // After a full buffer libuv reads again. Lending none makes it go on to other connections.
    *buffer = {shared.get(), std::exchange(of(socket).filled_buffer, false) ? 0 : kReadSizeMax};
  }

  static void on_read(uv_stream_t* socket, ssize_t size, const uv_buf_t* buffer) noexcept {
    Socket& self = of(socket);
    if (size > 0) {
      self.filled_buffer = std::cmp_equal(size, buffer->len);
      const std::string_view bytes(buffer->base, static_cast<std::size_t>(size));
      self.session ? self.decrypt(bytes) : self.offer(bytes);
    } else if (size < 0 && size != UV_ENOBUFS) {
      self.input_over = true;
      if (size != UV_EOF) self.break_off(uv_strerror(static_cast<int>(size)));
      self.settle();
    }
  }

  void decrypt(std::string_view wire) {
    using Stage = tls::Session::Stage;
    thread_local std::string plain;
    plain.clear();
    const bool in_handshake = session->stage() == Stage::kHandshake;
    const Result<> decrypted = session->decrypt(wire, plain);
    transmit(session->output(), {});
    if (!decrypted) {
      error.clear();  // That the peer could not be told matters less than what there was to tell.
      break_off(decrypted.error().message);
    }
    if (!decrypted || session->stage() == Stage::kEnded) {
      input_over = true;
      reconsider();
    } else if (in_handshake && session->stage() == Stage::kOpen && attended()) {
      handler->on_secured();
    }
    if (!plain.empty()) offer(plain);
  }

  std::size_t deliver(std::string_view bytes) {
    std::size_t total = 0;
    while (total < bytes.size() && delivering()) {
      const std::size_t consumed = handler->on_bytes(as_bytes(bytes.substr(total)));
      if (consumed == 0) break;
      total += consumed;
    }
    return total;
  }

  void offer(std::string_view fresh) {
    if (held.empty()) {
      held = fresh.substr(deliver(fresh));
    } else {
      if (!fresh.empty()) held.erase(0, std::exchange(held_consumed, 0)).append(fresh);
      held_consumed += deliver(std::string_view(held).substr(held_consumed));
    }
    if (held_consumed == held.size() || closing) {
      release(held);
      held_consumed = 0;
    }
  }

  // Makes every call to the Handler that is due.
  void settle() {
    offer({});
    if (!attended()) return;
    // What arrived before a failure is still worth reading: it may be the peer's reason for leaving.
    if (failed() && (input_over || !delivering())) return finish(error);
    if (closing && writing.empty()) {
      if (input_over) return finish("the connection was closed");
      shut_down(SHUT_WR);
    }
    if (input_over && delivering() && !std::exchange(eof_reported, true)) handler->on_eof();
  }

  void finish(std::string_view reason) {
    if (!attended()) return;
    closing = input_over = true;
    uv_read_stop(stream());
    shut_down(SHUT_RDWR);
    std::exchange(handler, nullptr)->on_closed(reason);
  }

  void break_off(std::string_view cause) {
    if (!failed()) error = cause;
    release(queued);
    shut_down(SHUT_RDWR);  // Reading now ends too, after what has already arrived.
    soon.arm(Millis{0});
  }

  void send(std::string_view first, std::string_view second) {
    if (!session) return transmit(first, second);
    if (closing || failed()) return;
    if (const Result<> encrypted = session->encrypt(first, second); !encrypted)
      return break_off(encrypted.error().message);
    transmit(session->output(), {});
  }

  void transmit(std::string_view first, std::string_view second) {
    if (closing || failed() || (first.empty() && second.empty())) return;
    std::size_t sent = 0;
    if (writing.empty()) {
      const std::array parts{to_buffer(first), to_buffer(second)};
      const int result = uv_try_write(stream(), parts.data(), second.empty() ? 1 : 2);
      if (result < 0 && result != UV_EAGAIN) return break_off(uv_strerror(result));
      sent = static_cast<std::size_t>(std::max(result, 0));
      if (sent == first.size() + second.size()) return;
    }
    const std::size_t sent_of_first = std::min(sent, first.size());
    queued.append(first.substr(sent_of_first)).append(second.substr(sent - sent_of_first));
    if (writing.empty()) write_queued();
  }

  void write_queued() {
    writing.swap(queued);
    const uv_buf_t buffer = to_buffer(writing);
    if (const int result = uv_write(&write, stream(), &buffer, 1, on_written); result < 0) {
      release(writing);
      break_off(uv_strerror(result));
    }
  }

  static void on_written(uv_write_t* request, int status) noexcept {
    Socket& self = of(request->handle);
    release(self.writing);
    if (self.abandoned()) return;
    if (status < 0) return self.break_off(uv_strerror(status));
    if (!self.queued.empty()) return self.write_queued();
    if (self.closing) return self.settle();
    if (self.attended() && !self.failed()) self.handler->on_drained();
  }

  Handler* handler = nullptr;
  std::string peer;
  Timer soon;
  Timer close_deadline;
  std::unique_ptr<tls::Session> session;
  std::string error;  // The first.
  bool closing = false;

  std::string held;  // Input that the Handler left, after the first `held_consumed` bytes.
  std::size_t held_consumed = 0;
  bool paused = true;
  bool filled_buffer = false;
  bool input_over = false;
  bool eof_reported = false;

  uv_write_t write{};
  std::string writing;  // Lent to libuv until on_written().
  std::string queued;   // Gathers behind it.
};

Stream::Stream(Loop& loop) : handle_(new Socket(loop)) {}

uv_tcp_s* Stream::uv() { return &handle_.as<Socket>().uv; }

void Stream::connected(std::string peer) {
  uv_tcp_nodelay(uv(), 1);
  handle_.as<Socket>().peer = std::move(peer);
}

void Stream::secure(std::unique_ptr<tls::Session> session) {
  auto& socket = handle_.as<Socket>();
  socket.session = std::move(session);
  socket.decrypt({});
}

void Stream::attach(Handler& handler) {
  auto& socket = handle_.as<Socket>();
  socket.handler = &handler;
  socket.eof_reported = false;
  resume_reading();
}

void Stream::detach() {
  handle_.as<Socket>().handler = nullptr;
  pause_reading();
}

void Stream::pause_reading() {
  auto& socket = handle_.as<Socket>();
  if (!std::exchange(socket.paused, true)) socket.reconsider();
}

void Stream::resume_reading() {
  auto& socket = handle_.as<Socket>();
  if (std::exchange(socket.paused, false)) socket.reconsider();
}

void Stream::send(ByteView first, ByteView second) { handle_.as<Socket>().send(as_chars(first), as_chars(second)); }

std::size_t Stream::backlog() const {
  auto& socket = handle_.as<Socket>();
  return uv_stream_get_write_queue_size(socket.stream()) + socket.queued.size();
}

void Stream::close(Millis patience) {
  auto& socket = handle_.as<Socket>();
  if (std::exchange(socket.closing, true)) return;
  socket.close_deadline.arm(patience);
  socket.reconsider();
}

bool Stream::ended() const {
  const auto& socket = handle_.as<Socket>();
  return socket.input_over || socket.failed();
}

bool Stream::readable() const {
  // Not recv(): that would take a reset's error from the socket, and leave what looks like an orderly close.
  pollfd socket{.fd = handle_.as<Socket>().fd(), .events = POLLIN};
  return ended() || poll(&socket, 1, 0) != 0;
}

const std::string& Stream::peer() const { return handle_.as<Socket>().peer; }

}  // namespace retick
