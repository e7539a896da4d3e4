#include "server/sessions/session.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/utf8.h"
#include "server/sessions/greeting.h"

namespace retick {
namespace {

constexpr std::size_t kBacklogBytesMax = 1 << 20;
constexpr std::size_t kReportBytesMax = 128 << 10;
constexpr std::size_t kNoteBytesMax = 1024;

// One executor that stops answering must leave most of the pool to the others.
std::uint32_t window_for(const Settings& settings) { return std::max(settings.pool_sizes[0] / 4, 1U); }

// The result still counts if what it says besides cannot be kept.
Text seal_report(ByteView bytes) {
  if (bytes.size() > kReportBytesMax) return {};
  Text text = Text::seal(bytes);
  return text.empty() || verified_root<Report>(text.bytes()) != nullptr ? text : Text();
}

}  // namespace

Session::Session(Switchboard& board, std::uint64_t number, std::unique_ptr<Link> link, std::string account,
                 GroupId allowed)
    : board_(board),
      scheduler_(board.scheduler),
      number_(number),
      link_(std::move(link)),
      account_(std::move(account)),
      allowed_(allowed),
      heard_(board.clock.steady()),
      spoke_(heard_) {
  link_->start(*this);
}

void Session::on_frame(ByteView frame) {
  if (scheduler_.ended()) return;
  const auto* message = verified_root<wire::Upstream>(frame);
  const bool is_registered = executor_ != ExecutorId::none;
  if (message == nullptr || (is_registered ? message->update() == nullptr : message->hello() == nullptr)) {
    return hang_up("it sent a malformed frame");
  }
  heard_ = board_.clock.steady();
  if (!is_registered) return greet(*message->hello());
  if (is_expired()) return hang_up("it had expired");
  if (heard_ - heartbeat_noted_ >= board_.expiry / 4) note_heartbeat();
  take(*message->update());
}

bool Session::is_expired() const {
  const Executor* executor = scheduler_.state().executors.find(executor_);
  return executor == nullptr || executor->presence != event::Presence::connected;
}

void Session::note_heartbeat() {
  heartbeat_noted_ = heard_;
  scheduler_.note(Event::of(event::Heartbeat(executor_)));
}

void Session::refuse(std::string_view message, bool retry) {
  link_->send(board_.frames.refusal(message, retry));
  link_->close();
}

void Session::greet(const wire::Hello& hello) {
  if (!scheduler_.accepting()) return refuse("the server is waiting for its disk, or stopping", true);
  scheduler_.begin_inputs();
  const State& state = scheduler_.state();
  const auto group = check_hello(state, hello, allowed_);
  if (!group) return refuse(group.error().message, group.error().retry);

  const Executor* known = state.find_executor((*group)->id, view(hello.name()));
  const ExecutorId id = known != nullptr ? known->id : next_id(state.last_executor);
  // A Hello that a later one has overtaken lists too few runs, and believing it would start some twice.
  Switchboard::Greeted& last = board_.last_hello[id];
  if (last.incarnation == hello.incarnation() && hello.connection() <= last.connection) {
    return refuse("a later connection has replaced this one", true);
  }
  last = {hello.incarnation(), hello.connection()};
  if (Session* earlier = board_.find(id)) earlier->hang_up("it connected again");
  if (known != nullptr) reconcile(scheduler_, *known, hello);

  registered_at_ = state.seq + 1;
  scheduler_.submit(make_command(account_, [&](auto& builder) {
    const auto name = builder.CreateString(view(hello.name()));
    const auto peer = builder.CreateString(link_->peer());
    const auto version = builder.CreateString(printable(cut_utf8(view(hello.version()), 64)));
    return command::CreateRegister(builder, id, (*group)->id, name, hello.incarnation(), hello.capacity(),
                                   window_for(state.settings), board_.expiry.count(), hello.leaving(), peer, version);
  }));
  executor_ = id;
  heartbeat_noted_ = heard_;
  if (hello.leaving()) leaving_at_ = state.seq;
  board_.registered[id] = this;
  board_.awaiting_commit.insert(id);
  for (const RunId run : scheduler_.engine().runs_on(id)) {
    if (const Reason stop = state.runs[run].stop; stop != Reason::none) outbox_.stops.emplace_back(run, stop);
  }
  spdlog::info("executor {} of the group {} connected from {}", view(hello.name()), (*group)->name, link_->peer());
}

const Run* Session::own_run(RunId id) const {
  const Run* run = scheduler_.state().runs.find(id);
  return run != nullptr && run->sent() && run->executor == executor_ ? run : nullptr;
}

void Session::acknowledge(const Run& run) {
  if (!run.unanswered()) return;
  last_answered_ = std::max(last_answered_, run.dispatch);
  const auto sent = std::ranges::lower_bound(sent_, run.dispatch, {}, &SentAt::last_number);
  const std::int64_t took_us = sent != sent_.end() ? (heard_ - sent->steady).count() : 0;
  const auto took = static_cast<std::uint32_t>(std::min<std::int64_t>(took_us, UINT32_MAX));
  scheduler_.submit(Event::of(event::Acknowledged(run.id, run.job, took)));
}

void Session::take(const wire::RunResult& result) {
  const State& state = scheduler_.state();
  const Run* run = own_run(result.run());
  if (run != nullptr) acknowledge(*run);
  // Any other result is still recorded, and decides nothing: the run may have been given up as lost, or have moved here
  // in the part of the journal that a restore has lost.
  if (result.run() != RunId::none && result.run() <= state.last_run) {
    const Status status = is_result(result.status()) ? result.status() : Status::failed;
    const event::Reported reported(result.run(), result.started_us(), run != nullptr ? run->job : result.job(),
                                   executor_, result.duration_ms(), result.exit_code(), status);
    scheduler_.submit(Event::of(reported, seal_report(view(result.report())).view()));
  }
  unsettled_.emplace_back(state.seq, result.run());
}

void Session::take(const wire::Output& output) {
  const auto read = board_.reads.find(output.request());
  if (read == board_.reads.end() || read->second.executor != executor_) return;
  std::optional<OutputPiece> piece;
  if (output.found()) piece = {std::string(as_chars(view(output.bytes()))), output.size(), output.ended()};
  board_.reads.extract(read).mapped().done(std::move(piece));
}

void Session::take(const wire::Update& update) {
  const bool leaves = update.leaving() && !scheduler_.state().executors[executor_].leaving;
  if (update.accepted() != nullptr || update.results() != nullptr || leaves) {
    scheduler_.begin_inputs();
    if (is_expired()) return hang_up("it had expired");
    board_.awaiting_commit.insert(executor_);
  }
  // Leaving comes first, so that the room which its results make is not given to more runs.
  if (leaves) {
    scheduler_.submit(make_command(account_, [&](auto& builder) { return command::CreateLeave(builder, executor_); }));
    leaving_at_ = scheduler_.state().seq;
  }
  for (const RunId id : copy_of(update.accepted())) {
    if (const Run* run = own_run(id)) acknowledge(*run);
  }
  for (const wire::RunResult* result : tables(update.results())) take(*result);
  while (!sent_.empty() && sent_.front().last_number <= last_answered_) sent_.pop_front();

  for (const wire::Progress* progress : tables(update.progress())) {
    if (own_run(progress->run()) == nullptr) continue;
    board_.progress[progress->run()] = {std::min<int>(progress->percent(), 100),
                                        to_utf8(cut_utf8(view(progress->note()), kNoteBytesMax))};
  }
  for (const wire::Output* output : tables(update.outputs())) take(*output);
}

void Session::move_durable_to_outbox() {
  const Seq durable = scheduler_.durable_head().seq;
  for (; !unsettled_.empty() && unsettled_.front().first <= durable; unsettled_.pop_front()) {
    outbox_.settled.push_back(unsettled_.front().second);
  }
  if (leaving_at_ != 0 && leaving_at_ <= durable) {
    leaving_at_ = 0;
    outbox_.released = true;
  }
}

void Session::flush() {
  if (executor_ == ExecutorId::none) return;
  if (!welcomed_ && scheduler_.durable_head().seq >= registered_at_) {
    welcomed_ = true;
    link_->send(board_.frames.welcome(scheduler_.state().journal, registered_at_, board_.heartbeat));
  }
  move_durable_to_outbox();
  while (welcomed_ && !outbox_.empty() && link_->backlog() < kBacklogBytesMax) send_orders();
  held_up_ = !outbox_.dispatches.empty();
  if (!welcomed_ || !unsettled_.empty() || leaving_at_ != 0) board_.awaiting_commit.insert(executor_);
}

void Session::withdraw_unwanted() {
  std::erase_if(outbox_.dispatches, [&](const DispatchOrder& order) {
    if (!is_unwanted(scheduler_.state(), order)) return false;
    report_unsent(scheduler_, order, Reason::not_received);
    return true;
  });
}

void Session::send_orders() {
  if (std::exchange(held_up_, false)) withdraw_unwanted();
  const Seq first = outbox_.dispatches.empty() ? 0 : outbox_.dispatches.front().number;
  const ByteView frame = board_.frames.orders(scheduler_.state(), outbox_);
  const Micros wall = board_.clock.wall();
  spoke_ = board_.clock.steady();
  link_->send(frame);
  if (first == 0) return;
  sent_.push_back({outbox_.last_taken, spoke_});
  scheduler_.note(Event::of(event::Sent(first, outbox_.last_taken, wall.count(), executor_)));
}

void Session::keep_alive(bool forgive) {
  const Micros now = board_.clock.steady();
  // Only some frames are journalled as signs of life, and the last one must be.
  const bool is_quiet = executor_ != ExecutorId::none && now - heard_ > 3 * board_.heartbeat / 2;
  if (is_quiet && heard_ > heartbeat_noted_ && !is_expired()) note_heartbeat();
  if (forgive) heard_ = now;
  if (now - heard_ > 4 * board_.heartbeat) return hang_up("it fell silent");
  if (executor_ != ExecutorId::none && is_expired()) return hang_up("it had expired");
  // Hanging up frees their places in the pool, and its next Hello says what became of them.
  if (!sent_.empty() && !forgive && now - sent_.front().steady > 4 * board_.heartbeat) {
    return hang_up("it left dispatches unanswered");
  }
  const bool time_to_speak = now - spoke_ + ExecutorSessions::kKeepAliveInterval > board_.heartbeat;
  if (welcomed_ && time_to_speak && link_->backlog() == 0) send_orders();
}

void Session::hang_up(std::string_view reason) {
  const auto self = board_.sessions.extract(number_);
  if (executor_ == ExecutorId::none) return;
  board_.registered.erase(executor_);
  scheduler_.begin_inputs();
  if (is_expired()) return;
  const State& state = scheduler_.state();
  spdlog::info("executor {} disconnected: {}", state.executors[executor_].name, printable(reason));
  if (heard_ > heartbeat_noted_) note_heartbeat();
  scheduler_.submit(make_command(
      "", [&](auto& builder) { return command::CreateDisconnect(builder, executor_, builder.CreateString(reason)); }));
  for (const DispatchOrder& order : outbox_.dispatches) report_unsent(scheduler_, order, Reason::not_received);
}

}  // namespace retick
