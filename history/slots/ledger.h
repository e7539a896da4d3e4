// What became of all of a job's slots in a range, from its schedules, its holds and the engine's decisions.
//
// The work grows with the decisions and the changes, never with the slots between them. Each slot gets the fate that
// find_fate() gives it alone.
#pragma once

#include <vector>

#include "history/why/fate.h"

namespace retick::history {

// What one event says about slots.
struct Entry {
  Fate::Kind kind = Fate::Kind::triggered;  // Or skipped or deferred; or parent_failed or held, of a ParentEnded.
  Cause cause = Cause::slot;
  Reason recorded = Reason::none;
  bool has_run = false;
  SlotRange slots;
  Seq seq = 0;  // Of a trigger that never started, that of its end.
  RunId trigger{};
  RunId blocker{};
  const TriggerStory* story = nullptr;  // If it was read.

  // Of a Triggered, Skipped, Deferred or ParentEnded. A trigger counts as having run until it is told otherwise.
  static Entry of(const Record& record);
  void tell(const TriggerStory& told, Seq journal_end);
};

// Slots that follow each other and have one fate.
struct Stretch {
  JobId job{};
  SlotRange slots;
  std::uint64_t count = 1;
  Fate::Kind kind = Fate::Kind::unaccounted;
  Reason obstacle = Reason::none;  // Or the reason of its hold.
  Seq setting = 0;                 // Where the job stood as it did for the first slot.
  const Kept* cause = nullptr;     // The outage's Gap, or the hold's command.
  const Entry* entry = nullptr;    // That of the first slot, if it has one.
  const Entry* last_entry = nullptr;
};

struct LedgerRequest {
  JobId job{};
  SlotRange range;
  std::span<const Entry> entries;  // In the journal's order.
  Instant planned = kNever;        // The first slot that is not decided yet.
  // Otherwise the entries lack triggers that ran in their turn, and the answer has only slots that did not run.
  bool is_complete = true;
  bool fold = true;  // Otherwise each entry keeps a stretch of its own.
};

// In order. They point into the entries.
std::vector<Stretch> draw_ledger(const Inquiry& inquiry, const Present& present, const LedgerRequest& request);

// All that it takes to put the stretch into words.
Fate fate_of(const Inquiry& inquiry, const Present& present, const Stretch& stretch, std::span<const Entry> entries);

}  // namespace retick::history
