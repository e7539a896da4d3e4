#include "history/slots/ledger.h"

#include <map>

#include "history/why/causes.h"
#include "history/why/wording.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr Millis kJust{1};

// The slots after `after`, up to the next era's, were decided under one setting.
struct Era {
  Instant after;
  Setting setting;
};

// Every event that may have changed the job's slots or its hold, in order.
std::vector<const Kept*> changes_of(Catalog& catalog, const JobStory& job) {
  std::vector<const Kept*> changes;
  const auto add = [&](const auto& events) {
    for (const Kept& kept : events) {
      if (kept.seq >= job.definitions.front().seq) changes.push_back(&kept);
    }
  };
  add(job.definitions);
  add(job.pauses);
  if (job.removal) changes.push_back(&*job.removal);
  add(catalog.events_of(kRestoreKinds));
  for (const Definition& definition : job.definitions) {
    const JobSpec& spec = definition.spec();
    add(catalog.group_pauses(spec.group()));
    if (!view(spec.zone()).empty()) add(catalog.zone_tables(view(spec.zone())));
    if (!view(spec.calendar()).empty()) add(catalog.calendar_versions(view(spec.calendar())));
  }
  std::ranges::sort(changes, {}, &Kept::seq);
  changes.erase(std::ranges::unique(changes, {}, &Kept::seq).begin(), changes.end());
  return changes;
}

// Where the clock passed a time twice, the last pass counts.
std::vector<Era> eras_of(Catalog& catalog, const JobStory& job, SlotRange range) {
  const std::vector<const Kept*> changes = changes_of(catalog, job);
  std::vector<Era> eras;
  Instant next_after = kNever;
  for (auto change = changes.rbegin(); change != changes.rend() && next_after >= range.first; ++change) {
    const Seq seq = (*change)->seq;
    const Instant after =
        (*change)->from_base ? Instant::min() : std::min((*change)->time, lowest_step_after(catalog, seq));
    if (after >= next_after) continue;
    if (after < range.last) eras.push_back({after, Setting(catalog, job.id, seq)});
    next_after = after;
  }
  std::ranges::reverse(eras);
  return eras;
}

// Time is painted with fates, the weakest claim first, and then the slots under each colour are counted.
class Ledger {
 public:
  Ledger(const Inquiry& inquiry, const Present& present, const LedgerRequest& request)
      : catalog_(inquiry.catalog),
        base_(inquiry.reading.base()),
        present_(present),
        request_(request),
        eras_(eras_of(catalog_, catalog_.job(request.job), request.range)) {}

  std::vector<Stretch> draw() && {
    paint_expected();
    paint_entries([](const Entry& entry) { return entry.kind == Kind::skipped && entry.cause == Cause::slot; });
    paint_undecided();
    paint_holds();
    paint_ranges();
    paint_entries([](const Entry& entry) { return entry.cause == Cause::after; });
    paint_entries(
        [](const Entry& entry) { return is_trigger(entry) && entry.cause <= Cause::catch_up && !entry.has_run; });
    paint_entries(
        [](const Entry& entry) { return is_trigger(entry) && entry.cause == Cause::backfill && entry.has_run; });
    paint_entries(
        [](const Entry& entry) { return is_trigger(entry) && entry.cause <= Cause::catch_up && entry.has_run; });
    for (const auto& [first, paint] : paints_) count(first, paint);
    return std::move(stretches_);
  }

 private:
  struct Paint {
    Instant last;
    Kind kind;
    const Entry* entry = nullptr;
  };

  static bool is_trigger(const Entry& entry) { return entry.kind == Kind::triggered; }

  // Makes a paint begin at that time, if one covers it.
  auto split_at(Instant time) {
    const auto later = paints_.lower_bound(time);
    if (later == paints_.begin() || std::prev(later)->second.last < time) return later;
    Paint& covering = std::prev(later)->second;
    const auto rest = paints_.emplace_hint(later, time, covering);
    covering.last = time - kJust;
    return rest;
  }

  void paint(SlotRange range, Kind kind, const Entry* entry = nullptr) {
    range = {std::max(range.first, request_.range.first), std::min(range.last, request_.range.last)};
    if (range.first > range.last) return;
    const auto begin = split_at(range.first);
    const auto end = split_at(range.last + kJust);
    const auto hint = begin != paints_.end() && begin->first <= range.last ? paints_.erase(begin, end) : end;
    paints_.emplace_hint(hint, range.first, Paint{range.last, kind, entry});
  }

