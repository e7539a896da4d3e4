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
  Kept gap;
  std::optional<Kept> stop;  // The Stopped before it, if the server was down and did not crash.
};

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

    // Of a time that has no slot.
    not_created,  // The first SaveJob.
    edited,       // The SaveJob that took the slot away.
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

  // What lay behind it.
  std::optional<Hold> hold;
  std::optional<Outage> outage;
  std::vector<Kept> departures;  // How the group's last executors left, the latest first.
  std::optional<Kept> silence;   // The last event of a journal that has fallen silent with the matter open.
  std::optional<Kept> edit;      // Behind a slot that was skipped as edited.

  Instant previous = kNever;  // The nearest slots, of not_due.
  Instant next = kNever;

  std::shared_ptr<const Fate> parent;
  std::vector<JobId> awaited_parents;

  std::vector<TriggerStory> backfills;
  std::optional<Kept> awaited_backfill;  // Its Deferred.

  // Why it was skipped, late, missed or is waiting; none if it was none of these.
  Reason obstacle() const;
};

// One question and what it has read so far. Its Fates are valid for as long as the Catalog is.
struct Inquiry {
  const Reading& reading;
  Catalog& catalog;
  Instant now;
  int parents_left = 64;  // How many more ancestors it may look into.

  Setting setting_at(JobId job, Seq seq) const { return {reading, catalog, job, seq}; }
  TriggerStory story_of(RunId run) const { return follow_run(reading, run, Detail::events); }
};

// Of the job's first slot in the range, or else of its first other trigger there, or else why it had neither.
Fate find_fate(Inquiry& inquiry, JobId job, SlotRange range);

}  // namespace retick::history
