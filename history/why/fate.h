// What became of a job at one time, as facts and the events that show them. wording.h puts it into words.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "history/runs/story.h"
#include "history/why/setting.h"

namespace retick::history {

// Whether a slot with this reason was reached too late.
constexpr bool is_misfire(Reason reason) { return reason >= Reason::server_down && reason <= Reason::overloaded; }

// A time without decisions.
struct Outage {
  const Kept* gap = nullptr;
  const Kept* stop = nullptr;  // The Stopped before it, if the server was down and did not crash.

  Reason reason() const { return gap->body<event::Gap>().reason(); }
};

// What kept a slot from running, given the reason that the engine recorded and the outage that the slot fell into.
Reason true_obstacle(Reason recorded, const std::optional<Outage>& outage);

struct Fate {
  enum class Kind {
    // Of a slot, a manual trigger or a parent's success. `event` is given for each.
    triggered,  // A catch-up's Deferred, or the ParentEnded that led to it.
    skipped,    // The Skipped.
    deferred,   // The Deferred.
    held,       // A ParentEnded that it ignored.
    future,     // A Skipped that a step back of the clock has undone.
    undecided,  // Likewise.
    server_gone,
    unaccounted,

    // Of a time that the history does not reach.
    pruned,
    after_copy,

    // Of a time that has no slot.
    not_created,   // The first SaveJob.
    edited,        // The SaveJob that took the slot away.
    zone_updated,  // The SetZone that did.
    offset_changed,
    clock_moved,  // The Gap of the step back that made a `delay` job plan again.
    excluded,     // The SetCalendar.
    before_start,
    after_end,
    not_due,

    // Of a job that runs after others. `parent` is the parent's own fate.
    parent_failed,  // The ParentEnded.
    parent_not_run,
    parent_pending,
    other_parents,  // The ParentEnded.
  };

  Kind kind = Kind::not_due;
  Instant due;  // The slot, or else the time asked about.
  Setting setting;
  std::optional<Kept> event;
  std::optional<TriggerStory> trigger;
  bool is_ahead = false;  // Whether `due` is still to come.

  // It may stand for a stretch of slots, of which `due` is the first.
  std::uint64_t count = 1;
  Instant last;

  // What the engine recorded as the obstacle, and where.
  Reason recorded = Reason::none;
  RunId blocker{};
  Seq decided = 0;

  // What lay behind it.
  std::optional<Hold> hold;
  std::optional<Outage> outage;
  std::vector<Kept> departures;  // How the group's last executors left, the latest first.
  std::optional<Kept> silence;   // The last event of a journal that has fallen silent with the matter open.
  std::optional<Kept> edit;      // Behind a slot that was skipped as edited.

  Instant previous = kNever;  // The nearest slots, of a time that has none.
  Instant next = kNever;

  std::shared_ptr<const Fate> parent;
  std::vector<JobId> awaited_parents;

  std::vector<TriggerStory> backfills;
  std::optional<Kept> awaited_backfill;  // Its Deferred.

  // Why it was skipped, late, missed or is waiting; none if it was none of these.
  Reason obstacle() const { return true_obstacle(recorded, outage); }
  // Takes `recorded`, `blocker` and `decided` from the trigger or the event.
  void note_obstacle(Seq journal_end);
};

// One question and what it has read so far. Its Fates are valid for as long as the Catalog is.
struct Inquiry {
  const Reading& reading;
  Catalog& catalog;
  Instant now;
  int parents_left = 64;  // How many more ancestors it may look into.

  Setting setting_at(JobId job, Seq seq) const { return {catalog, job, seq}; }
  TriggerStory story_of(RunId run) const { return follow_any_run(reading, run, Detail::events); }
};

// Where the journal ends, seen from now.
struct Present {
  explicit Present(const Inquiry& inquiry);

  Kept last;
  Instant time;  // Slots after it are still to come.
  // A live server writes a tick every few seconds, so a journal that has fallen silent has none.
  bool is_silent;
  bool is_copy;

  // What an undecided slot is waiting for.
  Fate::Kind kind_of_undecided(Instant slot) const;
  void relate(Fate& fate) const;
};

// Of the job's first slot in the range, or else of its first other trigger there, or else why it had neither.
Fate find_fate(Inquiry& inquiry, JobId job, SlotRange range);

}  // namespace retick::history
