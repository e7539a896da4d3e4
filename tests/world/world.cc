#include "tests/world/world.h"

#include <spdlog/spdlog.h>

#include "server/commands/start_up.h"
#include "tests/support/must.h"
#include "tests/world/replays.h"

namespace retick {
namespace {

// Longer than the real server's, since some tests pass days.
constexpr Millis kRound{2'000};

}  // namespace

void append_restored(const Clock& clock, MemoryLog& log, State state, RunId highest_used) {
  const RunId last_run = std::max(static_cast<RunId>(clock.wall().count()), highest_used);
  Scheduler scheduler(clock, log, std::move(state), log.head(), Reason::restored);
  scheduler.submit(make_command("", [&](auto& builder) {
    return command::CreateRestored(builder, builder.CreateString("backup"), /*salvaged=*/false, last_run);
  }));
  scheduler.end_turn();
}

World::Server::Server(World& world, State state)
    : scheduler(world.clock, world.log, std::move(state), world.log.head()),
      sessions(scheduler, world.clock, Millis{30'000}) {}

void World::start_server() {
  spdlog::set_level(spdlog::level::off);
  server_ = std::make_unique<Server>(*this, caught_up({}, log.batches()));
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

void World::restore() {
  if (backup_ != 0) log.keep_first(backup_);
  append_restored(clock, log, caught_up({}, log.batches()), RunId::none);
  sync();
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
  std::unique_ptr<Link> server_end = host.wire->take(MemoryWire::kServer);
  host.server_end = server_end.get();
  server_->sessions.accept(std::move(server_end), "executor", GroupId::none);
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
