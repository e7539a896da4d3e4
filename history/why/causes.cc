#include "history/why/causes.h"

#include <set>

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr std::size_t kDeparturesMax = 3;

// The one that the slot fell into. The engine names the last one before its decision, which may be another: that is the
// answer only for a slot that lay in none, but was still waiting when it began.
std::optional<Outage> find_outage(const Reading& reading, Reason named, Instant slot, Seq decided) {
  const auto find_last = [&](Seq first, auto wanted) {
    const auto matches = [&](const Record& record) { return wanted(*record.event.as<event::Gap>()); };
    return reading.find_last({.kinds = kTraits<event::Gap>, .first = first, .last = decided, .matches = matches});
  };
  std::optional<Kept> gap = find_last(position_of(reading, slot), [&](const event::Gap& found) {
    return instant(found.from_ms()) < slot && slot <= instant(found.to_ms());
  });
  if (!gap && is_misfire(named)) gap = find_last(1, [&](const event::Gap& found) { return found.reason() == named; });
  if (!gap) return std::nullopt;
  Outage outage{*gap};
  if (gap->body<event::Gap>().reason() == Reason::server_down) {
    outage.stop = reading.find_last({.kinds = kTraits<command::Started, command::Stopped>, .last = gap->seq});
    if (outage.stop && outage.stop->event.as<command::Stopped>() == nullptr) outage.stop.reset();
  }
  return outage;
}

// The last that was heard of the group's executors, for the few most recently heard of.
std::vector<Kept> find_departures(const Reading& reading, GroupId group, Seq seq) {
  std::set<ExecutorId> members;
  reading.find({.kinds = kTraits<command::Register>, .group = group, .last = seq}, [&](const Record& record) {
    members.insert(ids_of(record.event).executor);
    return true;
  });
  std::vector<Kept> departures;
  Search search{.kinds = kTraits<command::Register, command::Leave, command::Disconnect, command::DrainExecutor,
                                 event::PresenceChanged>,
                .last = seq,
                .matches = [&](const Record& record) {
                  // The later stages of an absence say nothing of how it began.
                  const auto* changed = record.event.as<event::PresenceChanged>();
                  const auto* drain = record.event.as<command::DrainExecutor>();
                  return (changed == nullptr || changed->presence() == event::Presence::away ||
                          changed->presence() == event::Presence::expired) &&
                         (drain == nullptr || drain->drained()) && members.contains(ids_of(record.event).executor);
                }};
  for (std::size_t looked = 0; looked < kDeparturesMax && !members.empty(); ++looked) {
    std::optional<Kept> last = reading.find_last(search);
    if (!last) break;
    members.erase(ids_of(last->event).executor);
    departures.push_back(*last);
  }
  return departures;
}

// The engine closes slots that lie among triggered ones when the clock steps back, and records nothing for them.
std::optional<Outage> find_step_back(const Reading& reading, Instant slot) {
  const std::optional<Kept> step =
      reading.find_last({.kinds = kTraits<event::Gap>, .matches = [&](const Record& record) {
                           const auto& gap = *record.event.as<event::Gap>();
                           return instant(gap.to_ms()) < slot && slot <= instant(gap.from_ms());
                         }});
  return step ? std::optional(Outage{*step}) : std::nullopt;
}

// The latest edit that took away a slot in the range.
const Definition* find_edit(const Inquiry& inquiry, const Setting& setting, SlotRange range, Instant& slot) {
  for (const Definition* edit = setting.definition; edit != setting.job->definitions.data(); --edit) {
    const Timetable before(inquiry.reading, inquiry.catalog, *(edit - 1), setting.seq);
    if (const std::optional<Instant> found = first_slot_in(before.schedule(), range)) {
      slot = *found;
      return edit;
    }
  }
  return nullptr;
}

