#include "tests/simulator/nodes/server_node.h"

#include "server/commands/start_up.h"
#include "tests/support/must.h"
#include "tests/world/replays.h"
#include "tests/world/world.h"
#include "transport/link.h"

namespace retick::sim {
namespace {

// A few such syncs in a row keep a batch waiting for as long as the server calls a stall.
constexpr Micros kSlowSync = 500ms;
constexpr Micros kDecidingAheadMax = 2s;

}  // namespace

ServerNode::Program::Program(ServerNode& node, State state)
    : scheduler(node.stage_.timeline.clock, node, std::move(state), node.log_.head(), node.absence_),
      sessions(scheduler, node.stage_.timeline.clock, node.stage_.mix.expiry),
      gateway(scheduler, node.stage_.timeline.clock, node.xxl_, node.xxl_, node.xxl_,
              {.expiry = node.stage_.mix.expiry}) {}

State ServerNode::recover() {
  const bool from_snapshot = snapshot_ && !stage_.chance.one_in(4);
  if (from_snapshot) stage_.reach("recovery from a snapshot");
  State state = caught_up(from_snapshot ? state_of(snapshot_->chunks) : State(), log_.batches());
  origin_ = stage_.now() - Micros{state.clock.elapsed_us()};
  return state;
}

void ServerNode::start() {
  if (outage_) stage_.truth.outages[*std::exchange(outage_, std::nullopt)].span.to = stage_.now();
  launch([this] {
    program_ = std::make_unique<Program>(*this, recover());
    absence_ = Reason::server_down;
    const auto release = [this](Orders& orders, Micros held) {
      program_->gateway.release(orders, held);
      program_->sessions.release(orders, held);
    };
    const auto fail = [this](const Error&) {
      after({}, [this] {
        absence_ = Reason::journal_failed;
        kill();
      });
    };
    program_->scheduler.start(stage_.mix.settings, {release, fail}, stage_.chance.id());
    prepare_journal(program_->scheduler);
    program_->gateway.start();
    keep_alive();
  });
}

void ServerNode::keep_alive() {
  after(ExecutorSessions::kKeepAliveInterval, [this] {
    program_->sessions.keep_alive();
    program_->gateway.keep_alive();
    keep_alive();
  });
}

void ServerNode::stop() {
  after({}, [this] {
    if (program_->scheduler.ended() || std::exchange(program_->stopping, true)) return;
    program_->gateway.stop([this] {
      program_->scheduler.stop([this] { after({}, [this] { kill(); }); });
      // It decides nothing from now on.
      stage_.truth.outages.push_back({Reason::server_down, {stage_.now(), stage_.now()}});
    });
  });
}

void ServerNode::accept(std::unique_ptr<Link> link) {
  program_->sessions.accept(std::move(link), "executor", GroupId::none);
}

void ServerNode::request(std::move_only_function<void(Scheduler&)> command) {
  after({}, [this, command = std::move(command)]() mutable {
    Scheduler& scheduler = program_->scheduler;
    if (!scheduler.accepting()) return stage_.reach("command refused for the disk");
    scheduler.begin_inputs();
    command(scheduler);
    checker_.on_request(scheduler.state().seq);
    scheduler.when_durable([this, seq = scheduler.state().seq] {
      call_out();
      checker_.on_reply(seq);
    });
  });
}

Micros ServerNode::end_turn() {
  const Micros wake = program_->scheduler.end_turn();
  const Micros last_tick = origin_ + Micros{program_->scheduler.state().clock.elapsed_us()};
  RETICK_PROMISE("bounded memory", !log_.has_commit_in_flight() || last_tick - sync_began_ <= kDecidingAheadMax,
                 "the server still decides {} ms into a sync", (last_tick - sync_began_) / 1ms);
  return wake - stage_.timeline.clock.wall() + stage_.now();
}

void ServerNode::perish() {
  if (log_.has_commit_in_flight()) {
    const bool survives = stage_.chance.one_in(2);
    stage_.reach("crash in a commit", survives ? "that survives" : "that is lost");
    if (survives) make_durable();
    log_.lose();
  }
  program_.reset();
  outage_ = stage_.truth.outages.size();
  stage_.truth.outages.push_back({absence_, {stage_.now()}});
  stage_.timeline.after(stage_.a_while(), [this] { start(); });
}

void ServerNode::stall_disk(Micros time) {
  stage_.trace("the disk stalls for {} ms", time / 1ms);
  stalled_until_ = stage_.now() + time;
}

void ServerNode::append(std::uint64_t epoch, Seq expected_seq, Commit commit, Done done) {
  call_out();
  log_.append(epoch, expected_seq, std::move(commit), std::move(done));
  sync_began_ = stage_.now();
  const Micros time = stage_.chance.up_to(stage_.stormy() ? stage_.mix.sync_time : 1ms);
  const Micros stall = std::max(stalled_until_ - stage_.now(), Micros{0});
  if (time + stall >= kSlowSync) {
    stage_.truth.outages.push_back({Reason::journal_stalled, {stage_.now(), stage_.now() + time + stall}});
  }
  stage_.timeline.after(time + stall, [this, sync = ++syncs_] { finish_sync(sync); });
  stage_.tempt();
}

void ServerNode::finish_sync(std::uint64_t sync) {
  if (sync != syncs_ || !log_.has_commit_in_flight()) return;
  const bool fails = std::exchange(sync_fails_, false) && stage_.stormy();
  Done done = fails && stage_.chance.one_in(2) ? log_.lose() : make_durable();
  if (fails) stage_.trace("a sync fails");
  after({}, [done = std::move(done), fails]() mutable { done(fails ? fail("the sync failed") : Result<>()); });
}

Log::Done ServerNode::make_durable() {
  Done done = log_.sync();
  checker_.on_durable(must(Batch::decode(log_.batches().back().view())), origin_);
  return done;
}

// The cut is encoded later, while the state moves on, as the server's other thread would.
void ServerNode::take_snapshot() {
  after({}, [this] {
    Scheduler& scheduler = program_->scheduler;
    if (!scheduler.accepting()) return;
    StateCut cut = scheduler.cut().first;
    scheduler.when_durable([this, cut = std::move(cut)]() mutable {
      after(stage_.chance.up_to(2s), [this, cut = std::move(cut)] { snapshot_.emplace(cut.seq, snapshot_of(cut)); });
    });
  });
}

void ServerNode::back_up() {
  if (!log_.batches().empty()) backup_.emplace(log_.batches().size(), checker_.records());
}

void ServerNode::restore() {
  if (!backup_) return back_up();
  kill();
  stage_.trace("the backup is restored");
  const RunId last_used = checker_.highest_run();
  log_.keep_first(backup_->batches);
  checker_.rewind(backup_->records);
  if (snapshot_ && snapshot_->seq > log_.head().seq) snapshot_.reset();
  stage_.truth.outages.push_back({Reason::restored, {stage_.now(), stage_.now()}});

  append_restored(stage_.timeline.clock, log_, recover(), last_used);
  make_durable();
  absence_ = Reason::server_down;
}

}  // namespace retick::sim
