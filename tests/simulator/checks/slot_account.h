// One job's slots: each is entered when the clock passes it, and the journal must then say what became of it.
#pragma once

#include <deque>
#include <map>

#include "tests/simulator/checks/book.h"
#include "tests/simulator/stage/stage.h"

namespace retick::sim {

struct Slot {
  enum class State {
    owed,
    optional,  // The clock passes it again among slots that ran, so the engine may take it or leave it.
    ahead,     // The clock has gone back to before it.
    excused,   // By the job's start, end or calendar.
    held,
    skipped,
    deferred,
    triggered,
  };

  State state = State::owed;
  const char* reason = nullptr;  // Of excused and held.
  Reason skipped_for = Reason::none;
  RunId trigger{};
  Span passed;             // From the tick before it to the tick that reached it.
  bool misfired = false;   // By that tick already.
  bool revisited = false;  // The clock has gone back to before it.
  bool was_deferred = false;
  bool has_parents = false;
  Micros decided_at{};
  bool blurred = false;  // A zone or calendar changed while it waited, so whether it is a slot is open to argument.
};

class SlotAccount {
 public:
  // Call once the book has the event, if it is a Tick, a command or about this job.
  void take(const Stage& stage, const Book& book, JobId id, const Event& event);
  // Call once all decisions on an input are in. `decides` is whether that was a Tick that decides what is due.
  void close_step(const Book& book, JobId id, bool decides);

  const std::map<std::int64_t, Slot>& slots() const { return slots_; }
  const std::multimap<std::int64_t, RunId>& backfilled() const { return backfilled_; }
  bool has_backlog_from_before(Seq seq) const { return !backlog_.empty() && backlog_.front().deferred < seq; }

 private:
  struct Range {
    Seq deferred = 0;
    Cause cause = Cause::catch_up;
    std::deque<std::int64_t> slots;
    bool blurred = false;
  };
  class Entry;

  std::map<std::int64_t, Slot> slots_;
  std::multimap<std::int64_t, RunId> backfilled_;
  std::deque<Range> backlog_;
  std::set<std::int64_t> owed_;
  std::int64_t closed_through_ = 0;  // Slots up to here are optional.
  std::int64_t blurred_through_ = 0;
  std::int64_t nudged_from_ = 0;          // Where the clock last went back by too little for the journal to say so.
  std::int64_t delayed_ = to_ms(kNever);  // The next slot of a `delay` job, as the journal has it.

  JobSpecT spec_;  // As of the last event, with the next.
  Reason hold_ = Reason::none;
  bool must_be_clear_ = false;  // Of owed and deferred slots, by the end of the step.
};

}  // namespace retick::sim
