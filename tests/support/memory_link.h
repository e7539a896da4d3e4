// A pair of Links in memory. Nothing moves until the test delivers it, and the test can cut the wire at any point.
#pragma once

#include <array>
#include <deque>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include "base/result.h"
#include "transport/link.h"

namespace retick {

// Copies share the wire. It and its two Links may be destroyed in any order.
class MemoryWire {
 public:
  enum Side { kServer, kClient };

  // Each side's Link can be taken once.
  std::unique_ptr<Link> take(Side side) {
    RETICK_CHECK(!std::exchange((*ends_)[side].taken, true));
    return std::make_unique<MemoryLink>(ends_, side);
  }

  // Gives side `to` at most `count_max` of the frames sent to it, and then the close if one is due. Returns the number
  // of calls that its Handler got.
  std::size_t deliver(Side to, std::size_t count_max = std::numeric_limits<std::size_t>::max()) const {
    const std::shared_ptr<Ends> ends = ends_;  // A Handler may destroy this wire.
    End& end = (*ends)[to];
    const End& other = (*ends)[1 - to];
    std::size_t calls = 0;
    for (; calls < count_max && end.handler != nullptr && !end.paused && !end.inbox.empty(); ++calls) {
      const Bytes frame = std::move(end.inbox.front());
      end.inbox.pop_front();
      end.inbox_size -= frame.size();
      end.handler->on_frame(frame.view());
    }
    if (calls > 0 && end.inbox.empty() && other.handler != nullptr && !other.closed) other.handler->on_drained();
    if (end.handler != nullptr && end.inbox.empty() && (end.closed || other.closed)) {
      std::exchange(end.handler, nullptr)->on_closed("the connection was closed");
      ++calls;
    }
    return calls;
  }

  // Delivers both ways until nothing moves. Returns the number of calls.
  std::size_t deliver_all() const {
    const MemoryWire wire = *this;
    std::size_t total = 0;
    while (const std::size_t calls = wire.deliver(kServer) + wire.deliver(kClient)) total += calls;
    return total;
  }

  // Loses every frame on its way. Each side learns of it at its next delivery.
  void cut() const {
    for (End& end : *ends_) end.close();
  }

  // The frames on their way to a side.
  const std::deque<Bytes>& in_flight(Side to) const { return (*ends_)[to].inbox; }
  bool closed() const { return (*ends_)[kServer].closed || (*ends_)[kClient].closed; }

 private:
  struct End {
    Link::Handler* handler = nullptr;
    std::deque<Bytes> inbox;
    std::size_t inbox_size = 0;
    bool taken = false;
    bool paused = false;
    bool closed = false;

    void close() {
      closed = true;
      inbox.clear();
      inbox_size = 0;
    }
  };
  using Ends = std::array<End, 2>;

  class MemoryLink final : public Link {
   public:
    MemoryLink(std::shared_ptr<Ends> ends, Side side)
        : ends_(std::move(ends)),
          own_((*ends_)[side]),
          other_((*ends_)[1 - side]),
          peer_(side == kServer ? "client:1" : "server:1") {}
    // Frames already sent still arrive, as those in a socket's buffer would. cut() loses them.
    ~MemoryLink() override {
      own_.handler = nullptr;
      own_.close();
    }

    void start(Handler& handler) override { own_.handler = &handler; }
    void send(ByteView frame) override {
      RETICK_CHECK(frame.size() <= kFrameSizeMax);
      if (own_.closed || other_.closed) return;
      other_.inbox.emplace_back(frame);
      other_.inbox_size += frame.size();
    }
    std::size_t backlog() const override { return other_.inbox_size; }
    void pause_reading() override { own_.paused = true; }
    void resume_reading() override { own_.paused = false; }
    void close() override { own_.close(); }
    const std::string& peer() const override { return peer_; }

   private:
    std::shared_ptr<Ends> ends_;
    End& own_;
    End& other_;
    std::string peer_;
  };

  std::shared_ptr<Ends> ends_ = std::make_shared<Ends>();
};

}  // namespace retick