  // What the base says of a job need not hold for the time before it.
  void paint_if_kept(SlotRange range, Kind kind) {
    paint({base_.exists() ? std::max(range.first, base_.state.now() + kJust) : range.first, range.last}, kind);
  }

  void paint_entries(auto wanted) {
    for (const Entry& entry : request_.entries) {
      if (wanted(entry)) paint(entry.slots, entry.kind, &entry);
    }
  }

  // Only where all triggers are known does a slot without an entry mean anything.
  void paint_expected() {
    if (request_.is_complete) return paint_if_kept(request_.range, Kind::unaccounted);
    for (const Kept& step : catalog_.steps_back()) {
      const auto& gap = step.body<event::Gap>();
      paint_if_kept({instant(gap.to_ms()) + kJust, instant(gap.from_ms())}, Kind::unaccounted);
    }
  }

  void paint_undecided() {
    if (request_.planned == kNever) return;
    paint({request_.planned, present_.time}, present_.kind_of_undecided(present_.time));
    paint({std::max(request_.planned, present_.time + kJust), kNever}, Kind::future);
  }

  void paint_holds() {
    for (auto era = eras_.begin(); era != eras_.end(); ++era) {
      if (!era->setting.hold) continue;
      paint_if_kept({era->after + kJust, era + 1 != eras_.end() ? (era + 1)->after : kNever}, Kind::held);
    }
  }

  // A step back of the clock opens skipped slots again.
  void paint_ranges() {
    for (const Entry& entry : request_.entries) {
      if (is_trigger(entry) || entry.cause > Cause::catch_up) continue;
      const Instant reopened_after = entry.cause == Cause::slot ? lowest_step_after(catalog_, entry.seq) : kNever;
      paint({entry.slots.first, std::min(entry.slots.last, reopened_after)}, entry.kind, &entry);
    }
  }

  // The last instant, from `time` on, with the same setting and in the same outage.
  Instant end_of_piece(Instant time, const Paint& paint) const {
    Instant last = paint.last;
    const auto end_at = [&](Instant end) { last = end >= time ? std::min(last, end) : last; };
    const auto later = std::ranges::lower_bound(eras_, time, {}, &Era::after);
    if (later != eras_.end()) end_at(later->after);
    if (paint.kind == Kind::held) end_at(present_.time);
    if (last == time || paint.entry == nullptr || !is_misfire(paint.entry->recorded)) return last;
    for (const Kept& gap : catalog_.gaps()) {
      end_at(instant(gap.body<event::Gap>().from_ms()));
      end_at(instant(gap.body<event::Gap>().to_ms()));
    }
    return last;
  }

  void count(Instant first, const Paint& paint) {
    const bool is_missed = paint.kind == Kind::skipped || paint.kind == Kind::held || paint.kind == Kind::server_gone ||
                           paint.kind == Kind::unaccounted || (paint.kind == Kind::triggered && !paint.entry->has_run);
    if (!request_.is_complete && !is_missed) return;
    for (Instant last; first <= paint.last; first = last + kJust) {
      last = end_of_piece(first, paint);
      const auto later = std::ranges::lower_bound(eras_, first, {}, &Era::after);
      const Setting* setting = later != eras_.begin() ? &std::prev(later)->setting : nullptr;
      if (std::optional<Stretch> stretch = slots_in({first, last}, paint, setting)) add(*stretch, setting);
    }
  }

  // Deferred slots stay those of the setting that deferred them, though the clock passes their time again under
  // another.
  std::optional<Setting> deferring_setting(SlotRange piece, const Entry* entry, const Setting* setting) const {
    if (entry == nullptr || is_trigger(*entry) || entry->cause != Cause::catch_up) return std::nullopt;
    if (setting == nullptr || catalog_.steps_back().empty()) return std::nullopt;
    const std::span<const Entry> so_far(request_.entries.data(), entry + 1);
    const auto deferral = std::find_if(so_far.rbegin(), so_far.rend(), [&](const Entry& other) {
      return other.kind == Kind::deferred && other.cause == Cause::catch_up && other.slots.first <= piece.first &&
             piece.first <= other.slots.last;
    });
    if (deferral == so_far.rend() || deferral->seq >= setting->seq) return std::nullopt;
    return Setting(catalog_, request_.job, deferral->seq);
  }

