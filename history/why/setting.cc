#include "history/why/setting.h"

namespace retick::history {
namespace {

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

// In the engine's order of precedence.
std::optional<Hold> find_hold(const Reading& reading, const JobStory& job, GroupId group, Seq seq) {
  if (job.removed_at(seq)) return Hold{Reason::removed, *job.removal};
  if (const Kept* pause = job.pause_at(seq)) return Hold{Reason::paused, *pause};
  const std::optional<Kept> last =
      reading.find_last({.kinds = kTraits<command::PauseGroup>, .group = group, .last = seq});
  if (last && last->body<command::PauseGroup>().paused()) return Hold{Reason::group_paused, *last};
  return std::nullopt;
}

}  // namespace

Seq position_of(const Reading& reading, Instant time) {
  const std::optional<Kept> before = reading.find_last(
      {.kinds = kTraits<event::Tick>,
       .may_be_in = [&](std::size_t number) { return reading.index()[number].time.low < to_ms(time); },
       .matches = [&](const Record& record) { return record.time < time; }});
  if (!before) return 0;
  const std::optional<Kept> reached = reading.find_first({.kinds = kTraits<event::Tick>, .first = before->seq + 1});
  return reached ? reached->seq - 1 : reading.index().last();
}

Instant planned_slot(const Reading& reading, JobId job, Seq seq) {
  const std::optional<Kept> last =
      reading.find_last({.kinds = kTraits<event::Planned, event::Triggered, event::Skipped, event::Deferred>,
                         .job = job,
                         .last = seq,
                         .matches = [](const Record& record) { return next_slot_in(record.event).has_value(); }});
  return last ? *next_slot_in(last->event) : kNever;
}

Timetable::Timetable(const Reading& reading, Catalog& catalog, const Definition& definition, Seq seq) {
  const JobSpec& spec = definition.spec();
  const std::string_view zone = view(spec.zone());
  tables_.zones.emplace(zone, std::make_shared<Zone>(catalog.zone_at(zone, seq)));
  if (const std::string_view name = view(spec.calendar()); !name.empty()) {
    calendar_ = reading.find_last({.kinds = kTraits<command::SetCalendar>, .name = name, .last = seq});
  }
  if (calendar_) {
    const auto& set = calendar_->body<command::SetCalendar>();
    const auto days = [](auto list) { return std::vector<std::int32_t>(list.begin(), list.end()); };
    tables_.calendars.emplace(view(set.name()),
                              std::make_shared<Calendar>(days(view(set.excluded())), days(view(set.extra()))));
  }
  if (spec.schedule() == ScheduleKind::cron) {
    const Result<Cron> cron = Cron::parse(view(spec.cron()));
    if (!cron) {
      throw QueryFailed{{.message = fmt::format("event {} cannot be read: {}", definition.seq, cron.error().message)}};
    }
    cron_ = std::make_shared<Cron>(*cron);
  }
  schedule_ = tables_.schedule_of(spec, cron_.get());
}

std::optional<Instant> first_slot_in(const Schedule& schedule, SlotRange range) {
  if (schedule.kind == ScheduleKind::delay) return std::nullopt;
  const Instant slot = schedule.next(range.first - Millis{1});
  return slot <= range.last ? std::optional(slot) : std::nullopt;
}

Setting::Setting(const Reading& reading, Catalog& catalog, JobId id, Seq at)
    : seq(at), job(&catalog.job(id)), definition(job->definition_at(at)) {
  if (definition == nullptr) return;
  timetable.emplace(reading, catalog, *definition, at);
  hold = find_hold(reading, *job, definition->spec().group(), at);
  if (definition->spec().schedule() == ScheduleKind::delay) delayed_slot = planned_slot(reading, id, at);
}

std::optional<Instant> Setting::first_slot(SlotRange range) const {
  if (definition == nullptr || job->removed_at(seq)) return std::nullopt;
  if (range.first <= delayed_slot && delayed_slot <= range.last) return delayed_slot;
  return first_slot_in(timetable->schedule(), range);
}

}  // namespace retick::history
