#include "history/why/parents.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr Traits kParentEnded = kTraits<event::ParentEnded>;

// Those that had not succeeded since the job last ran after them.
std::vector<JobId> awaited_parents(const Reading& reading, const Setting& setting) {
  const JobId job = setting.job->id;
  const std::optional<Kept> last_run = reading.find_last(
      {.kinds = kTraits<event::Triggered>, .job = job, .last = setting.seq, .matches = [](const Record& record) {
         return record.event.as<event::Triggered>()->cause() == Cause::after;
       }});
  std::map<JobId, bool> succeeded;
  reading.find({.kinds = kParentEnded, .job = job, .first = last_run ? last_run->seq : 1, .last = setting.seq},
               [&](const Record& record) {
                 const auto& ended = *record.event.as<event::ParentEnded>();
                 succeeded[ended.parent()] = ended.outcome() == Status::succeeded && ended.reason() == Reason::none;
                 return true;
               });
  std::vector<JobId> awaited;
  std::ranges::copy_if(view(setting.definition->spec().after()), std::back_inserter(awaited),
                       [&](JobId parent) { return !succeeded[parent]; });
  return awaited;
}

}  // namespace

Fate fate_from(const Inquiry& inquiry, const Kept& kept, Instant asked) {
  const auto& ended = kept.body<event::ParentEnded>();
  Fate fate{.due = asked, .setting = inquiry.setting_at(ended.job(), kept.seq), .event = kept};
  if (ended.outcome() != Status::succeeded) {
    const TriggerStory story = inquiry.story_of(ended.trigger());
    fate.kind = Kind::parent_failed;
    fate.parent = std::make_shared<Fate>(Kind::triggered, story.due, inquiry.setting_at(story.job, story.seq),
                                         std::nullopt, story);
  } else if (ended.reason() != Reason::none) {
    fate.kind = Kind::held;
    fate.hold = fate.setting.hold;
  } else if (const std::optional<Kept> triggered = inquiry.reading.find_first(
                 {.kinds = kTraits<event::Triggered>, .job = ended.job(), .first = kept.seq + 1, .last = kept.seq + 1});
             triggered && triggered->body<event::Triggered>().cause() == Cause::after) {
    fate.kind = Kind::triggered;
    fate.trigger = inquiry.story_of(triggered->body<event::Triggered>().trigger());
    fate.due = fate.trigger->due;
  } else {
    fate.kind = Kind::other_parents;
    fate.awaited_parents = awaited_parents(inquiry.reading, fate.setting);
  }
  return fate;
}

namespace {

std::optional<Fate> fate_through(Inquiry& inquiry, const Setting& setting, JobId parent_id, SlotRange range) {
  const auto parent = std::make_shared<Fate>(find_fate(inquiry, parent_id, range));
  Fate fate{.kind = Kind::parent_pending, .due = range.first, .setting = setting, .parent = parent};
  switch (parent->kind) {
    case Kind::triggered:
      break;
    case Kind::not_due:
    case Kind::not_created:
    case Kind::pruned:
    case Kind::after_copy:
      return std::nullopt;
    case Kind::deferred:
    case Kind::future:
    case Kind::undecided:
    case Kind::server_gone:
    case Kind::parent_pending:
      return fate;
    default:
      fate.kind = Kind::parent_not_run;
      return fate;
  }
  const TriggerStory& trigger = *parent->trigger;
  if (trigger.outcome == Status::none) return fate;
  const auto told = std::ranges::find_if(trigger.events, [&](const Kept& kept) {
    return kept.event.kind == event::Kind::parent_ended && ids_of(kept.event).job == setting.job->id;
  });
  return told != trigger.events.end() ? std::optional(fate_from(inquiry, *told, range.first)) : std::nullopt;
}

// Lower is more to the point. While any one parent would do, one that may yet succeed outweighs one that did not.
int rank(const Fate& fate, AfterMode mode) {
  switch (fate.kind) {
    case Kind::triggered:
      return 0;
    case Kind::held:
      return 1;
    case Kind::parent_pending:
      return mode == AfterMode::any ? 2 : 5;
    case Kind::parent_failed:
      return 3;
    case Kind::parent_not_run:
      return 4;
    default:
      return 6;
  }
}

}  // namespace

std::optional<Fate> find_fate_after_parents(Inquiry& inquiry, const Setting& setting, SlotRange range) {
  if (setting.job->removed_at(setting.seq)) return std::nullopt;
  const Reading& reading = inquiry.reading;
  const JobId job = setting.job->id;
  std::vector<Fate> fates;
  const Search ended_in_range{
      .kinds = kParentEnded,
      .job = job,
      .may_be_in =
          [&](std::size_t at) { return reading.index()[at].time.overlaps(to_ms(range.first), to_ms(range.last)); },
      .matches = [&](const Record& record) { return range.first <= record.time && record.time <= range.last; }};
  const std::vector<Kept> ended = reading.find_all(ended_in_range);

  const std::span<const JobId> parents =
      setting.definition != nullptr ? view(setting.definition->spec().after()) : std::span<const JobId>();
  for (const JobId parent : parents) {
    if (inquiry.parents_left-- <= 0) break;
    if (std::optional<Fate> fate = fate_through(inquiry, setting, parent, range)) fates.push_back(std::move(*fate));
  }
  for (const Kept& kept : ended) {
    fates.push_back(fate_from(inquiry, kept, range.first));
    if (fates.back().kind == Kind::triggered) break;
  }
  if (!fates.empty()) {
    return *std::ranges::min_element(
        fates, {}, [](const Fate& fate) { return rank(fate, fate.setting.definition->spec().after_mode()); });
  }

  // A job with a schedule of its own is better explained by that.
  if (parents.empty() || setting.definition->spec().schedule() != ScheduleKind::none) return std::nullopt;
  const std::optional<Kept> last = reading.find_last({.kinds = kParentEnded, .job = job, .last = setting.seq});
  if (!last) return std::nullopt;
  Fate fate = fate_from(inquiry, *last, range.first);
  const bool still_so = fate.kind == Kind::parent_failed || fate.kind == Kind::other_parents;
  return still_so ? std::optional(std::move(fate)) : std::nullopt;
}

}  // namespace retick::history