  // An end that an event names is a slot, whatever the schedule now says.
  std::optional<Stretch> slots_in(SlotRange piece, const Paint& paint, const Setting* setting) const {
    const Entry* entry = paint.entry;
    const std::optional<Setting> former = deferring_setting(piece, entry, setting);
    const Setting* source = former ? &*former : setting;
    const Schedule schedule = source != nullptr && source->exists() ? source->timetable->schedule() : Schedule();
    const bool last_is_named = entry != nullptr && entry->slots.last == piece.last;
    const bool first_is_named = entry != nullptr ? entry->slots.first == piece.first
                                                 : paint.kind != Kind::held && piece.first == request_.planned;
    std::optional<Instant> first = first_is_named ? piece.first : first_slot_in(schedule, piece);
    if (!first && last_is_named) first = piece.last;
    if (!first) return std::nullopt;
    const Instant last = last_is_named ? piece.last : std::max(*first, schedule.latest(piece.last).value_or(*first));
    return Stretch{.job = request_.job,
                   .slots = {*first, last},
                   .count = last == *first ? 1 : 2 + schedule.count(*first + kJust, last - kJust),
                   .kind = paint.kind,
                   .setting = setting != nullptr ? setting->seq
                              : entry != nullptr ? entry->seq
                                                 : kLastSeq,
                   .entry = entry,
                   .last_entry = entry};
  }

  void add_obstacle(Stretch& stretch, const Setting* setting) const {
    std::optional<Outage> outage;
    if (const Entry* entry = stretch.entry) {
      if (is_misfire(entry->recorded)) outage = find_outage(catalog_, entry->recorded, stretch.slots.first, entry->seq);
      stretch.obstacle = true_obstacle(entry->recorded, outage);
    } else if (stretch.kind == Kind::held) {
      stretch.obstacle = setting->hold->reason;
      stretch.cause = setting->hold->command;
    } else if (stretch.kind == Kind::server_gone) {
      stretch.obstacle = Reason::server_down;
    } else if (stretch.kind == Kind::unaccounted) {
      outage = find_step_back(catalog_, stretch.slots.first);
      if (outage) stretch.obstacle = Reason::clock_step;
    }
    if (outage) stretch.cause = outage->gap;
  }

  // Whether one sentence is true of both.
  bool is_alike(const Stretch& one, const Stretch& other) const {
    const auto facts = [&](const Stretch& stretch) {
      const Entry entry = stretch.entry != nullptr ? *stretch.entry : Entry();
      const bool never_started = !request_.is_complete && stretch.kind == Kind::triggered;
      const Verdict codes = codes_of(never_started ? Kind::skipped : stretch.kind, stretch.obstacle, entry.story);
      return std::tuple(never_started ? Kind::skipped : stretch.kind, codes.outcome, codes.reason, stretch.cause,
                        entry.has_run ? entry.cause : Cause::slot,
                        stretch.obstacle == Reason::no_executor ? RunId::none : entry.blocker,
                        stretch.slots.first > present_.time);
    };
    return one.obstacle == other.obstacle && facts(one) == facts(other);
  }

  void add(Stretch stretch, const Setting* setting) {
    add_obstacle(stretch, setting);
    Stretch* before = request_.fold && !stretches_.empty() ? &stretches_.back() : nullptr;
    const bool continues = before != nullptr && is_alike(*before, stretch) &&
                           (request_.is_complete ||
                            (setting != nullptr && setting->exists() &&
                             first_slot_in(setting->timetable->schedule(),
                                           {before->slots.last + kJust, stretch.slots.first}) == stretch.slots.first &&
                             (setting->seq == before->setting || stretch.cause != nullptr)));
    if (!continues) return stretches_.push_back(stretch);
    before->slots.last = stretch.slots.last;
    before->count += stretch.count;
    before->last_entry = stretch.entry;
  }

  Catalog& catalog_;
  const Base& base_;
  const Present& present_;
  const LedgerRequest& request_;
  std::vector<Era> eras_;
  std::map<Instant, Paint> paints_;  // By their first instant. They do not overlap.
  std::vector<Stretch> stretches_;
};

}  // namespace

std::vector<Stretch> draw_ledger(const Inquiry& inquiry, const Present& present, const LedgerRequest& request) {
  return Ledger(inquiry, present, request).draw();
}

}  // namespace retick::history
