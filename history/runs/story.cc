#include "history/runs/story.h"

#include <set>

#include "base/utf8.h"

namespace retick::history {
namespace {

constexpr Traits kRunEvents =
    kOpenings | kTraits<command::RunJob, command::KillRun, event::Sent, event::Acknowledged, event::Reported,
                        event::Traced, event::Pinned, event::Split, event::Waiting, event::Dispatched, event::Doubted,
                        event::Recalled, event::Lagged, event::Stopping, event::Closed, event::ParentEnded>;

// Does to a run's story what the engine did to the run.
struct Telling {
  RunStory& run;
  const Record& record;

  void operator()(const event::Split& split) const { run.shards = split.shards(); }
  void operator()(const event::Stopping& stopping) const { run.reason = stopping.reason(); }

  void operator()(const event::Waiting& waiting) const {
    run.reason = waiting.reason();
    run.blocker = waiting.blocker();
    if (!run.first_wait) run.first_wait = waiting;
  }

  void operator()(const event::Dispatched& dispatched) const {
    become(Status::dispatched, Reason::none);
    run.blocker = RunId::none;
    run.executor = dispatched.executor();
    run.dispatch = record.seq;
    run.dispatched = record.time;
  }

  void operator()(const event::Acknowledged&) const {
    if (run.status != Status::dispatched && run.status != Status::unknown) return;
    const bool was_doubt =
        run.reason == Reason::disconnected || run.reason == Reason::no_answer || run.reason == Reason::server_down;
    become(Status::running, was_doubt ? Reason::none : run.reason);
    run.acknowledged = record.time;
  }

  void operator()(const event::Doubted& doubted) const {
    become(Status::unknown, run.reason == Reason::none ? doubted.reason() : run.reason);
  }

  void operator()(const event::Recalled& recalled) const {
    become(Status::queued, recalled.reason());
    run.executor = ExecutorId::none;
    run.dispatch = 0;
    run.dispatched = run.sent = kNever;
  }

  void operator()(const event::Reported& reported) const {
    if (run.dispatch == 0 || reported.executor() != run.executor || run.contradiction) return;
    std::optional<RunResult>& first = run.result || run.closing == 0 ? run.result : run.late_result;
    if (first && first->reported.exit_code() == reported.exit_code()) return;
    const Report* report = text_as<Report>(record.event.text);
    (first ? run.contradiction : first) =
        RunResult{reported, record.seq, record.time, report != nullptr ? to_utf8(view(report->message())) : ""};
  }

  void operator()(const event::Closed& closed) const {
    become(closed.status(), closed.reason());
    run.closing = record.seq;
    run.ended = record.time;
  }

  void operator()(const auto&) const {}

  void become(Status status, Reason reason) const {
    run.status = status;
    run.reason = reason;
  }
};

class Follower {
 public:
  Follower(const Reading& reading, std::span<const Opening> runs, Detail detail)
      : reading_(reading), index_(reading.index()), detail_(detail), unopened_(runs.begin(), runs.end()) {
    std::ranges::sort(unopened_, std::greater(), &Opening::trigger);
  }

  std::map<RunId, TriggerStory> follow() && {
    while (!unopened_.empty() && unopened_.back().trigger <= reading_.base().state.last_run) {
      const RunId id = unopened_.back().trigger;
      pass(id);
      resume(reading_.base().state.triggers[id]);
    }
    for (std::size_t number = 0; !unopened_.empty() || !watched_.empty(); ++number) {
      if (watched_.empty()) number = std::max(number, index_.block_of(unopened_.back().trigger));
      if (number >= index_.size()) break;
      if (may_tell(number)) read(index_[number]);
    }
    return std::move(triggers_);
  }

 private:
  struct Place {
    TriggerStory* trigger = nullptr;
    std::size_t position = 0;
    RunStory& run() const { return trigger->runs[position]; }
  };

  bool is_to_open_in(const Block& block) const {
    return !unopened_.empty() && unopened_.back().trigger <= block.last_run;
  }

