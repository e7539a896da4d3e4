#include "tests/simulator/checks/slot_account.h"

#include "base/time_text.h"
#include "tests/simulator/checks/timetable.h"

namespace retick::sim {
namespace {

using State = Slot::State;

// As the documentation has them.
constexpr std::int64_t kMisfireMs = 5'000;
constexpr std::int64_t kClockStepMs = 1'000;
constexpr std::size_t kRangesMax = 16;
constexpr std::int64_t kPunctualMs = 2;
constexpr std::int64_t kNeverMs = to_ms(kNever);

std::string slot_name(const JobSpecT& spec, std::int64_t ms) {
  return spec.name + " at " + format_instant(instant(ms));
}

auto timing(const JobSpecT& spec) {
  return std::tie(spec.schedule, spec.cron, spec.period_ms, spec.anchor_ms, spec.start_ms, spec.end_ms, spec.zone,
                  spec.calendar);
}

}  // namespace

// Enters one event.
class SlotAccount::Entry {
 public:
  Entry(SlotAccount& account, const Stage& stage, const Book& book, const Book::Job& job)
      : it_(account), stage_(stage), book_(book), job_(job), spec_(job.spec), now_(book.now.wall_ms) {}

  void operator()(const auto&) {}

  void operator()(const event::Tick&) {
    const std::int64_t before = book_.before.wall_ms;
    if (now_ < before) return go_back(before);
    if (job_.removed) return;
    if (before < it_.delayed_ && it_.delayed_ <= now_) pass({it_.delayed_});
    for (const Candidate& candidate : candidates(book_, spec_, before + 1, now_)) pass(candidate);
  }

  void operator()(const command::Restored&) { it_.must_be_clear_ = true; }
  void operator()(const command::SetZone& zone) {
    if (view(zone.name()) == spec_.zone) blur();
  }
  void operator()(const command::SetCalendar& calendar) {
    if (view(calendar.name()) == spec_.calendar) blur();
  }

  void operator()(const event::Planned& planned) {
    const std::int64_t next = spec_.schedule == ScheduleKind::delay ? planned.next_ms() : kNeverMs;
    const std::int64_t old = std::exchange(it_.delayed_, next);
    if (next == old) return;
    if (it_.owed_.erase(old) > 0) {
      RETICK_PROMISE("every slot", next <= now_, "{} is dropped with no record", slot_name(spec_, old));
      it_.slots_.erase(old);
    }
    if (next <= now_) pass({next});
    const bool is_plain = spec_.calendar.empty() && now_ >= std::max(spec_.start_ms, it_.closed_through_);
    const bool is_moved = planned.reason() == Reason::clock_step || planned.reason() == Reason::zone_changed;
    RETICK_PROMISE("every slot", next == kNeverMs || !is_plain || is_moved || next == now_ + spec_.period_ms,
                   "{} is not one delay away", slot_name(spec_, next));
  }

  void operator()(const event::Triggered& triggered) {
    const std::int64_t due = triggered.due_ms();
    if (triggered.cause() == Cause::slot) {
      decide(due, due, 1, State::triggered);
      check_punctual(due);
    } else if (triggered.cause() == Cause::catch_up || triggered.cause() == Cause::backfill) {
      take_from_backlog(triggered);
    }
    if (triggered.cause() == Cause::backfill) it_.backfilled_.emplace(due, triggered.trigger());
    if (triggered.cause() > Cause::catch_up) return;
    Slot& slot = it_.slots_[due];
    RETICK_PROMISE("never twice", slot.trigger == RunId::none, "{} has a second trigger", slot_name(spec_, due));
    slot.state = State::triggered;
    slot.trigger = triggered.trigger();
  }

  void operator()(const event::Skipped& skipped) {
    const std::deque<std::int64_t> slots =
        skipped.cause() == Cause::slot ? decide(skipped.first_ms(), skipped.last_ms(), skipped.count(), State::skipped)
                                       : drop_range(skipped);
    if (skipped.cause() == Cause::backfill) return;
    for (const std::int64_t ms : slots) {
      Slot& slot = it_.slots_[ms];
      slot.state = State::skipped;
      slot.skipped_for = skipped.reason();
    }
  }

