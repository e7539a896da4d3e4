#include "history/why/causes.h"

#include <set>

#include "engine/limits.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr std::size_t kDeparturesMax = 3;

const Kept* last_gap(const std::vector<Kept>& gaps, Seq last, auto wanted) {
  const auto found = std::find_if(gaps.rbegin(), gaps.rend(), [&](const Kept& kept) {
    return kept.seq <= last && wanted(kept, kept.body<event::Gap>());
  });
  return found != gaps.rend() ? &*found : nullptr;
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

bool points_to(Fate& fate, Kind kind, const Kept* cause, std::optional<Instant> lost_slot) {
  if (!lost_slot) return false;
  fate.kind = kind;
  fate.due = *lost_slot;
  if (cause != nullptr) fate.event = *cause;
  return true;
}

// The slot in the range that a `delay` job was waiting for, if the event `seq` made it plan another for that reason.
std::optional<Instant> delayed_slot_moved(const Reading& reading, JobId job, Seq seq, Reason reason, SlotRange range) {
  const Instant slot = planned_slot(reading, job, seq - 1);
  if (slot < range.first || slot > range.last) return std::nullopt;
  const std::optional<Kept> plan = reading.find_first({.kinds = kTraits<event::Planned>, .job = job, .first = seq});
  const bool moved =
      plan && plan->body<event::Planned>().reason() == reason && plan->body<event::Planned>().next_ms() != to_ms(slot);
  return moved ? std::optional(slot) : std::nullopt;
}

// The latest edit that took away a slot in the range.
bool explain_by_edit(const Inquiry& inquiry, Fate& fate, SlotRange range) {
  const Setting& setting = fate.setting;
  for (const Definition* edit = setting.definition; edit != setting.job->definitions.data(); --edit) {
    const Definition& before = *(edit - 1);
    const std::optional<Instant> lost_slot =
        before.spec().schedule() == ScheduleKind::delay
            ? delayed_slot_moved(inquiry.reading, setting.job->id, edit->seq, Reason::edited, range)
            : first_slot_in(Timetable(inquiry.catalog, before, setting.seq).schedule(), range);
    if (points_to(fate, Kind::edited, edit, lost_slot)) return true;
  }
  return false;
}

// New rules for the zone, or a change of its offset within the day before.
bool explain_by_zone(const Inquiry& inquiry, Fate& fate, SlotRange range) {
  using namespace std::chrono_literals;
  const Setting& setting = fate.setting;
  Schedule former = setting.timetable->schedule();
  if (former.kind != ScheduleKind::cron) return false;
  const Zone::Stretch stretch =
      former.zone->stretch_at(std::chrono::floor<std::chrono::seconds>(range.first).time_since_epoch().count());
  const std::vector<ZoneTable>& tables = inquiry.catalog.zone_tables(view(setting.definition->spec().zone()));
  for (const ZoneTable* table = last_until(tables, setting.seq);
       table != nullptr && table != tables.data() && table->seq > setting.job->definitions.front().seq; --table) {
    former.zone = (table - 1)->zone.get();
    if (points_to(fate, Kind::zone_updated, table, first_slot_in(former, range))) return true;
  }
  if (stretch.first_s < to_ms(range.first - 24h) / 1000) return false;
  const Zone unchanged({OffsetChange{0, stretch.offset_before_s}});
  former.zone = &unchanged;
  return points_to(fate, Kind::offset_changed, nullptr, first_slot_in(former, range));
}

// Fixed slots stay where they are, whatever the clock does.
bool explain_by_step(const Inquiry& inquiry, Fate& fate, SlotRange range) {
  if (fate.setting.definition->spec().schedule() != ScheduleKind::delay) return false;
  return std::ranges::any_of(inquiry.catalog.steps_back(), [&](const Kept& step) {
    return step.seq <= fate.setting.seq && !step.from_base &&
           points_to(fate, Kind::clock_moved, &step,
                     delayed_slot_moved(inquiry.reading, fate.setting.job->id, step.seq, Reason::clock_step, range));
  });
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
  fate.event = fate.kind == Kind::excluded ? *fate.setting.timetable->calendar() : Kept(*fate.setting.definition);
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
  const Instant awaited = setting.delayed_slot(reading);
  (awaited < range.first ? fate.previous : fate.next) = awaited;
}

// The one in which the trigger's longest delay began, or else ended.
std::optional<Outage> find_delaying_outage(Catalog& catalog, const TriggerStory& trigger) {
  const std::optional<Delay> delay = longest_delay(trigger);
  if (!delay) return std::nullopt;
  const Seq decided = delay->stage == Delay::Stage::trigger ? trigger.seq : kLastSeq;
  const std::optional<Outage> outage = find_outage(catalog, Reason::none, delay->from + Millis{1}, decided);
  if (!outage && delay->stage == Delay::Stage::trigger) return find_outage(catalog, Reason::none, delay->to, decided);
  return outage;
}

}  // namespace

