// A job as it stood when the clock reached some instant: its definition, its slots, and whatever held it.
#pragma once

#include <memory>
#include <optional>

#include "engine/state/state.h"
#include "history/catalog.h"

namespace retick::history {

// The last event before the clock reached `time`, for the last time if it stepped back. The journal's last event if the
// clock has not reached it.
Seq position_of(const Reading& reading, Instant time);

// The slot that the engine meant to decide next, just after the event `seq`; kNever if there was none.
Instant planned_slot(const Reading& reading, JobId job, Seq seq);

// What keeps a job from running, and the command that did it.
struct Hold {
  Reason reason = Reason::none;  // paused, group_paused or removed.
  Kept command;
};

// A definition's slots under the zone table and the calendar that the journal had at some place.
class Timetable {
 public:
  Timetable(const Reading& reading, Catalog& catalog, const Definition& definition, Seq seq);

  const Schedule& schedule() const { return schedule_; }
  const std::optional<Kept>& calendar() const { return calendar_; }  // The SetCalendar.

 private:
  std::optional<Kept> calendar_;
  std::shared_ptr<const Cron> cron_;
  Basics tables_;
  Schedule schedule_;
};

// The first fixed slot in the range. A `delay` schedule has none.
std::optional<Instant> first_slot_in(const Schedule& schedule, SlotRange range);

struct Setting {
  Setting(const Reading& reading, Catalog& catalog, JobId id, Seq at);

  Seq seq;
  const JobStory* job;
  const Definition* definition;        // Null before the job was created.
  std::optional<Timetable> timetable;  // Likewise.
  std::optional<Hold> hold;
  Instant delayed_slot = kNever;  // The one that a `delay` job was waiting for.

  // A paused job has slots; a removed one has none.
  std::optional<Instant> first_slot(SlotRange range) const;
};

}  // namespace retick::history
