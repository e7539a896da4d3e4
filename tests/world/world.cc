#include "tests/world/world.h"

#include <spdlog/spdlog.h>

#include "engine/state/apply.h"
#include "server/commands/start_up.h"
#include "tests/support/must.h"

namespace retick {
namespace {

// Longer than the real server's, since some tests pass days.
constexpr Millis kRound{2'000};

}  // namespace

World::Server::Server(World& world, State state)
    : scheduler(world.clock, world.log, std::move(state), world.log.head()),
      sessions(scheduler, world.clock, Millis{30'000}) {}

void World::start_server() {
  spdlog::set_level(spdlog::level::off);
  State recovered;
  for (const Bytes& stored : log.batches()) {
    must(Batch::decode(stored.view())).events.for_each([&](const Event& event) { apply(recovered, event); });
  }
  server_ = std::make_unique<Server>(*this, std::move(recovered));
  const auto release = [this](Orders& orders, Micros held) { server_->sessions.release(orders, held); };
  scheduler().start(settings, {release, [](const Error&) {}}, seed);
  prepare_journal(scheduler());
  next_round_ = clock.steady();
}

void World::stop_server() {
  scheduler().stop([] {});
  settle();
  crash_server();
}

void World::crash_server(bool commit_survives) {
  if (log.has_commit_in_flight() && commit_survives) sync();
  log.lose();
  server_.reset();
}

World::Host& World::host(const std::string& name) {
  const auto started = [this, name](const wire::Dispatch& dispatch) {
    if (on_start) on_start(name, dispatch);
  };
  return hosts_.try_emplace(name, ScriptedExecutor(name, clock, started)).first->second;
}

void World::dial(Host& host) {
  if (!server_ || !host.online || host.executor.connected() || host.executor.manner.frozen) return;
  host.wire.emplace();
  server_->sessions.accept(host.wire->take(MemoryWire::kServer), "executor", GroupId::none);
  host.executor.connect(host.wire->take(MemoryWire::kClient));
}

Log::Done World::sync() {
  Log::Done done = log.sync();
  if (on_durable) on_durable(must(Batch::decode(log.batches().back().view())));
  return done;
}

bool World::turn() {
  const bool is_round = next_round_ <= clock.steady();
  if (is_round) next_round_ = clock.steady() + kRound;
  std::size_t moved = is_round ? 1 : 0;
  if (is_round && server_) server_->sessions.keep_alive();
  for (auto& [name, host] : hosts_) {
    if (host.wire && !host.executor.manner.frozen) moved += host.wire->deliver(MemoryWire::kClient);
    if (is_round || host.dials_now) dial(host);
    host.dials_now = false;
    host.executor.act();
    if (host.wire) moved += host.wire->deliver(MemoryWire::kServer);
  }
  wake_ = Micros::max();
  if (!server_) return moved > 0;
  if (log.has_commit_in_flight() && !disk_stalled) {
    sync()({});
    ++moved;
  }
  wake_ = scheduler().end_turn() - clock.wall() + clock.steady();
  return moved > 0 || wake_ <= clock.steady() || (log.has_commit_in_flight() && !disk_stalled);
}

void World::settle() {
  for (int turns = 0; turn(); ++turns) RETICK_CHECK(turns < 1'000'000);
}

void World::pass(Micros time) {
  settle();
  for (const Micros end = clock.steady() + time; clock.steady() < end;) {
    Micros next = std::min({end, wake_, next_round_});
    for (const auto& [name, host] : hosts_) next = std::min(next, host.executor.next_action());
    clock.advance(next - clock.steady());
    settle();
  }
}

}  // namespace retick