  // Most runs are over within a batch or two, so that is all that it reads for them.
  void read(const Block& block) {
    Seq first = block.first;
    if (watched_.empty() && unopened_.back().run == unopened_.back().trigger) {
      first = std::max(first, unopened_.back().seq - 1);  // A RunJob comes just before its trigger.
    }
    reading_.find({.kinds = kRunEvents, .first = first, .last = block.last}, [&](const Record& record) {
      take(record);
      return !watched_.empty() || is_to_open_in(block);
    });
  }

  bool may_tell(std::size_t number) const {
    const Block& block = index_[number];
    return is_to_open_in(block) || (!unsent_.empty() && block.oldest_sent <= unsent_.rbegin()->first) ||
           index_.may_hold_earlier(number, watched_, kRunEvents);
  }

  // Says whether the id itself was wanted.
  bool pass(RunId id) {
    bool wanted = false;
    for (; !unopened_.empty() && unopened_.back().trigger <= id; unopened_.pop_back()) {
      wanted = unopened_.back().trigger == id;
    }
    return wanted;
  }

  void take(const Record& record) {
    const Event& event = record.event;
    if (const auto* triggered = event.as<event::Triggered>()) return open_trigger(*triggered, record);
    if (const auto* sent = event.as<event::Sent>()) return note_sent(*sent, record);
    if (event.as<command::RunJob>() != nullptr) {
      request_.emplace(record);
      return;
    }
    const auto* opened = event.as<event::Opened>();
    const auto found = places_.find(opened != nullptr ? opened->trigger() : ids_of(event).run);
    if (found == places_.end()) return;
    const Place place = found->second;
    keep(*place.trigger, record);
    if (opened == nullptr) return tell(place, record);
    add_run(*place.trigger, {.id = opened->run(),
                             .attempt = opened->attempt(),
                             .shard = opened->shard(),
                             .shards = opened->shards(),
                             .opened = record.time});
  }

  void open_trigger(const event::Triggered& triggered, const Record& record) {
    if (!pass(triggered.trigger())) return;
    TriggerStory& trigger = triggers_[triggered.trigger()];
    trigger = {.id = triggered.trigger(),
               .seq = record.seq,
               .job = triggered.job(),
               .cause = triggered.cause(),
               .due = instant(triggered.due_ms()),
               .planned = planned_of(triggered),
               .param = Text(record.event.text)};
    if (trigger.cause == Cause::manual && request_) {
      trigger.account = to_utf8(account_of(request_->event));
      keep(trigger, *request_);
    }
    keep(trigger, record);
    add_run(trigger, {.id = trigger.id, .opened = record.time});
  }

  // Begins the story of a trigger that was open at the base.
  void resume(const Trigger& open) {
    TriggerStory& trigger = triggers_[open.id];
    trigger = {.id = open.id,
               .seq = reading_.base().seq(),
               .job = open.job,
               .cause = open.cause,
               .due = open.due,
               .planned = open.planned,
               .param = open.param};
    for (const RunId id : open.runs) {
      const Run& run = reading_.base().state.runs[id];
      add_run(trigger, {.id = id,
                        .attempt = run.attempt,
                        .shard = run.shard,
                        .shards = std::max<std::uint16_t>(open.shards, 1),
                        .status = run.status,
                        .reason = run.sent() ? run.stop : run.wait,
                        .executor = run.sent() ? run.executor : ExecutorId::none,
                        .dispatch = run.sent() ? std::max(run.dispatch, trigger.seq) : 0});
    }
  }

  void add_run(TriggerStory& trigger, RunStory run) {
    places_[run.id] = {&trigger, trigger.runs.size()};
    watched_.insert(watched_.end(), run.id);
    trigger.runs.push_back(std::move(run));
  }

  void note_sent(const event::Sent& sent, const Record& record) {
    for (auto next = unsent_.lower_bound(sent.first()); next != unsent_.end() && next->first <= sent.last();) {
      const Place place = next->second;
      if (place.run().executor != sent.executor()) {
        ++next;
        continue;
      }
      place.run().sent = Instant{std::chrono::floor<Millis>(Micros{sent.wall_us()})};
      keep(*place.trigger, record);
      next = unsent_.erase(next);
    }
  }

