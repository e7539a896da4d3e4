#include "tests/simulator/nodes/connection.h"

namespace retick::sim {
namespace {

constexpr std::size_t kCongestedBacklog = 4 << 20;

Connection::Side opposite(Connection::Side side) {
  return side == Connection::kServer ? Connection::kExecutor : Connection::kServer;
}

}  // namespace

class Connection::Socket final : public Link {
 public:
  Socket(std::shared_ptr<Connection> connection, Side side) : connection_(std::move(connection)), side_(side) {}
  ~Socket() override {
    end().handler = nullptr;
    if (!connection_->stage_.over) connection_->hang_up(side_);
  }

  void start(Handler& handler) override {
    end().handler = &handler;
    if (!end().inbox.empty()) connection_->reset(side_);  // Only the end can come this early.
  }
  void send(ByteView frame) override { connection_->send(side_, frame); }
  std::size_t backlog() const override {
    return side_ == kServer && connection_->stage_.now() < connection_->congested_until_ ? kCongestedBacklog : 0;
  }
  void pause_reading() override { throw std::logic_error("sessions are not expected to pause reading"); }
  void resume_reading() override {}
  void close() override {
    connection_->hang_up(side_);
    connection_->reset(side_);
  }
  const std::string& peer() const override { return connection_->ends_[opposite(side_)].process.name(); }

 private:
  End& end() { return connection_->ends_[side_]; }

  std::shared_ptr<Connection> connection_;
  Side side_;
};

Connection::Connection(Stage& stage, Checker& checker, Process& server, Process& executor)
    : stage_(stage), checker_(checker), truth_(stage.truth.hosts[executor.name()]), ends_{{{server}, {executor}}} {}

std::unique_ptr<Link> Connection::take(Side side) { return std::make_unique<Socket>(shared_from_this(), side); }

void Connection::send(Side from, ByteView frame) {
  if (ends_[from].gone) return;
  ends_[from].process.call_out();
  carry(opposite(from), Bytes(frame));
  if (from == kServer) {
    const wire::Downstream& message = *flatbuffers::GetRoot<wire::Downstream>(frame.data());
    checker_.on_sent(message);
    if (message.orders() != nullptr && message.orders()->dispatches() != nullptr) stage_.tempt();
    if (message.welcome() == nullptr) return;
    welcomed_ = true;
    serving_ = truth_.serving.size();
    truth_.serving.push_back({stage_.now()});
  } else if (std::exchange(greeted_, true)) {
    if (stage_.strikes(stage_.mix.repeating)) carry(kServer, Bytes(frame));
  } else if (stage_.strikes(stage_.mix.late_hellos)) {
    // As when a proxy has dropped one side and still has bytes for the other.
    stage_.trace("a Hello from {} is held up", ends_[from].process.name());
    stage_.reach("late Hello");
    delay(kServer, std::min(stage_.chance.up_to(5s), stage_.rest_of_storm()));
    reset(kExecutor);
  }
}

void Connection::hang_up(Side side) {
  if (side == kServer && std::exchange(welcomed_, false)) truth_.serving[serving_].to = stage_.now();
  if (!std::exchange(ends_[side].gone, true) && !ends_[side].process.lost_power()) carry(opposite(side), {});
}

void Connection::reset(Side side) {
  End& end = ends_[side];
  end.inbox.clear();
  end.deaf = false;
  carry(side, {});
}

void Connection::congest(Micros time) {
  delay(kExecutor, time);
  congested_until_ = stage_.now() + time;
  ends_[kServer].process.after(time, [self = shared_from_this()] {
    if (Link::Handler* handler = self->ends_[kServer].handler) handler->on_drained();
  });
}

void Connection::carry(Side to, Bytes frame) {
  End& end = ends_[to];
  if (end.deaf) return;
  end.inbox.push_back(std::move(frame));
  const Micros latency = stage_.chance.up_to(stage_.stormy() ? stage_.mix.latency : 1ms);
  end.process.after(latency, [self = shared_from_this(), to] { self->deliver(to); });
}

// Whichever delivery comes first takes the oldest frame, which keeps them in order.
void Connection::deliver(Side to) {
  End& end = ends_[to];
  if (end.handler == nullptr || end.inbox.empty() || end.deaf) return;
  if (stage_.now() < end.held_until) {
    return end.process.after(end.held_until - stage_.now(), [self = shared_from_this(), to] { self->deliver(to); });
  }
  const Bytes frame = std::move(end.inbox.front());
  end.inbox.pop_front();
  if (frame.empty()) return std::exchange(end.handler, nullptr)->on_closed("the connection was closed");
  if (to == kServer && updates_++ > 0) truth_.heard.push_back(stage_.now());
  end.handler->on_frame(frame.view());
}

}  // namespace retick::sim
