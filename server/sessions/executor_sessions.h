// The server's side of the executor protocol: turns frames into inputs, and durable orders into frames.
// It sees the network only as Links, and the time only as a Clock. Call it from the Scheduler's thread.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/core/scheduler.h"

namespace retick {

class Link;
struct Switchboard;

struct RunProgress {
  int percent = 0;
  std::string note;
};

struct OutputPiece {
  std::string bytes;
  std::uint64_t size = 0;  // Of all that the executor has kept so far.
  bool ended = false;
};

class ExecutorSessions {
 public:
  // None if the executor is not connected, does not have the output, or does not answer within 3 s.
  using OutputDone = std::move_only_function<void(std::optional<OutputPiece>)>;

  ExecutorSessions(Scheduler& scheduler, const Clock& clock, Millis expiry);
  ~ExecutorSessions();

  // Takes an upgraded connection whose token, named `account`, is good for `group`, or for any if that is none.
  void accept(std::unique_ptr<Link> link, std::string account, GroupId group);
  // Hangs up on the executors that came in with a token that has been revoked.
  void drop_account(std::string_view account);

  void read_output(ExecutorId executor, RunId run, std::uint64_t offset, std::uint32_t size_max, OutputDone done);
  // The last that an open run has reported.
  const RunProgress* progress(RunId run) const;

  void release(Orders& orders, Micros held);
  // Call every kKeepAliveInterval: sends heartbeats and hangs up on silent peers.
  void keep_alive();
  static constexpr Millis kKeepAliveInterval{500};

 private:
  std::unique_ptr<Switchboard> board_;
  std::uint64_t last_session_ = 0;
  std::uint64_t last_read_ = 0;
  Micros kept_alive_;
};

}  // namespace retick
