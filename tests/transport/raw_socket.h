// The other end of a loopback connection, made with plain system calls so that it shares no code with what is tested.
#pragma once

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>

#include "base/files.h"
#include "tests/support/run_until.h"
#include "transport/address.h"

namespace retick {

inline const Address kAnyPort{"127.0.0.1", 0};
constexpr std::size_t kMiB = std::size_t{1} << 20U;

// Loopback delivers within the sender's system call, so a few turns take in what was just sent.
inline void turn(Loop& loop, int count = 2) {
  ASSERT_TRUE(run_until(loop, [&] {
    loop.post([] {});
    return --count <= 0;
  }));
}

// Bytes in which a lost, repeated or moved part shows.
inline std::string pattern(std::size_t size) {
  std::string bytes;
  for (int i = 0; i < 251; ++i) bytes.push_back(static_cast<char>(i));
  while (bytes.size() < size) bytes += bytes;
  bytes.resize(size);
  return bytes;
}

inline sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

class RawSocket {
 public:
  RawSocket(Loop& loop, Fd fd) : loop_(loop), fd_(std::move(fd)) {
    const int on = 1;
    EXPECT_EQ(setsockopt(fd_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), 0);
  }
  RawSocket(Loop& loop, const Address& server) : RawSocket(loop, Fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))) {
    const sockaddr_in address = loopback(server.port);
    EXPECT_EQ(connect(fd_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  // Returns how much the kernel took.
  std::size_t send_some(std::string_view bytes) {
    const ssize_t sent = ::send(fd_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    failed_ |= sent < 0 && errno != EAGAIN;
    return sent < 0 ? 0 : static_cast<std::size_t>(sent);
  }

  void send(std::string_view bytes) {
    EXPECT_TRUE(run_until(loop_, [&] {
      bytes.remove_prefix(send_some(bytes));
      return bytes.empty() || failed_;
    }));
    EXPECT_FALSE(failed_);
    turn(loop_);
  }

  // Sends `piece` over and over until the other side has taken nothing for a while, or `size_max` bytes are gone.
  std::size_t flood(std::string_view piece, std::size_t size_max) {
    std::size_t total = 0;
    const auto push = [&] {
      const std::size_t sent = send_some(piece.substr(total % piece.size()));
      total += sent;
      return sent > 0;
    };
    while (total < size_max && run_until(loop_, push, Millis{200})) {
    }
    return total;
  }

  std::string receive(std::size_t size) {
    EXPECT_TRUE(run_until(loop_, [&] { return pump() || inbox_.size() >= size; }));
    std::string taken = inbox_.substr(0, size);
    inbox_.erase(0, size);
    return taken;
  }

  std::string receive_head() {
    EXPECT_TRUE(run_until(loop_, [&] { return pump() || inbox_.contains("\r\n\r\n"); }));
    const std::size_t end = inbox_.find("\r\n\r\n");
    return receive(end == std::string::npos ? inbox_.size() : end + 4);
  }

  std::string receive_to_end() { return receive(std::string::npos); }

  // Whether nothing has come, not even a close.
  bool quiet() {
    turn(loop_, 5);
    return !pump() && inbox_.empty();
  }

  int fd() const { return fd_.get(); }
  void close_half() { EXPECT_EQ(shutdown(fd_.get(), SHUT_WR), 0); }
  void close() { fd_ = Fd(); }
  void reset() {
    const linger abort{.l_onoff = 1, .l_linger = 0};
    EXPECT_EQ(setsockopt(fd_.get(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort), 0);
    close();
  }

 private:
  // True once the connection has ended.
  bool pump() {
    static std::array<char, 65536> buffer;
    while (true) {
      const ssize_t size = recv(fd_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
      if (size <= 0) return size == 0 || errno != EAGAIN;
      inbox_.append(buffer.data(), static_cast<std::size_t>(size));
    }
  }

  Loop& loop_;
  Fd fd_;
  std::string inbox_;
  bool failed_ = false;
};

// Holds a loopback port, and refuses connections to it until listen().
class RawListener {
 public:
  RawListener() : fd_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    sockaddr_in name = loopback(0);
    socklen_t size = sizeof name;
    EXPECT_EQ(bind(fd_.get(), reinterpret_cast<sockaddr*>(&name), size), 0);
    EXPECT_EQ(getsockname(fd_.get(), reinterpret_cast<sockaddr*>(&name), &size), 0);
    address = {"127.0.0.1", ntohs(name.sin_port)};
  }

  void listen(int backlog = 64) { EXPECT_EQ(::listen(fd_.get(), backlog), 0); }

  RawSocket accept(Loop& loop) {
    int fd = -1;
    EXPECT_TRUE(run_until(loop, [&] { return (fd = accept4(fd_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0; }));
    return {loop, Fd(fd)};
  }

  // Whether nobody has connected.
  bool quiet(Loop& loop) {
    run_for(loop, Millis{5});
    pollfd waiting{.fd = fd_.get(), .events = POLLIN};
    return poll(&waiting, 1, 0) == 0;
  }

  // Refuses connections again.
  void close() { EXPECT_EQ(shutdown(fd_.get(), SHUT_RDWR), 0); }

  Address address;

 private:
  Fd fd_;
};

}  // namespace retick
