#include "tests/simulator/nodes/executor_node.h"

#include "tests/support/must.h"

namespace retick::sim {
namespace {

constexpr Micros kDialTimeout = 3s;

}  // namespace

ExecutorNode::Program::Program(ExecutorNode& node)
    : ledger(node.disk_, node.boot_),
      session({node.name(), node.group_, node.stage_.chance.id(), node.stage_.chance.any({1U, 3U, 50U, 50U}),
               node.stage_.chance.any<Millis>({0s, 2s})},
              node, node.stage_.timeline.clock, ledger, node, executor::Log(false)) {
  must(ledger.load());
}

ExecutorNode::ExecutorNode(Stage& stage, Checker& checker, ServerNode& server, const std::string& name,
                           std::string group)
    : Process(stage, name), checker_(checker), server_(server), group_(std::move(group)), disk_(stage, *this) {}

void ExecutorNode::start() {
  launch([this] {
    program_ = std::make_unique<Program>(*this);
    if (!program_->ledger.results().empty()) stage_.reach("results outlive their process");
  });
}

void ExecutorNode::signal() {
  after({}, [this] {
    stage_.trace("{} is told to stop", name());
    program_->session.stop();
  });
}

Micros ExecutorNode::end_turn() {
  program_->session.turn();
  if (!program_->session.end()) return program_->session.wake_at();
  stage_.reach("executor exits");
  kill();
  return Micros::max();
}

void ExecutorNode::perish() {
  program_.reset();
  dialed_ = nullptr;
  ended_.clear();
  while (!going_.empty()) end_work(*going_.begin(), Status::lost);
  if (lost_power()) {
    ++boot_;
    disk_.lose_power();
  }
  stage_.timeline.after(stage_.a_while() + 100ms, [this] { start(); });
}

void ExecutorNode::partition(Micros time) {
  stage_.trace("{} is cut off for {} ms", name(), time / 1ms);
  cut_off_until_ = stage_.now() + time;
  if (const auto current = connection()) {
    current->delay(Connection::kServer, time);
    current->delay(Connection::kExecutor, time);
  }
}

void ExecutorNode::dial(Done done) {
  dialed_ = std::move(done);
  const std::uint64_t dial = ++dials_;
  after(server_.alive() || server_.lost_power() ? kDialTimeout : 1ms, [this, dial] { answer_dial(dial, nullptr); });
  if (stage_.now() < cut_off_until_) return;
  server_.after(stage_.chance.up_to(stage_.mix.latency), [this, dial] {
    const auto made = std::make_shared<Connection>(stage_, checker_, server_, *this);
    server_.accept(made->take(Connection::kServer));
    after(stage_.chance.up_to(stage_.mix.latency), [this, dial, made] { answer_dial(dial, made); });
  });
}

void ExecutorNode::answer_dial(std::uint64_t dial, const std::shared_ptr<Connection>& made) {
  std::unique_ptr<Link> link = made ? made->take(Connection::kExecutor) : nullptr;
  if (dial != dials_ || !dialed_) return;
  if (!made) return std::exchange(dialed_, nullptr)(std::unexpected(DialError{.message = "no answer"}));
  connection_ = made;
  std::exchange(dialed_, nullptr)(std::move(link));
}

std::optional<executor::Outcome> ExecutorNode::start(const executor::RunOrder& order) {
  call_out();
  stage_.trace("{} starts run {}", name(), std::to_underlying(order.key.run));
  checker_.on_start(order.key.run);
  going_.insert(order.key.run);
  stage_.tempt();
  const Status status = stage_.strikes(stage_.mix.failing) ? Status::failed : Status::succeeded;
  if (stage_.chance.one_in(4)) return end_work(order.key.run, status);
  const Micros time = stage_.chance.up_to(stage_.stormy() ? stage_.mix.work_time : 5ms);
  end_after(stage_.strikes(stage_.mix.hanging) ? stage_.rest_of_storm() : time, order.key, status);
  return std::nullopt;
}

void ExecutorNode::stop(executor::RunKey key) {
  if (!stage_.strikes(stage_.mix.deaf)) end_after(stage_.chance.up_to(300ms), key, Status::killed);
}

void ExecutorNode::end_after(Micros time, executor::RunKey key, Status status) {
  after(time, [this, key, status] {
    if (going_.contains(key.run)) ended_.push_back({key, end_work(key.run, status)});
  });
}

executor::Outcome ExecutorNode::end_work(RunId run, Status status) {
  going_.erase(run);
  stage_.truth.work[run] = {.going = false, .succeeded = status == Status::succeeded};
  return {.status = status,
          .message = stage_.chance.one_in(8) ? "a message" : "",
          .worth_syncing = stage_.chance.one_in(4)};
}

}  // namespace retick::sim
