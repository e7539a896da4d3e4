#include "history/why/fate.h"

#include <set>

#include "engine/limits.h"
#include "history/why/causes.h"
#include "history/why/parents.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

// A Triggered, Skipped or Deferred.
struct SlotEvent : Kept {
  explicit SlotEvent(const Record& record) : Kept(record), slots(slots_of(record.event)) {
    event.visit([&](const auto& body) {
      if constexpr (requires { body.cause(); }) cause = body.cause();
    });
  }

  static SlotRange slots_of(const Event& event) {
    return event.visit([](const auto& body) -> SlotRange {
      if constexpr (requires { body.due_ms(); }) return {instant(body.due_ms()), instant(body.due_ms())};
      if constexpr (requires { body.first_ms(); }) return {instant(body.first_ms()), instant(body.last_ms())};
      return {};
    });
  }

  bool is(event::Kind kind) const { return event.kind == kind; }
  bool covers(Instant slot) const { return slots.first <= slot && slot <= slots.last; }
  bool is_scheduled() const { return cause == Cause::slot || cause == Cause::catch_up; }
  RunId trigger() const { return body<event::Triggered>().trigger(); }

  SlotRange slots;
  Cause cause = Cause::slot;
};

class FateFinder {
 public:
  FateFinder(Inquiry& inquiry, JobId job, SlotRange range) : inquiry_(inquiry), job_(job), range_(range) {
    const Index& index = inquiry.reading.index();
    const Search search{
        .kinds = kTraits<event::Triggered, event::Skipped, event::Deferred>,
        .job = job,
        .may_be_in = [&](std::size_t at) { return index[at].due.overlaps(to_ms(range.first), to_ms(range.last)); }};
    inquiry.reading.find(search, [&](const Record& record) {
      const SlotRange slots = SlotEvent::slots_of(record.event);
      if (slots.first <= range.last && range.first <= slots.last) events_.emplace_back(record);
      return true;
    });
  }

  Fate find() const {
    Fate fate = find_without_backfills();
    add_backfills(fate);
    return fate;
  }

 private:
  Setting setting_at(Instant time) const { return inquiry_.setting_at(job_, position_of(inquiry_.reading, time)); }

  const SlotEvent* last_event(auto wanted) const {
    const auto found = std::find_if(events_.rbegin(), events_.rend(), wanted);
    return found != events_.rend() ? &*found : nullptr;
  }

  Fate find_without_backfills() const {
    Setting setting = setting_at(range_.first);
    const std::optional<Instant> planned = setting.first_slot(inquiry_.reading, range_);
    for (const Instant slot : possible_slots(planned)) {
      if (std::optional<Fate> fate = fate_of_slot(slot, slot == range_.first ? setting : setting_at(slot)))
        return *fate;
    }
    if (planned) setting = setting_at(*planned);  // A change within the range took the slot away.

    const auto by_hand = std::ranges::find(events_, Cause::manual, &SlotEvent::cause);
    if (by_hand != events_.end()) {
      return {Kind::triggered, by_hand->slots.first, inquiry_.setting_at(job_, by_hand->seq), std::nullopt,
              inquiry_.story_of(by_hand->trigger())};
    }
    if (inquiry_.reading.base().hides(range_.first)) return {Kind::pruned, range_.first, setting};
    if (std::optional<Fate> fate = find_fate_after_parents(inquiry_, setting, range_)) return *fate;
    return explain_absence(inquiry_, setting, range_);
  }

  // The schedule may have changed within the range, so the events have a say too.
  std::set<Instant> possible_slots(std::optional<Instant> planned) const {
    std::set<Instant> slots;
    if (planned) slots.insert(*planned);
    for (const SlotEvent& found : events_) {
      for (const Instant end : {found.slots.first, found.slots.last}) {
        if (found.is_scheduled() && range_.first <= end && end <= range_.last) slots.insert(end);
      }
    }
    return slots;
  }

