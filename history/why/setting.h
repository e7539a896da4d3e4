// A job as it stood when the clock reached some instant: its definition, its slots, and whatever held it.
#pragma once

#include <optional>

#include "engine/state/state.h"
#include "history/catalog.h"

namespace retick::history {

// The last event before the clock reached `time`, for the last time if it stepped back. The journal's last event if the
// clock has not reached it, and the base's if that is later.
Seq position_of(const Reading& reading, Instant time);

// The slot that the engine meant to decide next, just after the event `seq`; kNever if there was none.
Instant planned_slot(const Reading& reading, JobId job, Seq seq);

// The same for every job, at the journal's end. A job that it lacks has none.
boost::unordered_flat_map<JobId, Instant> planned_slots(const Reading& reading);

// The earliest time that the clock has stepped back to since the event `seq`; kNever if it has not.
Instant lowest_step_after(Catalog& catalog, Seq seq);

// What keeps a job from running, and the command that did it.
struct Hold {
  Reason reason = Reason::none;  // paused, group_paused, held or removed.
  const Kept* command = nullptr;
  const Kept* release = nullptr;  // The command that ended it, if one has.
};

// A definition's slots under the zone table and the calendar that the journal had at some place.
class Timetable {
 public:
  Timetable(Catalog& catalog, const Definition& definition, Seq seq);

  const Schedule& schedule() const { return schedule_; }
  const Kept* calendar() const { return calendar_; }  // The SetCalendar, if it has one.

 private:
  const CalendarVersion* calendar_ = nullptr;
  Schedule schedule_;
};

// The first fixed slot in the range. A `delay` schedule has none.
std::optional<Instant> first_slot_in(const Schedule& schedule, SlotRange range);

// Valid for as long as the Catalog is.
struct Setting {
  Setting(Catalog& catalog, JobId id, Seq at);

  Seq seq;
  const JobStory* job;
  const Definition* definition;        // Null before the job was created.
  std::optional<Timetable> timetable;  // Likewise.
  std::optional<Hold> hold;

  bool exists() const { return definition != nullptr && !job->removed_at(seq); }
  // The slot that a `delay` job was waiting for; kNever for other jobs.
  Instant delayed_slot(const Reading& reading) const;
  // A paused job has slots; a removed one has none.
  std::optional<Instant> first_slot(const Reading& reading, SlotRange range) const;
};

}  // namespace retick::history