  void tell(const Place& place, const Record& record) {
    RunStory& run = place.run();
    unsent_.erase(run.dispatch);
    record.event.visit(Telling{run, record});
    if (run.dispatched != kNever && run.sent == kNever && run.closing == 0) unsent_[run.dispatch] = place;
    if (const auto* closed = record.event.as<event::Closed>()) place.trigger->outcome = closed->outcome();
    if (place.trigger->outcome != Status::none && detail_ != Detail::events) stop_watching(*place.trigger);
  }

  // Once a trigger has ended, only a lost run can have news, or one whose executor may contradict itself.
  void stop_watching(const TriggerStory& trigger) {
    for (const RunStory& run : trigger.runs) {
      if (run.status == Status::lost && !run.result && !run.late_result) continue;
      if (detail_ == Detail::results && run.is_callback() && !run.contradiction) continue;
      watched_.erase(run.id);
      places_.erase(run.id);
    }
  }

  void keep(TriggerStory& trigger, const Record& record) const {
    const bool is_new = trigger.events.empty() || trigger.events.back().seq < record.seq;
    if (detail_ == Detail::events && is_new) trigger.events.emplace_back(record);
  }

  const Reading& reading_;
  const Index& index_;
  Detail detail_;
  std::vector<Opening> unopened_;  // The next is last.
  std::map<RunId, TriggerStory> triggers_;
  std::set<RunId> watched_;
  boost::unordered_flat_map<RunId, Place> places_;  // Of the watched runs.
  std::map<Seq, Place> unsent_;                     // By dispatch.
  std::optional<Kept> request_;                     // The last RunJob.
};

}  // namespace

const RunStory& TriggerStory::run(RunId run) const {
  const auto found = std::ranges::lower_bound(runs, run, {}, &RunStory::id);
  if (found == runs.end() || found->id != run) {
    throw QueryFailed{{.kind = QueryError::Kind::not_kept,
                       .message = fmt::format("run {} is no longer kept, though other runs of its trigger are",
                                              std::to_underlying(run))}};
  }
  return *found;
}

bool TriggerStory::has_run() const {
  return std::ranges::any_of(runs, [](const RunStory& run) {
    const bool follows_pruned_attempt = run.attempt > 1 && run.opened == kNever;
    return run.dispatch != 0 || follows_pruned_attempt || run.status == Status::lost;
  });
}

std::map<RunId, TriggerStory> follow_triggers(const Reading& reading, std::span<const Opening> runs, Detail detail) {
  return Follower(reading, runs, detail).follow();
}

std::vector<Opening> find_openings(const Reading& reading, std::span<const RunId> runs) {
  const Base& base = reading.base();
  const Index& index = reading.index();
  std::vector<Opening> openings;
  std::size_t unread = 0;
  for (const RunId id : runs) {
    if (const Run* run = base.state.runs.find(id)) {
      openings.push_back({id, run->trigger, run->job, base.seq()});
    } else if (const Trigger* trigger = base.state.triggers.find(id)) {
      openings.push_back({id, id, trigger->job, base.seq()});
    } else if (const std::size_t number = index.block_of(id); number >= unread && number < index.size()) {
      unread = number + 1;
      reading.read_block(number, kOpenings, [&](const Record& record) {
        if (std::ranges::binary_search(runs, ids_of(record.event).run)) openings.push_back(Opening::of(record));
      });
    }
  }
  return openings;
}

TriggerStory follow_any_run(const Reading& reading, RunId run, Detail detail) {
  const std::vector<Opening> openings = find_openings(reading, std::span(&run, 1));
  if (openings.empty()) {
    const std::string name = fmt::format("run {}", std::to_underlying(run));
    if (run <= reading.base().state.last_run) throw reading.base().not_kept(name);
    throw QueryFailed{{.kind = QueryError::Kind::not_found, .message = "there is no " + name}};
  }
  return std::move(follow_triggers(reading, openings, detail).at(openings.front().trigger));
}

TriggerStory follow_run(const Reading& reading, RunId run, Detail detail) {
  TriggerStory trigger = follow_any_run(reading, run, detail);
  if (reading.sight().has(trigger.job, trigger.seq)) return trigger;
  throw QueryFailed{{.kind = QueryError::Kind::not_found,
                     .message = fmt::format("your groups have no run {}", std::to_underlying(run))}};
}

}  // namespace retick::history