  void operator()(const event::Deferred& deferred) {
    Range range{book_.seq, deferred.cause()};
    if (deferred.cause() == Cause::catch_up) {
      const std::uint64_t allowed =
          spec_.misfire == Misfire::all ? spec_.misfire_limit : spec_.misfire == Misfire::once;
      RETICK_PROMISE("bounded catch-up", deferred.count() <= allowed, "{} catches up on {} slots", spec_.name,
                     deferred.count());
      range.slots = decide(deferred.first_ms(), deferred.last_ms(), deferred.count(), State::deferred);
      range.blurred = deferred.first_ms() <= it_.blurred_through_;
    } else {
      for (const Candidate& candidate : candidates(book_, spec_, deferred.first_ms(), deferred.last_ms())) {
        if (candidate.excuse == nullptr) range.slots.push_back(candidate.ms);
      }
      RETICK_PROMISE("every slot", range.slots.size() == deferred.count(), "{} miscounts a backfill", spec_.name);
    }
    it_.backlog_.push_back(std::move(range));
    RETICK_PROMISE("bounded catch-up", it_.backlog_.size() <= kRangesMax, "{} has too many ranges", spec_.name);
  }

 private:
  void pass(const Candidate& candidate) {
    Slot& slot = it_.slots_[candidate.ms];
    if (slot.state == State::triggered || slot.was_deferred) return;
    const Slot earlier = slot;
    slot = {.passed = {book_.before.time, book_.now.time},
            .misfired = now_ - candidate.ms > kMisfireMs + spec_.jitter_ms,
            .revisited = earlier.revisited,
            .has_parents = !spec_.after.empty()};
    if (candidate.excuse != nullptr || job_.hold.reason != Reason::none) {
      slot.state = candidate.excuse != nullptr ? State::excused : State::held;
      slot.reason = candidate.excuse != nullptr ? candidate.excuse : EnumNameReason(job_.hold.reason);
      // The story of an earlier pass is as true as this one's.
      slot.blurred = earlier.blurred || earlier.skipped_for != Reason::none || candidate.ms <= it_.nudged_from_;
    } else if (candidate.ms <= it_.closed_through_) {
      slot.state = State::optional;
    } else {
      it_.owed_.insert(candidate.ms);
    }
  }

  void go_back(std::int64_t before) {
    if (before - now_ <= kClockStepMs) it_.nudged_from_ = std::max(it_.nudged_from_, before);
    it_.closed_through_ = std::max(it_.closed_through_, it_.nudged_from_);
    it_.owed_.erase(it_.owed_.upper_bound(now_), it_.owed_.end());
    for (auto later = it_.slots_.upper_bound(now_); later != it_.slots_.end(); ++later) {
      Slot& slot = later->second;
      slot.revisited = true;
      if (slot.state != State::triggered && !slot.was_deferred) slot.state = State::ahead;
    }
  }

  // The first slot that waits stays one. Those after it are the new rules' slots.
  void blur() {
    std::int64_t first = it_.owed_.empty() ? kNeverMs : *it_.owed_.begin();
    for (auto slot = std::make_reverse_iterator(it_.slots_.upper_bound(now_));
         slot != it_.slots_.rend() && slot->second.state != State::held; ++slot) {
      if (slot->second.state == State::optional) first = std::min(first, slot->first);
    }
    for (Range& range : it_.backlog_) {
      range.blurred = true;
      if (range.cause == Cause::catch_up && !range.slots.empty()) blur_from(range.slots.front());
    }
    if (first == kNeverMs) return;
    blur_from(first);
    it_.blurred_through_ = std::max(it_.blurred_through_, now_);
    for (const std::int64_t ms : std::exchange(it_.owed_, {})) it_.slots_[ms].state = State::optional;
  }

  void blur_from(std::int64_t first) {
    for (auto slot = it_.slots_.lower_bound(first); slot != it_.slots_.end(); ++slot) slot->second.blurred = true;
  }

