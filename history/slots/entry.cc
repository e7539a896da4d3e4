#include "history/slots/ledger.h"
#include "history/why/causes.h"
#include "history/why/parents.h"

namespace retick::history {

Entry Entry::of(const Record& record) {
  Entry entry{.slots = {record.time, record.time}, .seq = record.seq};
  const auto take_range = [&](Fate::Kind kind, const auto& range) {
    entry.kind = kind;
    entry.cause = range.cause();
    entry.recorded = range.reason();
    entry.slots = {instant(range.first_ms()), instant(range.last_ms())};
  };
  if (const auto* triggered = record.event.as<event::Triggered>()) {
    entry.cause = triggered->cause();
    entry.has_run = true;
    entry.slots = {instant(triggered->due_ms()), instant(triggered->due_ms())};
    entry.trigger = triggered->trigger();
  } else if (const auto* skipped = record.event.as<event::Skipped>()) {
    take_range(Fate::Kind::skipped, *skipped);
    entry.blocker = skipped->blocker();
  } else if (const auto* deferred = record.event.as<event::Deferred>()) {
    take_range(Fate::Kind::deferred, *deferred);
  } else if (const auto* ended = record.event.as<event::ParentEnded>()) {
    entry.kind = ended->outcome() != Status::succeeded ? Fate::Kind::parent_failed : Fate::Kind::held;
    entry.cause = Cause::after;
    if (entry.kind == Fate::Kind::held) entry.recorded = ended->reason();
  }
  return entry;
}

void Entry::tell(const TriggerStory& told, Seq journal_end) {
  has_run = told.has_run();
  if (has_run) return;
  const RunStory& run = told.runs.front();
  recorded = run.reason;
  blocker = run.blocker;
  seq = run.closing != 0 ? run.closing : journal_end;
}

Fate fate_of(const Inquiry& inquiry, const Present& present, const Stretch& stretch, std::span<const Entry> entries) {
  const Entry* entry = stretch.entry;
  const Instant due = stretch.slots.first;
  Fate fate{.kind = stretch.kind, .due = due, .setting = inquiry.setting_at(stretch.job, stretch.setting)};
  if (entry == nullptr) {
    if (stretch.kind == Fate::Kind::held) fate.hold = fate.setting.hold;
  } else if (entry->cause == Cause::after && entry->kind != Fate::Kind::triggered) {
    fate = fate_from(inquiry, *inquiry.reading.find_first({.first = entry->seq, .last = entry->seq}), due);
  } else {
    if (entry->story != nullptr) fate.trigger = *entry->story;
    if (entry->story == nullptr && fate.kind == Fate::Kind::triggered) fate.kind = Fate::Kind::skipped;
    if (entry->has_run && entry->cause == Cause::catch_up) {
      const auto deferred = std::ranges::find_if(entries, [&](const Entry& other) {
        return other.kind == Fate::Kind::deferred && other.cause == Cause::catch_up && other.slots.first <= due &&
               due <= other.slots.last;
      });
      if (deferred != entries.end()) entry = &*deferred;
    }
    fate.recorded = entry->recorded;
    fate.blocker = entry->blocker;
    fate.decided = entry->seq;
  }
  fate.count = stretch.count;
  fate.last = stretch.slots.last;
  present.relate(fate);
  add_causes(inquiry, fate);
  return fate;
}

}  // namespace retick::history
