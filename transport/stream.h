// A TCP connection as two streams of bytes. HTTP and frames both sit on it, and see nothing of the socket or of TLS.
//
// A connection is read once a turn, into a buffer that the thread shares. It holds memory of its own only for bytes
// that its Handler has not consumed and bytes that the network has not taken.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/time.h"
#include "transport/handle.h"
#include "transport/loop.h"

struct uv_tcp_s;

namespace retick {
namespace tls {
class Session;
}

// Destroying a Stream closes its socket at once. It may be moved or destroyed inside its Handler's calls.
class Stream {
 public:
  static constexpr std::size_t kReadSizeMax = std::size_t{256} << 10U;

  // Never called from inside a method of the Stream.
  class Handler {
   public:
    // Returns how many bytes it consumed. The rest is offered again: at once if it consumed some, and otherwise when
    // more arrives or reading resumes. The Handler is the one to bound what it leaves.
    virtual std::size_t on_bytes(ByteView bytes) = 0;
    // The peer will send no more, but may still be reading.
    virtual void on_eof() = 0;
    // The backlog had grown and is now empty again.
    virtual void on_drained() = 0;
    // The last call: the connection failed, or close() has finished.
    virtual void on_closed(std::string_view reason) = 0;
    // The TLS handshake is over, and the Stream may be sent to.
    virtual void on_secured() {}

   protected:
    ~Handler() = default;
  };

  Stream() = default;
  explicit operator bool() const { return static_cast<bool>(handle_); }

  // Starts reading for `handler`, beginning with what an earlier one left.
  void attach(Handler& handler);
  // Stops all calls until the next attach().
  void detach();
  void pause_reading();
  void resume_reading();

  // Sends one or two parts in one system call, and copies what the network does not take at once.
  void send(ByteView first, ByteView second = {});
  std::size_t backlog() const;

  // Sends the backlog and then discards input until the peer closes too, for at most `patience` in all. Closing with
  // input unread would reset the connection, and could destroy our last words on their way.
  void close(Millis patience);

  // Whether the Stream knows that nothing more will arrive. The Handler may have yet to hear it.
  bool ended() const;
  // Whether it has ended, or the socket holds bytes or a close that the loop has not read. Costs a system call.
  bool readable() const;

  const std::string& peer() const;

 private:
  friend class Listener;
  friend class Dial;
  struct Socket;

  explicit Stream(Loop& loop);
  uv_tcp_s* uv();
  void connected(std::string peer);
  // From now on all bytes pass through `session`. Call it before anything is read.
  void secure(std::unique_ptr<tls::Session> session);

  Handle handle_;
};

}  // namespace retick