// Whether a calendar, the start or the end is all that keeps a slot out of the range.
bool explain_by_limits(Fate& fate, SlotRange range) {
  Schedule open = fate.setting.timetable->schedule();
  const Instant start = std::exchange(open.start, Instant{});
  const Instant end = std::exchange(open.end, kNever);
  std::optional<Instant> slot = first_slot_in(open, range);
  open.calendar = nullptr;
  if (!slot) slot = first_slot_in(open, range);
  if (!slot) return false;
  fate.due = *slot;
  fate.kind = Kind::excluded;
  if (*slot < start) fate.kind = Kind::before_start;
  if (*slot > end) fate.kind = Kind::after_end;
  fate.event = fate.kind == Kind::excluded ? *fate.setting.timetable->calendar() : *fate.setting.definition;
  return true;
}

void add_nearest(const Reading& reading, Fate& fate, SlotRange range) {
  const Setting& setting = fate.setting;
  const Schedule& schedule = setting.timetable->schedule();
  if (schedule.kind != ScheduleKind::delay) {
    const std::optional<Instant> previous = schedule.latest(range.first);
    if (previous && *previous > setting.job->definitions.front().time) fate.previous = *previous;
    fate.next = schedule.next(range.last);
    return;
  }
  const std::optional<Kept> last =
      reading.find_last({.kinds = kTraits<event::Triggered>,
                         .job = setting.job->id,
                         .last = setting.seq,
                         .matches = [](const Record& record) {
                           return record.event.as<event::Triggered>()->cause() <= Cause::catch_up;
                         }});
  if (last) fate.previous = instant(last->body<event::Triggered>().due_ms());
  (setting.delayed_slot < range.first ? fate.previous : fate.next) = setting.delayed_slot;
}

}  // namespace

void add_causes(const Inquiry& inquiry, Fate& fate) {
  if (fate.kind == Kind::unaccounted) fate.outage = find_step_back(inquiry.reading, fate.due);
  const Reason reason = fate.obstacle();
  if (reason == Reason::none) return;
  Seq decided = fate.event ? fate.event->seq : 0;
  if (fate.trigger && !fate.trigger->has_run()) {
    const Seq closing = fate.trigger->runs.front().closing;
    decided = closing != 0 ? closing : inquiry.reading.index().last();
  }
  const Setting then = inquiry.setting_at(fate.setting.job->id, decided);
  fate.outage = find_outage(inquiry.reading, reason, fate.due, decided);
  if (reason == Reason::no_executor) {
    fate.departures = find_departures(inquiry.reading, then.definition->spec().group(), decided);
  } else if (reason == Reason::edited) {
    fate.edit = *then.definition;
  } else if (then.hold && then.hold->reason == reason) {
    fate.hold = then.hold;
  }
}

Fate explain_absence(const Inquiry& inquiry, const Setting& setting, SlotRange range) {
  Fate fate{.kind = Kind::not_due, .due = range.first, .setting = setting};
  if (setting.definition == nullptr) {
    fate.kind = Kind::not_created;
    fate.event = setting.job->definitions.front();
    return fate;
  }
  const bool removed = setting.job->removed_at(setting.seq);
  const Schedule& schedule = setting.timetable->schedule();
  const std::optional<Instant> last_schedules_slot = first_slot_in(schedule, range);
  if (!removed && explain_by_limits(fate, range)) return fate;
  if (const Definition* edit = last_schedules_slot ? nullptr : find_edit(inquiry, setting, range, fate.due)) {
    fate.kind = Kind::edited;
    fate.event = *edit;
    return fate;
  }
  // A paused job with fixed slots would not have run then anyway.
  const bool has_fixed_slots = schedule.kind != ScheduleKind::delay && view(setting.definition->spec().after()).empty();
  if (removed || (setting.hold && !has_fixed_slots)) {
    fate.kind = Kind::held;
    fate.due = last_schedules_slot.value_or(fate.due);
    fate.hold = setting.hold;
    return fate;
  }
  add_nearest(inquiry.reading, fate, range);
  return fate;
}

}  // namespace retick::history
