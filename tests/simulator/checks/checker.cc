#include "tests/simulator/checks/checker.h"

#include "history/describe.h"
#include "tests/simulator/checks/run_rules.h"

namespace retick::sim {
namespace {

void note_landmark(Stage& stage, const Book& book, const Event& event) {
  if (const auto* closed = event.as<event::Closed>()) {
    stage.reach(EnumNameStatus(closed->status()),
                closed->reason() == Reason::none ? "" : EnumNameReason(closed->reason()));
    if (closed->sequel() == event::Sequel::retry) stage.reach("retry of", EnumNameStatus(closed->status()));
  } else if (const auto* reported = event.as<event::Reported>()) {
    const auto run = book.runs.find(reported->run());
    if (run == book.runs.end()) return stage.reach("callback", "from before a restore");
    if (run->second.status != Status::none) stage.reach("callback", run->second.exit_code ? "repeated" : "late");
  } else if (const auto* triggered = event.as<event::Triggered>()) {
    stage.reach("triggered", EnumNameCause(triggered->cause()));
  } else {
    event.visit([&](const auto& body) {
      if constexpr (requires { body.reason(); }) stage.reach(EnumNameKind(event.kind), EnumNameReason(body.reason()));
    });
  }
}

JobId job_in(const Event& event) {
  return event.visit([](const auto& body) {
    if constexpr (requires { body.job(); }) return body.job();
    return JobId::none;
  });
}

}  // namespace

void Checker::on_durable(const Batch& batch, Micros origin) {
  batch.events.for_each([&](const Event& event) {
    if (is_input(event.kind)) {
      close_step();
      const auto* tick = event.as<event::Tick>();
      step_decides_ = tick != nullptr && tick->after() == Reason::none;
    }
    take(event, origin);
  });
  close_step();
  step_decides_ = false;
}

void Checker::take(const Event& event, Micros origin) {
  Book& book = records_.book;
  if (stage_.tracing) stage_.trace("    {} {}", book.seq + 1, event_line(event));
  fingerprint_ = fingerprint_ * 31 + std::hash<std::string_view>()(as_chars(event.body));
  note_landmark(stage_, book, event);
  check_run_rules(stage_, book, event);
  book.take(event, origin);

  if (const auto* dispatched = event.as<event::Dispatched>()) records_.dispatches[book.seq] = dispatched->run();
  if (!book.runs.empty()) highest_run_ = std::max(highest_run_, book.runs.rbegin()->first);
  if (event.kind == event::Kind::tick || event.kind == event::Kind::command) {
    for (const auto& [id, job] : book.jobs) records_.accounts[id].take(stage_, book, id, event);
  } else if (const JobId id = job_in(event); id != JobId::none && !is_input(event.kind)) {
    records_.accounts.at(id).take(stage_, book, id, event);
  }
}

void Checker::close_step() {
  for (auto& [id, account] : records_.accounts) account.close_step(records_.book, id, step_decides_);
  check_queues(records_.book);
}

void Checker::on_sent(const wire::Downstream& frame) {
  const Book& book = records_.book;
  RETICK_PROMISE("durable first", frame.welcome() == nullptr || frame.welcome()->mark() <= book.seq,
                 "an executor is welcomed before its registration is synced");
  if (frame.orders() == nullptr) return;
  for (const wire::Dispatch* dispatch : tables(frame.orders()->dispatches())) check_dispatch(*dispatch);
  for (const RunId id : view(frame.orders()->settled())) on_settled(id);
  for (const wire::Stop& stop : view(frame.orders()->stops())) {
    const Book::Run& run = book.runs.at(stop.run());
    RETICK_PROMISE("durable first", run.stop != Reason::none || run.dispatch == 0,
                   "run {} is stopped before that is synced", number(stop.run()));
  }
}

void Checker::on_settled(RunId id) const {
  // A run that the journal does not know, or not as sent, is from the part that a restore has lost.
  const auto run = records_.book.runs.find(id);
  RETICK_PROMISE("durable first",
                 run == records_.book.runs.end() || run->second.exit_code ||
                     (run->second.dispatch == 0 && run->second.reason == Reason::restored),
                 "the result of run {} is settled before it is synced", number(id));
}

void Checker::on_posted(RunId id, std::string_view executor) const {
  const Book& book = records_.book;
  const auto run = book.runs.find(id);
  RETICK_PROMISE(
      "durable first",
      run != book.runs.end() && run->second.dispatch != 0 && book.executors.at(run->second.executor).name == executor,
      "run {} is sent before its dispatch is synced", number(id));
  check_not_paused(id);
}

void Checker::check_dispatch(const wire::Dispatch& dispatch) const {
  const auto recorded = records_.dispatches.find(dispatch.number());
  RETICK_PROMISE("durable first", recorded != records_.dispatches.end() && recorded->second == dispatch.run(),
                 "run {} is sent before its dispatch is synced", number(dispatch.run()));
  check_not_paused(dispatch.run());
}

void Checker::check_not_paused(RunId sent) const {
  const Book& book = records_.book;
  const Book::Hold& hold = book.hold_on(sent);
  // A command that is not synced yet may be the one that resumes it.
  const bool pause_is_known =
      hold.reason != Reason::none && hold.since <= records_.replied && records_.requested <= book.seq;
  RETICK_PROMISE("pause", !pause_is_known || outlives_pause(book, sent),
                 "run {} is sent after the pause of its job was acknowledged", number(sent));
}

void Checker::on_reply(Seq seq) {
  RETICK_PROMISE("durable first", seq <= records_.book.seq, "a reply leaves before event {} is synced", seq);
  records_.replied = seq;
}

void Checker::on_start(RunId run) {
  RETICK_PROMISE("started once", stage_.truth.work.try_emplace(run).second, "run {} starts twice", number(run));
  const auto known = records_.book.runs.find(run);
  if (known == records_.book.runs.end() || known->second.reason == Reason::restored) return;
  const Book::Run& recorded = known->second;
  RETICK_PROMISE("true results", recorded.dispatch != 0 && !recorded.exit_code,
                 "run {} starts, though the journal has it as unsent or ended", number(run));
  if (recorded.status == Status::lost) stage_.reach("a lost run starts");
}

std::optional<std::string> Checker::unfinished_since(Seq seq) const {
  const Book& book = records_.book;
  for (const auto& [id, job] : book.jobs) {
    if (!job.open.empty() && book.triggers.at(*job.open.begin()).opened <= seq) {
      return fmt::format("trigger {}", number(*job.open.begin()));
    }
    if (records_.accounts.at(id).has_backlog_from_before(seq)) return "the backlog of " + job.spec.name;
  }
  return std::nullopt;
}

}  // namespace retick::sim
