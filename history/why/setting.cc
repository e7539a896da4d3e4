#include "history/why/setting.h"

#include "history/recovery.h"
#include "journal/snapshots.h"

namespace retick::history {
namespace {

constexpr Traits kPlanning = kRangeKinds | kTraits<event::Planned, event::Triggered>;

// None for a trigger that is not a slot's own: its `next` may be that of a backlog.
std::optional<Instant> next_slot_in(const Event& event) {
  if (const auto* triggered = event.as<event::Triggered>(); triggered != nullptr && triggered->cause() != Cause::slot) {
    return std::nullopt;
  }
  return event.visit([](const auto& body) -> std::optional<Instant> {
    if constexpr (requires { body.next_ms(); }) return instant(body.next_ms());
    return std::nullopt;
  });
}

// Of the commands, which are in order, the last up to `seq` if it `holds`, with the first after it that does not.
std::optional<Hold> hold_among(const std::vector<Kept>& commands, Seq seq, Reason reason, auto holds) {
  const Kept* last = last_until(commands, seq);
  if (last == nullptr || !holds(*last)) return std::nullopt;
  const Kept* const end = commands.data() + commands.size();
  const Kept* release = std::find_if_not(last, end, holds);
  return Hold{reason, last, release != end ? release : nullptr};
}

// In the engine's order of precedence.
std::optional<Hold> find_hold(Catalog& catalog, const JobStory& job, GroupId group, Seq seq) {
  if (job.removed_at(seq)) return Hold{Reason::removed, &*job.removal};
  std::optional<Hold> hold = hold_among(job.pauses, seq, Reason::paused,
                                        [&](const Kept& kept) { return (&kept - job.pauses.data()) % 2 == 0; });
  if (hold) return hold;
  hold = hold_among(catalog.group_pauses(group), seq, Reason::group_paused,
                    [](const Kept& kept) { return kept.body<command::PauseGroup>().paused(); });
  if (hold) return hold;
  return hold_among(catalog.events_of(kRestoreKinds), seq, Reason::held,
                    [](const Kept& kept) { return kept.event.as<command::Restored>() != nullptr; });
}

}  // namespace

Seq position_of(const Reading& reading, Instant time) {
  const std::optional<Kept> before = reading.find_last(
      {.kinds = kTraits<event::Tick>,
       .may_be_in = [&](std::size_t number) { return reading.index()[number].time.low < to_ms(time); },
       .matches = [&](const Record& record) { return record.time < time; }});
  if (!before) return reading.base().seq();
  const std::optional<Kept> reached = reading.find_first({.kinds = kTraits<event::Tick>, .first = before->seq + 1});
  return reached ? reached->seq - 1 : reading.index().last();
}

Instant lowest_step_after(Catalog& catalog, Seq seq) {
  Instant lowest = kNever;
  for (const Kept& step : catalog.steps_back()) {
    if (step.seq > seq) lowest = std::min(lowest, instant(step.body<event::Gap>().to_ms()));
  }
  return lowest;
}

Instant planned_slot(const Reading& reading, JobId job, Seq seq) {
  const std::optional<Kept> last =
      reading.find_last({.kinds = kPlanning, .job = job, .last = seq, .matches = [](const Record& record) {
                           return next_slot_in(record.event).has_value();
                         }});
  return last ? *next_slot_in(last->event) : kNever;
}

// Reading the events since the last snapshot takes a fraction of the time that applying them does.
boost::unordered_flat_map<JobId, Instant> planned_slots(const Reading& reading) {
  const Journal& journal = reading.journal();
  Seq known = reading.base().seq();
  if (!journal.folder().empty()) {
    for (const Seq seq : list_snapshots(journal.folder()).value_or(std::vector<Seq>())) {
      if (seq <= reading.index().last()) known = std::max(known, seq);
    }
  }
  const Result<Recovered> then = recover(journal, {.seq = known});
  if (!then) throw QueryFailed{{.message = then.error().message}};
  boost::unordered_flat_map<JobId, Instant> plans;
  then->state.jobs.for_each([&](const Job& job) { plans.emplace(job.id, job.next_due); });
  reading.find({.kinds = kPlanning, .first = known + 1}, [&](const Record& record) {
    if (const std::optional<Instant> next = next_slot_in(record.event)) plans[ids_of(record.event).job] = *next;
    return true;
  });
  return plans;
}

Timetable::Timetable(Catalog& catalog, const Definition& definition, Seq seq) {
  const JobSpec& spec = definition.spec();
  Basics tables;
  tables.zones.emplace(view(spec.zone()), catalog.zone_at(view(spec.zone()), seq));
  if (const std::string_view name = view(spec.calendar()); !name.empty()) {
    calendar_ = last_until(catalog.calendar_versions(name), seq);
    if (calendar_ != nullptr && calendar_->days != nullptr) tables.calendars.emplace(name, calendar_->days);
  }
  schedule_ = tables.schedule_of(spec, catalog.cron_of(definition));
}

std::optional<Instant> first_slot_in(const Schedule& schedule, SlotRange range) {
  if (schedule.kind == ScheduleKind::delay) return std::nullopt;
  const Instant slot = schedule.next(range.first - Millis{1});
  return slot <= range.last ? std::optional(slot) : std::nullopt;
}

Setting::Setting(Catalog& catalog, JobId id, Seq at)
    : seq(at), job(&catalog.job(id)), definition(job->definition_at(at)) {
  if (definition == nullptr) return;
  timetable.emplace(catalog, *definition, at);
  hold = find_hold(catalog, *job, definition->spec().group(), at);
}

Instant Setting::delayed_slot(const Reading& reading) const {
  const bool is_delay = definition != nullptr && definition->spec().schedule() == ScheduleKind::delay;
  return is_delay ? planned_slot(reading, job->id, seq) : kNever;
}

std::optional<Instant> Setting::first_slot(const Reading& reading, SlotRange range) const {
  if (!exists()) return std::nullopt;
  if (const Instant slot = delayed_slot(reading); range.first <= slot && slot <= range.last) return slot;
  return first_slot_in(timetable->schedule(), range);
}

}  // namespace retick::history