  // Returns the slots of the range.
  std::deque<std::int64_t> decide(std::int64_t first, std::int64_t last, std::uint64_t count, State state) {
    RETICK_PROMISE("never early", last <= now_, "{} is decided before its time", slot_name(spec_, last));
    RETICK_PROMISE("every slot", it_.owed_.empty() || *it_.owed_.begin() >= first, "{} is passed over with no record",
                   slot_name(spec_, *it_.owed_.begin()));
    const bool blurred = first <= it_.blurred_through_;
    if (blurred) it_.slots_.insert({{first, {State::optional}}, {last, {State::optional}}});
    std::deque<std::int64_t> decided;
    for (auto next = it_.slots_.lower_bound(first); next != it_.slots_.end() && next->first <= last; ++next) {
      Slot& slot = next->second;
      slot.blurred |= blurred;
      const bool is_end = next->first == first || next->first == last;
      RETICK_PROMISE("never twice", !is_end || slot.state < State::deferred, "{} is decided again",
                     slot_name(spec_, next->first));
      if (slot.state > State::optional && !(blurred && is_end)) continue;
      slot.state = state;
      slot.was_deferred = state == State::deferred;
      slot.decided_at = book_.now.time;
      it_.owed_.erase(next->first);
      decided.push_back(next->first);
    }
    RETICK_PROMISE("every slot", blurred || (decided.size() == count && decided[0] == first && decided.back() == last),
                   "{} begins a range of {} slots, which has {}", slot_name(spec_, first), count, decided.size());
    if (state != State::skipped) it_.closed_through_ = std::max(it_.closed_through_, last);
    it_.delayed_ = kNeverMs;
    return decided;
  }

  void check_punctual(std::int64_t due) const {
    const Slot& slot = it_.slots_.at(due);
    // A step of the clock is noticed within a mark's interval.
    const Span waited{slot.passed.from - 2s, book_.now.time};
    const bool has_excuse = slot.blurred || job_.saved_at >= waited.from || stage_.truth.had(Reason::none, waited);
    RETICK_PROMISE("on time", has_excuse || now_ - due <= spec_.jitter_ms + kPunctualMs, "{} is {} ms late",
                   slot_name(spec_, due), now_ - due);
  }

  Range& front_range(Cause cause, std::int64_t first) {
    RETICK_PROMISE("every slot",
                   !it_.backlog_.empty() && it_.backlog_[0].cause == cause &&
                       (it_.backlog_[0].blurred || it_.backlog_[0].slots[0] == first),
                   "{} is not the next that was deferred", slot_name(spec_, first));
    return it_.backlog_.front();
  }

  void take_from_backlog(const event::Triggered& triggered) {
    Range& range = front_range(triggered.cause(), triggered.due_ms());
    if (range.blurred && range.cause == Cause::catch_up) it_.slots_[triggered.due_ms()].blurred = true;
    std::erase_if(range.slots, [&](std::int64_t ms) { return ms <= triggered.due_ms(); });
    if (range.blurred ? triggered.next_ms() == kNeverMs : range.slots.empty()) it_.backlog_.pop_front();
  }

  std::deque<std::int64_t> drop_range(const event::Skipped& skipped) {
    Range range = std::move(front_range(skipped.cause(), skipped.first_ms()));
    it_.backlog_.pop_front();
    RETICK_PROMISE("every slot", range.blurred || range.slots.size() == skipped.count(),
                   "{} begins a range that is miscounted", slot_name(spec_, skipped.first_ms()));
    return std::move(range.slots);
  }

  SlotAccount& it_;
  const Stage& stage_;
  const Book& book_;
  const Book::Job& job_;
  const JobSpecT& spec_;
  std::int64_t now_;
};

void SlotAccount::take(const Stage& stage, const Book& book, JobId id, const Event& event) {
  const Book::Job& job = book.jobs.at(id);
  if (event.kind == event::Kind::command) {
    must_be_clear_ = timing(spec_) != timing(job.spec) || (hold_ == Reason::none && job.hold.reason != Reason::none);
    if (job.saved == book.seq) spec_ = job.spec;
    hold_ = job.hold.reason;
  }
  event.visit(Entry(*this, stage, book, job));
}

void SlotAccount::close_step(const Book& book, JobId id, bool decides) {
  const bool clear = std::exchange(must_be_clear_, false);
  RETICK_PROMISE("every slot", !clear || backlog_.empty(), "{} keeps its backlog", spec_.name);
  const bool is_overdue =
      !owed_.empty() && (clear || (decides && *owed_.begin() + spec_.jitter_ms <= book.now.wall_ms));
  RETICK_PROMISE("every slot", !is_overdue, "{} has no record", slot_name(spec_, *owed_.begin()));
  if (spec_.schedule != ScheduleKind::delay || hold_ != Reason::none || spec_.end_ms != kNeverMs) return;
  RETICK_PROMISE("every slot", delayed_ != kNeverMs || !book.jobs.at(id).open.empty(), "{} has no next slot",
                 spec_.name);
}

}  // namespace retick::sim
