// A TCP connection between the server and an executor: ordered, but slow, and breakable in the ways that TCP is.
#pragma once

#include <array>
#include <deque>
#include <memory>

#include "tests/simulator/checks/checker.h"
#include "tests/simulator/nodes/process.h"
#include "transport/link.h"

namespace retick::sim {

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  enum Side { kServer, kExecutor };

  Connection(Stage& stage, Checker& checker, Process& server, Process& executor);

  std::unique_ptr<Link> take(Side side);

  // What is on its way to that side is lost, and it is told that the connection has ended.
  void reset(Side side);
  // From now on nothing reaches that side, not even the end.
  void deafen(Side side) { ends_[side].deaf = true; }
  void delay(Side side, Micros time) { ends_[side].held_until = stage_.now() + time; }
  // The executor does not read for a time, and the server's backlog is as if it were full.
  void congest(Micros time);

 private:
  class Socket;

  struct End {
    Process& process;
    Link::Handler* handler = nullptr;
    std::deque<Bytes> inbox;  // No bytes are the end.
    Micros held_until{};
    bool deaf = false;
    bool gone = false;
  };

  void send(Side from, ByteView frame);
  void hang_up(Side side);
  void carry(Side to, Bytes frame);
  void deliver(Side to);

  Stage& stage_;
  Checker& checker_;
  Truth::Host& truth_;
  std::array<End, 2> ends_;
  std::size_t updates_ = 0;  // Counting the Hello.
  bool greeted_ = false;
  bool welcomed_ = false;
  std::size_t serving_ = 0;  // Its place in the truth, once welcomed.
  Micros congested_until_{};
};

}  // namespace retick::sim
