#include "server/sessions/executor_sessions.h"

#include <algorithm>

#include "engine/limits.h"
#include "server/sessions/greeting.h"
#include "server/sessions/session.h"

namespace retick {
namespace {

constexpr Millis kHeartbeatMax{2'500};
constexpr Millis kReadTimeout{3'000};

std::vector<Session*> all_of(const Switchboard& board) {
  std::vector<Session*> sessions;
  sessions.reserve(board.sessions.size());
  for (const auto& [number, session] : board.sessions) sessions.push_back(session.get());
  return sessions;
}

}  // namespace

ExecutorSessions::ExecutorSessions(Scheduler& scheduler, const Clock& clock, Millis expiry)
    : board_(new Switchboard{scheduler, clock, expiry, std::clamp(expiry / 8, kKeepAliveInterval, kHeartbeatMax)}),
      kept_alive_(clock.steady()) {}

ExecutorSessions::~ExecutorSessions() = default;

void ExecutorSessions::accept(std::unique_ptr<Link> link, std::string account, GroupId group) {
  const std::uint64_t number = ++last_session_;
  board_->sessions[number] = std::make_unique<Session>(*board_, number, std::move(link), std::move(account), group);
}

void ExecutorSessions::drop_account(std::string_view account) {
  for (Session* session : all_of(*board_)) {
    if (session->account() == account) session->hang_up("its token was revoked");
  }
}

void ExecutorSessions::read_output(ExecutorId executor, RunId run, std::uint64_t offset, std::uint32_t size_max,
                                   OutputDone done) {
  Session* session = board_->find(executor);
  if (session == nullptr) return done(std::nullopt);
  board_->reads[++last_read_] = {executor, board_->clock.steady() + kReadTimeout, std::move(done)};
  session->outbox().reads.push_back({last_read_, run, offset, size_max});
  session->flush();
}

const RunProgress* ExecutorSessions::progress(RunId run) const {
  const auto found = board_->progress.find(run);
  const bool is_open = board_->scheduler.state().runs.find(run) != nullptr;
  return found != board_->progress.end() && is_open ? &found->second : nullptr;
}

void ExecutorSessions::release(Orders& orders, Micros held) {
  Switchboard& board = *board_;
  for (DispatchOrder& order : orders.dispatches) {
    Session* session = board.find(order.executor);
    if (held > kLateMax) {
      report_unsent(board.scheduler, order, Reason::withheld);
    } else if (session == nullptr || !session->takes(order)) {
      report_unsent(board.scheduler, order, Reason::not_received);
    } else {
      if (session->outbox().dispatches.empty()) board.awaiting_commit.insert(order.executor);
      session->outbox().dispatches.push_back(std::move(order));
    }
  }
  for (const StopOrder& order : orders.stops) {
    // It may have come back unsent since, and the stop would then hit its next dispatch.
    const Run* run = board.scheduler.state().runs.find(order.run);
    if (run != nullptr && run->stop == Reason::none) continue;
    // One that is away learns of the stop when it returns.
    if (Session* session = board.find(order.executor)) {
      session->outbox().stops.emplace_back(order.run, order.reason);
      board.awaiting_commit.insert(order.executor);
    }
  }
  for (const ExecutorId executor : std::exchange(board.awaiting_commit, {})) {
    if (Session* session = board.find(executor)) session->flush();
  }
}

void ExecutorSessions::keep_alive() {
  Switchboard& board = *board_;
  const Micros now = board.clock.steady();
  const bool was_stalled = now - std::exchange(kept_alive_, now) > kKeepAliveInterval + board.heartbeat;
  for (Session* session : all_of(board)) session->keep_alive(was_stalled);
  while (!board.reads.empty() && board.reads.begin()->second.deadline <= now) {
    board.reads.extract(board.reads.begin()).mapped().done(std::nullopt);
  }
  const State& state = board.scheduler.state();
  std::erase_if(board.progress, [&](const auto& entry) { return state.runs.find(entry.first) == nullptr; });
  std::erase_if(board.last_hello, [&](const auto& entry) { return state.executors.find(entry.first) == nullptr; });
}

}  // namespace retick
