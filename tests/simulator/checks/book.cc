#include "tests/simulator/checks/book.h"

namespace retick::sim {
namespace {

void enter(Book&, const auto&) {}

void enter(Book& book, const command::Started&) { book.started_at = book.now.time; }
void enter(Book& book, const command::Release&) { book.held = false; }
void enter(Book& book, const command::Restored&) { book.held = true; }

void enter(Book& book, const command::SetZone& zone) {
  std::vector<OffsetChange>& offsets = book.zones[zone.name()->str()] = {};
  for (const command::Offset& offset : view(zone.offsets())) offsets.push_back({offset.at_s(), offset.offset_s()});
}

void enter(Book& book, const command::SetCalendar& set) {
  book.calendars[set.name()->str()] = {copy_of(set.excluded()), copy_of(set.extra())};
}

void enter(Book& book, const command::PauseGroup& pause) {
  book.paused_groups.erase(pause.group());
  if (pause.paused()) book.paused_groups.insert(pause.group());
}

void enter(Book& book, const command::SaveJob& save) {
  Book::Job& job = book.jobs[save.job()];
  const JobSpecT old = std::exchange(job.spec, {});
  flatbuffers::GetRoot<JobSpec>(save.spec()->data())->UnPackTo(&job.spec);
  if (old.overlap != job.spec.overlap || old.overlap_scope != job.spec.overlap_scope) job.overlap_set = book.seq;
  job.paused = save.paused();
  job.saved = book.seq;
  job.saved_at = book.now.time;
}

void enter(Book& book, const command::PauseJob& pause) { book.jobs.at(pause.job()).paused = pause.paused(); }
void enter(Book& book, const command::RemoveJob& remove) { book.jobs.at(remove.job()).removed = true; }

void enter(Book& book, const command::Register& added) {
  Book::Executor& executor = book.executors[added.executor()];
  executor = {added.name()->str(), added.group(), executor.drained, added.leaving()};
}
void enter(Book& book, const command::Leave& leave) { book.executors.at(leave.executor()).leaving = true; }
void enter(Book& book, const command::DrainExecutor& drain) {
  book.executors.at(drain.executor()).drained = drain.drained();
}
void enter(Book& book, const event::PresenceChanged& changed) {
  if (changed.presence() == event::Presence::forgotten) book.executors.erase(changed.executor());
}

void enter(Book& book, const event::Triggered& triggered) {
  const RunId id = triggered.trigger();
  book.triggers[id] = {.job = triggered.job(), .cause = triggered.cause(), .opened = book.seq, .open = {id}};
  book.runs[id] = {.trigger = id, .opened_at = book.now.time};
  book.jobs.at(triggered.job()).open.insert(id);
}

void enter(Book& book, const event::Pinned& pinned) { book.triggers.at(pinned.trigger()).pinned = pinned.executor(); }

void enter(Book& book, const event::Opened& opened) {
  book.runs[opened.run()] = {opened.trigger(), opened.attempt(), opened.shard(), book.now.time};
  ++book.triggers.at(opened.trigger()).runs;
  book.triggers.at(opened.trigger()).open.insert(opened.run());
}

void enter(Book& book, const event::Dispatched& dispatched) {
  Book::Run& run = book.runs.at(dispatched.run());
  run.dispatch = book.seq;
  run.executor = dispatched.executor();
  ++book.triggers.at(run.trigger).dispatches;
}

void enter(Book& book, const event::Recalled& recalled) {
  Book::Run& run = book.runs.at(recalled.run());
  run.dispatch = 0;
  if (run.stop == Reason::timed_out) run.stop = Reason::none;
  --book.triggers.at(run.trigger).dispatches;
}

void enter(Book& book, const event::Stopping& stopping) { book.runs.at(stopping.run()).stop = stopping.reason(); }

void enter(Book& book, const event::Reported& reported) {
  if (const auto run = book.runs.find(reported.run()); run != book.runs.end())
    run->second.exit_code = reported.exit_code();
}

void enter(Book& book, const event::Closed& closed) {
  Book::Run& run = book.runs.at(closed.run());
  run.status = closed.status();
  run.reason = closed.reason();
  run.closed_at = book.now.time;
  book.triggers.at(run.trigger).has_lost_run |= run.status == Status::lost;
  book.triggers.at(run.trigger).open.erase(closed.run());
  if (closed.outcome() != Status::none) book.jobs.at(closed.job()).open.erase(run.trigger);
}

Reason reason_to_hold(const Book& book, const Book::Job& job, bool paused) {
  if (job.removed) return Reason::removed;
  if (paused) return Reason::paused;
  if (book.paused_groups.contains(job.spec.group)) return Reason::group_paused;
  return book.held ? Reason::held : Reason::none;
}

}  // namespace

void Book::take(const Event& event, Micros origin) {
  ++seq;
  if (is_input(event.kind)) {
    step = seq;
    step_removes_group = event.as<command::RemoveGroup>() != nullptr;
  }
  if (const auto* tick = event.as<event::Tick>()) {
    before = std::exchange(now, {tick->wall_us() / 1000, origin + Micros{tick->elapsed_us()}});
  }
  event.visit([&](const auto& body) { enter(*this, body); });
  if (event.kind != event::Kind::command) return;
  for (auto& [id, job] : jobs) {
    job.hold.become(reason_to_hold(*this, job, job.paused), seq);
    job.hold_off_schedule.become(reason_to_hold(*this, job, job.paused && job.spec.pause_scope == PauseScope::all),
                                 seq);
  }
}

}  // namespace retick::sim
