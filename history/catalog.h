// Names and definitions as they were at any place in the journal, removed ones too. It remembers them for one query.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/schedule/schedule.h"
#include "history/names.h"
#include "history/reading.h"
#include "schemas/job_generated.h"

namespace retick::history {

// A SaveJob.
struct Definition : Kept {
  explicit Definition(const Record& record) : Kept(record) {}

  const JobSpec& spec() const { return *flatbuffers::GetRoot<JobSpec>(body<command::SaveJob>().spec()->data()); }
  const Action* action() const { return text_as<Action>(event.text); }
  std::string_view name() const { return view(spec().name()); }
};

// All the commands that changed one job. "At" a sequence number is just after that event.
struct JobStory {
  JobId id{};
  std::vector<Definition> definitions;
  std::vector<Kept> pauses;  // Each SaveJob or PauseJob that paused or resumed it, by turns.
  std::optional<Kept> removal;

  // Null before it was created.
  const Definition* definition_at(Seq seq) const;
  // The command that paused it, or null if it was active.
  const Kept* pause_at(Seq seq) const;
  bool removed_at(Seq seq) const { return removal && removal->seq <= seq; }
};

// The last of the items, which are in order, that is at or before `seq`; null if there is none.
template <typename Item>
const Item* last_until(const std::vector<Item>& items, Seq seq) {
  const auto later = std::ranges::upper_bound(items, seq, {}, &Item::seq);
  return later != items.begin() ? &*std::prev(later) : nullptr;
}

// A SetZone.
struct ZoneTable : Kept {
  explicit ZoneTable(const Record& record);
  std::shared_ptr<const Zone> zone;
};

// A SetCalendar, or a RemoveCalendar, which has no days.
struct CalendarVersion : Kept {
  explicit CalendarVersion(const Record& record);
  std::shared_ptr<const Calendar> days;
};

class Catalog {
 public:
  explicit Catalog(const Reading& reading) : reading_(reading) {}

  const Base& base() const { return reading_.base(); }
  Sight& sight() const { return reading_.sight(); }

  // Reads what job() will be asked for in one pass, which is far quicker than one by one.
  void load_jobs(std::vector<JobId> ids);
  const JobStory& job(JobId id);
  // Of all that the history knows, in order.
  std::vector<JobId> load_all_jobs();

  // All that ever had the name, oldest first. Throws QueryFailed if there is none.
  std::vector<JobId> jobs_named(std::string_view name) const;
  std::vector<ExecutorId> executors_named(std::string_view name) const;
  std::vector<GroupId> groups_named(std::string_view name) const;

  // Whether it was a group of XXL-JOB executors by then.
  bool is_xxl(GroupId group, Seq seq) const;

  // Valid for as long as the Catalog is.
  Names names_at(Seq seq);

  // The journal's table for the zone: the earliest if it had none by then, and UTC if it never had one.
  const std::shared_ptr<const Zone>& zone_at(std::string_view name, Seq seq);

  // Each is in order.
  const std::vector<ZoneTable>& zone_tables(std::string_view name);
  const std::vector<CalendarVersion>& calendar_versions(std::string_view name);
  const std::vector<Kept>& group_pauses(GroupId group);  // Each PauseGroup.
  const std::vector<Kept>& events_of(Traits rare_kinds);
  const std::vector<Kept>& gaps() { return events_of(kTraits<event::Gap>); }
  const std::vector<Kept>& steps_back();  // Each Gap of a clock that went back.

  // Null unless the definition's schedule is a cron.
  const Cron* cron_of(const Definition& definition);

 private:
  std::string group_name(GroupId id);
  std::string executor_name(ExecutorId id);

  const Reading& reading_;
  std::map<JobId, JobStory> jobs_;
  std::map<GroupId, std::string> groups_;
  std::map<ExecutorId, std::string> executors_;
  std::map<std::string, std::vector<ZoneTable>, std::less<>> zones_;
  std::map<std::string, std::vector<CalendarVersion>, std::less<>> calendars_;
  std::map<GroupId, std::vector<Kept>> group_pauses_;
  std::map<Traits, std::vector<Kept>> events_;
  std::optional<std::vector<Kept>> steps_back_;
  std::map<std::string, Cron, std::less<>> crons_;
};

}  // namespace retick::history