  // None if it turns out not to be a slot.
  std::optional<Fate> fate_of_slot(Instant slot, const Setting& setting) const {
    const bool on_schedule = setting.first_slot(inquiry_.reading, {slot, slot}).has_value();
    const auto last_about_slot = [&](auto... kinds) {
      return last_event([&](const SlotEvent& found) {
        const bool names_it = found.slots.first == slot || found.slots.last == slot;
        return (found.is(kinds) || ...) && found.is_scheduled() && (names_it || (on_schedule && found.covers(slot)));
      });
    };
    Fate fate{.due = slot, .setting = setting};
    const SlotEvent* range = last_about_slot(event::Kind::skipped, event::Kind::deferred);
    if (const SlotEvent* triggered = last_about_slot(event::Kind::triggered)) {
      fate.kind = Kind::triggered;
      fate.setting = inquiry_.setting_at(job_, triggered->seq);
      fate.trigger = inquiry_.story_of(triggered->trigger());
      const SlotEvent* deferred = last_about_slot(event::Kind::deferred);
      if (triggered->cause == Cause::catch_up && deferred != nullptr) fate.event = *deferred;
      return fate;
    }
    // The base's definition need not be the one that the job had then.
    const bool is_pruned =
        inquiry_.reading.base().hides(slot) && planned_slot(inquiry_.reading, job_, setting.seq) > slot;
    if (range == nullptr && (!on_schedule || is_pruned)) return std::nullopt;
    if (range != nullptr) {
      fate.event = *range;
      fate.kind = range->is(event::Kind::skipped) ? Kind::skipped : Kind::deferred;
      const bool clock_went_back = range->cause == Cause::slot && range->seq <= setting.seq && !range->from_base;
      if (!clock_went_back || !on_schedule) return fate;
    }
    if (setting.hold) {
      fate.kind = Kind::held;
      fate.hold = setting.hold;
      fate.event.reset();
    } else if (planned_slot(inquiry_.reading, job_, kLastSeq) <= slot) {
      fate.kind = Kind::undecided;
    } else if (range == nullptr) {
      fate.kind = Kind::unaccounted;
    }
    return fate;
  }

  void add_backfills(Fate& fate) const {
    const bool due_is_slot =
        fate.kind < Kind::pruned && fate.setting.first_slot(inquiry_.reading, {fate.due, fate.due});
    SlotRange wanted = due_is_slot ? SlotRange{fate.due, fate.due} : range_;
    for (const SlotEvent& found : events_) {
      if (found.cause != Cause::backfill) continue;
      if (found.is(event::Kind::deferred)) {
        const SlotRange both{std::max(wanted.first, found.slots.first), std::min(wanted.last, found.slots.last)};
        const std::optional<Instant> slot = inquiry_.setting_at(job_, found.seq).first_slot(inquiry_.reading, both);
        if (!slot) continue;
        wanted = {*slot, *slot};
        fate.awaited_backfill = found;
      } else if (fate.awaited_backfill && found.covers(wanted.first)) {
        if (found.is(event::Kind::triggered)) fate.backfills.push_back(inquiry_.story_of(found.trigger()));
        fate.awaited_backfill.reset();
      }
    }
  }

  Inquiry& inquiry_;
  JobId job_;
  SlotRange range_;
  std::vector<SlotEvent> events_;
};

}  // namespace

Reason true_obstacle(Reason recorded, const std::optional<Outage>& outage) {
  // Whatever kept it at first, it may have been caught up in what the restore lost.
  return is_misfire(recorded) && recorded != Reason::restored && outage ? outage->reason() : recorded;
}

void Fate::note_obstacle(Seq journal_end) {
  if (trigger && !trigger->has_run()) {
    const RunStory& run = trigger->runs.front();
    recorded = run.reason;
    blocker = run.blocker;
    decided = run.closing != 0 ? run.closing : journal_end;
    return;
  }
  if (!event) return;
  decided = event->seq;
  if (const auto* deferred = event->event.as<event::Deferred>()) recorded = deferred->reason();
  if (kind != Kind::skipped) return;
  recorded = event->body<event::Skipped>().reason();
  blocker = event->body<event::Skipped>().blocker();
}

Present::Present(const Inquiry& inquiry)
    : last(*inquiry.reading.find_first({.first = inquiry.reading.index().last()})),
      time(std::max(inquiry.now, last.time)),
      is_silent(last.event.as<command::Stopped>() != nullptr || inquiry.now - last.time > kLateMax),
      is_copy(inquiry.reading.is_copy()) {}

Kind Present::kind_of_undecided(Instant slot) const {
  if (slot > time) return Kind::future;
  if (is_copy) return Kind::after_copy;
  return is_silent ? Kind::server_gone : Kind::undecided;
}

void Present::relate(Fate& fate) const {
  fate.is_ahead = fate.due > time;
  if (fate.kind == Kind::undecided) fate.kind = kind_of_undecided(fate.due);
  if (is_copy && fate.due > last.time && !fate.trigger && fate.kind != Kind::skipped) {
    fate = {.kind = Kind::after_copy, .due = fate.due, .setting = fate.setting, .count = fate.count, .last = fate.last};
  }
  const bool is_open = fate.kind == Kind::server_gone || fate.kind == Kind::deferred ||
                       (fate.trigger && fate.trigger->outcome == Status::none);
  if (fate.kind == Kind::after_copy || (is_open && is_silent && !is_copy)) fate.silence = last;
}

Fate find_fate(Inquiry& inquiry, JobId job, SlotRange range) {
  Fate fate = FateFinder(inquiry, job, range).find();
  Present(inquiry).relate(fate);
  fate.note_obstacle(inquiry.reading.index().last());
  add_causes(inquiry, fate);
  return fate;
}

}  // namespace retick::history