std::optional<Delay> longest_delay(const TriggerStory& trigger) {
  const RunStory& run = trigger.runs.front();
  if (run.id != trigger.id || run.opened == kNever || run.dispatched == kNever) return std::nullopt;
  const Instant began = trigger.cause == Cause::slot ? trigger.due : run.opened;
  if (run.left() - began < kNotableDelay) return std::nullopt;
  return std::ranges::max(
      {Delay{Delay::Stage::trigger, began, run.opened}, Delay{Delay::Stage::queue, run.opened, run.dispatched},
       Delay{Delay::Stage::journal, run.dispatched, run.left()}},
      {}, &Delay::length);
}

std::optional<Outage> find_outage(Catalog& catalog, Reason named, Instant slot, Seq decided) {
  const auto gap_over = [&](Instant time) {
    return last_gap(catalog.gaps(), decided, [&](const Kept& kept, const event::Gap& gap) {
      return instant(gap.from_ms()) < time && time <= instant(gap.to_ms()) &&
             slot <= lowest_step_after(catalog, kept.seq);
    });
  };
  Outage outage{gap_over(slot)};
  // A short gap makes no slot misfire by itself: the one in which it became too late did.
  const auto is_short = [](const event::Gap& gap) { return Millis{gap.to_ms() - gap.from_ms()} <= kLateMax; };
  if (is_misfire(named) && outage.gap != nullptr && outage.reason() != named &&
      is_short(outage.gap->body<event::Gap>())) {
    outage.gap = gap_over(slot + kLateMax + Millis{1});
  }
  if (is_misfire(named) && (outage.gap == nullptr || (named == Reason::restored && outage.reason() != named))) {
    outage.gap =
        last_gap(catalog.gaps(), decided, [&](const Kept&, const event::Gap& gap) { return gap.reason() == named; });
  }
  if (outage.gap == nullptr) return std::nullopt;
  if (outage.reason() == Reason::server_down) {
    const Kept* last = last_until(catalog.events_of(kTraits<command::Started, command::Stopped>), outage.gap->seq);
    if (last != nullptr && last->event.as<command::Stopped>() != nullptr) outage.stop = last;
  }
  return outage;
}

std::optional<Outage> find_step_back(Catalog& catalog, Instant slot) {
  const Kept* step = last_gap(catalog.steps_back(), kLastSeq, [&](const Kept&, const event::Gap& gap) {
    return instant(gap.to_ms()) < slot && slot <= instant(gap.from_ms());
  });
  return step != nullptr ? std::optional(Outage{step}) : std::nullopt;
}

void add_causes(const Inquiry& inquiry, Fate& fate) {
  if (fate.kind == Kind::unaccounted) fate.outage = find_step_back(inquiry.catalog, fate.due);
  const Reason reason = fate.recorded;
  if (reason == Reason::none) {
    if (fate.trigger && fate.trigger->has_run()) fate.outage = find_delaying_outage(inquiry.catalog, *fate.trigger);
    return;
  }
  const Seq decided = fate.decided;
  const Setting then = inquiry.setting_at(fate.setting.job->id, decided);
  fate.outage = find_outage(inquiry.catalog, reason, fate.due, decided);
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
  const bool is_explained =
      (!removed && explain_by_limits(fate, range)) || (!last_schedules_slot && explain_by_edit(inquiry, fate, range)) ||
      (!removed && (explain_by_zone(inquiry, fate, range) || explain_by_step(inquiry, fate, range)));
  // A paused job with fixed slots would not have run then anyway.
  const JobSpec& spec = setting.definition->spec();
  const bool is_kept_from_parents =
      !view(spec.after()).empty() &&
      (spec.pause_scope() == PauseScope::all || (setting.hold && setting.hold->reason != Reason::paused));
  const bool has_fixed_slots = schedule.kind != ScheduleKind::delay && !is_kept_from_parents;
  if (!is_explained && (removed || (setting.hold && !has_fixed_slots))) {
    fate.kind = Kind::held;
    fate.due = last_schedules_slot.value_or(fate.due);
    fate.hold = setting.hold;
  } else if (!removed) {
    add_nearest(inquiry.reading, fate, range);
  }
  return fate;
}

}  // namespace retick::history
