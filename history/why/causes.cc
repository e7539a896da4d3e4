#include "history/why/causes.h"

#include <set>

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr std::size_t kDeparturesMax = 3;

// The first one from the slot on; a slot can also be late from the work that an earlier one left.
std::optional<Outage> find_outage(const Reading& reading, Reason reason, Instant slot, Seq decided) {
  Search search{.kinds = kTraits<event::Gap>,
                .first = position_of(reading, slot),
                .last = decided,
                .matches = [&](const Record& record) { return record.event.as<event::Gap>()->reason() == reason; }};
  std::optional<Kept> gap = reading.find_first(search);
  search.first = 1;
  if (!gap) gap = reading.find_last(search);
  if (!gap) return std::nullopt;
  Outage outage{*gap};
  if (reason == Reason::server_down) {
    outage.stop = reading.find_last({.kinds = kTraits<command::Started, command::Stopped>, .last = gap->seq});
    if (outage.stop && outage.stop->event.as<command::Stopped>() == nullptr) outage.stop.reset();
  }
  return outage;
}

// The event with which each executor of the group last became unusable, unless it has come back since.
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
  const Reason reason = fate.obstacle();
  if (reason == Reason::none) return;
  Seq decided = fate.event ? fate.event->seq : 0;
  if (fate.trigger && fate.trigger->runs.front().dispatch == 0) {
    const Seq closing = fate.trigger->runs.front().closing;
    decided = closing != 0 ? closing : inquiry.reading.index().last();
  }
  const Setting then = inquiry.setting_at(fate.setting.job->id, decided);
  if (reason >= Reason::server_down && reason <= Reason::clock_step) {
    fate.outage = find_outage(inquiry.reading, reason, fate.due, decided);
  } else if (reason == Reason::no_executor) {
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
