#include "server/core/scheduler.h"

#include <algorithm>

#include "base/version.h"
#include "engine/limits.h"

namespace retick {
namespace {

// A batch is ended at the first turn's end past this size.
constexpr std::size_t kBatchBytes = 1 << 20;
// How far memory may be ahead of the disk before nothing more is decided.
constexpr std::size_t kAheadBytesMax = 8 << 20;
constexpr Millis kHeartbeatAgeMax{250};
// It asks for a turn this often while a commit is on its way, so a clearly longer time without one is a freeze.
constexpr Millis kWatchInterval{500};
constexpr Micros kTurnGapMax = kWatchInterval + Millis{100};

}  // namespace

Scheduler::Scheduler(const Clock& clock, Log& log, State state, const JournalHead& head, Reason absence)
    : clock_(clock),
      log_(log),
      engine_(std::move(state)),
      epoch_(head.epoch + 1),
      elapsed_origin_(clock.steady() - Micros{engine_.state().clock.elapsed_us()}),
      sealed_head_(head),
      durable_(head),
      awake_(clock.steady()),
      silence_(absence) {
  RETICK_CHECK(engine_.state().seq == head.seq);
}

void Scheduler::start(const Settings& settings, Hooks hooks, std::uint64_t seed) {
  RETICK_CHECK(seed != 0);
  hooks_ = std::move(hooks);
  const bool is_new = state().journal == 0;
  const std::uint64_t journal = is_new ? seed : state().journal;
  if (!is_new) seed = state().seed;
  submit(make_command("", [&](auto& builder) {
    const auto recorded = command::CreateSettings(builder, settings.executor_wait.count(), settings.pool_sizes[0],
                                                  settings.pool_sizes[1]);
    return command::CreateStarted(builder, builder.CreateString(version()), journal, seed, recorded);
  }));
}

void Scheduler::stop(Effect when_stopped) {
  submit(make_command("", [](auto& builder) { return command::CreateStopped(builder); }));
  when_durable(std::move(when_stopped));
  ended_ = true;
}

Micros Scheduler::elapsed_now() const { return clock_.steady() - elapsed_origin_; }

Micros Scheduler::commit_lag() const { return oldest().opened ? clock_.steady() - *oldest().opened : Micros{0}; }

// Why the oldest commit is overdue, or none if it is not. A frozen process must not put the blame on its disk.
Reason Scheduler::stall_cause() {
  const Micros now = clock_.steady();
  if (const Micros since = std::exchange(awake_, now); now - since > kTurnGapMax) {
    const auto charge = [&](Pending& waiting) {
      waiting.frozen += now - std::max(since, waiting.opened.value_or(now));
    };
    std::ranges::for_each(sealed_, charge);
    charge(open_);
  }
  const Micros lag = commit_lag();
  if (lag < kCommitLagMax) return Reason::none;
  // A freeze that is on record does not explain what came after it.
  const Micros unexplained = state().clock.after() == Reason::server_stalled ? std::min(lag, since_tick()) : lag;
  return oldest().frozen > unexplained / 2 ? Reason::server_stalled : Reason::journal_stalled;
}

bool Scheduler::accepting() const { return !ended_ && sealed_bytes_ < kAheadBytesMax && commit_lag() < kCommitLagMax; }

void Scheduler::tick() {
  ticked_this_turn_ = true;
  const event::Tick now(clock_.wall().count(), elapsed_now().count(), std::exchange(silence_, Reason::none));
  submit(Event::of(now));
}

Instant Scheduler::begin_inputs() {
  // Until the disk catches up, inputs take the time of the last tick: a tick would start more work.
  if (!ticked_this_turn_ && accepting()) tick();
  ticked_this_turn_ = true;
  return state().now();
}

void Scheduler::submit(const Event& input) {
  if (ended_) return;
  begin_inputs();
  if (!open_.opened) open_.opened = clock_.steady();
  if (input.kind == event::Kind::command) last_command_ = state().seq + 1;
  engine_.step(input);
}

void Scheduler::note(const Event& input) {
  // A heartbeat takes the time of the last tick, and an old one would bring the executor's expiry forward.
  if (input.kind == event::Kind::heartbeat && since_tick() > kHeartbeatAgeMax) begin_inputs();
  if (!ended_) engine_.step(input);
}

void Scheduler::store(SideRecord record) {
  if (ended_) return;
  RETICK_CHECK(open_.opened.has_value());
  open_.commit.records.push_back(std::move(record));
}

void Scheduler::when_durable(Effect effect) {
  // What was submitted after the end was dropped, so nothing may be promised for it.
  if (ended_) return;
  if (open_.opened) {
    open_.effects.push_back(std::move(effect));
  } else if (!sealed_.empty()) {
    sealed_.back().effects.push_back(std::move(effect));
  } else {
    effect();
  }
}

std::pair<StateCut, JournalHead> Scheduler::cut() {
  if (engine_.events().size() > 0) seal();
  return {state().cut(), sealed_head_};
}

bool Scheduler::is_due(const Wake& wake) const {
  // Reading both clocks against the last tick also notices a step of the wall clock.
  const Micros passed = since_tick();
  const Micros drift = clock_.wall() - Micros{state().clock.wall_us()} - passed;
  return wake.now || wake.wall <= wall_instant(clock_) || wake.deadline <= elapsed(elapsed_now() / Millis{1}) ||
         passed >= kMarkInterval || std::chrono::abs(drift) >= kClockStepMin || silence_ != Reason::none;
}

Micros Scheduler::end_turn() {
  if (const Reason stall = stall_cause(); stall != Reason::none) silence_ = stall;
  if (accepting() && is_due(engine_.wake())) tick();
  ticked_this_turn_ = false;
  if (open_.opened && (sealed_.empty() || engine_.events().bytes() >= kBatchBytes)) seal();
  append_next();

  const Micros wall = clock_.wall();
  if (!accepting()) return wall + kWatchInterval;
  const Wake wake = engine_.wake();
  if (wake.now) return wall;
  const Elapsed watch = appending_ ? elapsed(elapsed_now() / Millis{1}) + kWatchInterval : kNoDeadline;
  const Elapsed deadline = std::min({wake.deadline, watch, state().elapsed_now() + kMarkInterval + Millis{1}});
  const Micros by_deadline = wall + (deadline.time_since_epoch() - elapsed_now());
  return wake.wall == kNever ? by_deadline : std::min<Micros>(by_deadline, wake.wall.time_since_epoch());
}

void Scheduler::seal() {
  if (!open_.opened) open_.opened = clock_.steady();
  open_.previous_seq = sealed_head_.seq;
  open_.commit.batch = encoder_.encode(engine_.events().list(), epoch_, sealed_head_);
  open_.head = sealed_head_;
  open_.bytes = open_.commit.batch.size();
  sealed_bytes_ += open_.bytes;
  open_.orders = std::exchange(engine_.orders(), std::exchange(spare_orders_, {}));
  sealed_.push_back(std::exchange(open_, {}));
  engine_.begin_batch();
}

void Scheduler::append_next() {
  if (appending_ || sealed_.empty()) return;
  appending_ = true;
  Pending& next = sealed_.front();
  log_.append(epoch_, next.previous_seq, std::move(next.commit),
              [this](const Result<>& result) { on_appended(result); });
}

void Scheduler::on_appended(const Result<>& result) {
  if (!result) {
    ended_ = true;
    hooks_.fail(result.error());
    return;
  }
  const Micros held = commit_lag();
  const Reason stall = stall_cause();
  Pending done = std::move(sealed_.front());
  sealed_.pop_front();
  appending_ = false;
  sealed_bytes_ -= done.bytes;
  durable_bytes_ += done.bytes;
  durable_ = done.head;
  append_next();

  if (stall != Reason::none && !ended_) {
    // The stall goes on record before what it withheld, and that is then judged at the true time.
    silence_ = stall;
    tick();
    if (stall == Reason::server_stalled) {
      // The commits behind it keep the freeze as their excuse only until the disk is overdue by itself.
      const auto settle = [](Pending& waiting) { waiting.frozen = std::min(waiting.frozen, kCommitLagMax / 2); };
      std::ranges::for_each(sealed_, settle);
      settle(open_);
    }
  }
  hooks_.release(done.orders, held);
  for (Effect& effect : done.effects) effect();
  spare_orders_ = std::move(done.orders);
}

}  // namespace retick
