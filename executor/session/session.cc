#include "executor/session/session.h"

#include <algorithm>

#include "base/version.h"
#include "schemas/flat.h"

namespace retick::executor {
namespace {

// What a server that settles nothing can make it hold. The count also keeps a Hello within 16 MiB.
constexpr std::size_t kHeldMax = std::size_t{1} << 21U;
constexpr std::size_t kResultsSizeMax = std::size_t{256} << 20U;

constexpr Millis kSaveRetryDelay{1000};
constexpr Millis kProgressInterval{100};
// How long the server has to settle and release after the last run has ended.
constexpr Millis kLinger{10'000};
constexpr Millis kHurriedLinger{2000};

StopCause cause_of(Reason reason) {
  if (reason == Reason::timed_out) return kTimedOut;
  return {Status::killed, reason == Reason::replaced ? "replaced by a newer run" : "killed"};
}

// Whether a pause that lasts until `again_at` is over, or none is going.
bool resume(Micros& again_at, Micros now) {
  if (now >= again_at) again_at = kNoWake;
  return again_at == kNoWake;
}

}  // namespace

Session::Session(SessionSettings settings, Dialer& dialer, const Clock& clock, Ledger& ledger, Runner& runner, Log log)
    : settings_(std::move(settings)),
      clock_(clock),
      ledger_(ledger),
      runner_(runner),
      log_(log),
      outbox_(ledger, runner, [this](RunId run) { return runs_.contains(run); }),
      runs_(settings_.concurrency, clock, runner, ledger, outbox_),
      uplink_(dialer, clock, log, *this) {}

Bytes Session::make_hello() {
  std::vector<RunId> held = runs_.going();
  for (const auto& [run, result] : ledger_.results()) held.push_back(run);
  std::ranges::sort(held);

  const Mark& mark = ledger_.mark();
  flatbuffers::FlatBufferBuilder builder;
  const auto name = builder.CreateString(settings_.name);
  const auto group = builder.CreateString(settings_.group);
  const auto own_version = builder.CreateString(version());
  const auto hello = wire::CreateHello(builder, name, group, own_version, settings_.incarnation, ++connections_,
                                       settings_.concurrency, /*leaving=*/phase_ != Phase::kServing, mark.journal,
                                       builder.CreateVector(held), mark.incarnation, mark.number);
  builder.Finish(wire::CreateUpstream(builder, hello));
  return Bytes(view(builder));
}

Result<> Session::on_welcome(const wire::Welcome& welcome) {
  const Mark old = ledger_.mark();
  const std::size_t unsettled = ledger_.results().size();
  RETICK_TRY(ledger_.set_mark({welcome.journal(), settings_.incarnation, welcome.mark()}));
  if (old.journal != welcome.journal() && unsettled + runs_.size() > 0) {
    log_.warn("the server has another journal now, so {} runs of the old one will not be reported",
              unsettled + runs_.size());
  }
  if (old.journal != welcome.journal() && old.incarnation == settings_.incarnation) {
    // Should the old server return, it must not take this process's silence about a run as proof that it never started.
    settings_.incarnation = std::max<std::uint64_t>(settings_.incarnation + 1, 1);
    return fail("the server's journal has changed");
  }
  log_.info("connected as {} in group {}", settings_.name, settings_.group);
  outbox_.reset();
  if (phase_ != Phase::kServing) outbox_.add_leaving();
  return {};
}

Result<> Session::on_orders(const wire::Orders& orders) {
  for (const RunId run : view(orders.settled())) ledger_.settle(run);
  RETICK_TRY(start_dispatches(tables(orders.dispatches())));
  for (const wire::Stop& stop : view(orders.stops())) runs_.stop(stop.run(), cause_of(stop.reason()));
  for (const wire::ReadOutput* read : tables(orders.reads())) {
    outbox_.add_read({read->request(), read->run(), read->offset(), read->size_max()});
  }
  released_ = released_ || orders.released();
  return {};
}

Result<> Session::start_dispatches(const flatbuffers::Vector<flatbuffers::Offset<wire::Dispatch>>& dispatches) {
  const Mark old = ledger_.mark();
  Mark mark = old;
  for (const wire::Dispatch* dispatch : dispatches) mark.number = std::max(mark.number, dispatch->number());
  if (mark.number == old.number) return {};
  if (runs_.size() + ledger_.results().size() + dispatches.size() > kHeldMax ||
      ledger_.results_size() > kResultsSizeMax) {
    return fail("the server has left too many results unsettled");
  }
  RETICK_TRY(ledger_.set_mark(mark));

  for (const wire::Dispatch* dispatch : dispatches) {
    const RunId run = dispatch->run();
    if (dispatch->number() <= old.number || runs_.contains(run) || ledger_.results().contains(run)) continue;
    order_.assign(mark.journal, *dispatch);
    runs_.admit(order_);
  }
  return {};
}

void Session::on_disconnected() {
  runs_.drop_waiting();  // The next Hello will not hold them, so the server sends them afresh.
  released_ = false;
}

void Session::stop() {
  if (phase_ == Phase::kServing) {
    drain();
  } else if (phase_ == Phase::kDraining) {
    end_runs("the executor was told to stop at once");
  }
}

void Session::drain() {
  phase_ = Phase::kDraining;
  outbox_.add_leaving();
  if (settings_.drain_timeout > Millis{0}) drain_until_ = clock_.steady() + std::min(settings_.drain_timeout, kWaitMax);
  if (runs_.size() > 0) log_.info("draining: waiting for {} runs; a second signal ends them", runs_.size());
}

void Session::end_runs(const char* reason) {
  phase_ = Phase::kEnding;
  drain_until_ = linger_until_ = kNoWake;
  if (runs_.size() > 0) log_.warn("ending {} runs: {}", runs_.size(), reason);
  runs_.end_all({Status::failed, reason});
}

void Session::turn() {
  if (end_) return;
  const Micros now = clock_.steady();
  if (uplink_.failure() && phase_ == Phase::kServing) {
    if (runs_.size() > 0) log_.warn("{}", uplink_.failure()->message);
    drain();
  }
  if (now >= drain_until_) end_runs("the executor's drain timed out");
  runs_.turn(now);
  save(now);
  uplink_.turn(now);
  report(now);
  if (phase_ != Phase::kServing) end_if_drained(now);
}

Micros Session::wake_at() const {
  return std::min(
      {runs_.wake_at(), uplink_.wake_at(), save_again_at_, progress_again_at_, drain_until_, linger_until_});
}

// A failure stops nothing: the results are still in memory, and the server may well store them first.
void Session::save(Micros now) {
  if (!resume(save_again_at_, now)) return;
  const auto flushed = ledger_.flush();
  if (flushed) return save_error_.reset();
  if (!save_error_) log_.warn("{}; until that is cured, a restart would lose results", flushed.error().message);
  save_error_ = flushed.error();
  save_again_at_ = now + kSaveRetryDelay;
}

void Session::report(Micros now) {
  if (resume(progress_again_at_, now) && uplink_.writable()) {
    for (RunProgress& progress : runner_.take_progress()) {
      if (progress.key.journal == ledger_.mark().journal) outbox_.add_progress(std::move(progress));
      progress_again_at_ = now + kProgressInterval;
    }
  }
  while (uplink_.writable() && (!outbox_.empty() || uplink_.heartbeat_due(now))) uplink_.send(outbox_.take_frame());
}

void Session::end_if_drained(Micros now) {
  if (runs_.size() > 0) {
    linger_until_ = kNoWake;
    return;
  }
  if (linger_until_ == kNoWake) linger_until_ = now + (phase_ == Phase::kEnding ? kHurriedLinger : kLinger);
  const std::size_t unsettled = ledger_.results().size();
  const bool unsaved = unsettled > 0 && save_error_;
  const bool finished = uplink_.connected() ? released_ && unsettled == 0 : !unsaved;
  if (!finished && now < linger_until_) return;

  if (uplink_.failure()) {
    end_ = std::unexpected(*uplink_.failure());
  } else if (unsaved) {
    end_ = fail("{} results are lost, as the server did not take them: {}", unsettled, save_error_->message);
  } else {
    if (unsettled > 0) log_.info("{} results are saved, and will be reported at the next start", unsettled);
    end_ = Result<>();
  }
}

}  // namespace retick::executor
