// Names and definitions as they were at any place in the journal, removed ones too. It remembers them for one query.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/schedule/zone.h"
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

// A SetZone.
struct ZoneTable {
  Seq seq = 0;
  Zone zone;
};

class Catalog {
 public:
  explicit Catalog(const Reading& reading) : reading_(reading) {}

  // Reads what job() will be asked for in one pass, which is far quicker than one by one.
  void load_jobs(std::vector<JobId> ids);
  const JobStory& job(JobId id);

  // All that ever had the name, oldest first. Throws QueryFailed if there is none.
  std::vector<JobId> jobs_named(std::string_view name) const;
  std::vector<ExecutorId> executors_named(std::string_view name) const;

  // Valid for as long as the Catalog is.
  Names names_at(Seq seq);

  // The journal's table for the zone: the earliest if it had none by then, and UTC if it never had one.
  const Zone& zone_at(std::string_view name, Seq seq);

 private:
  std::string group_name(GroupId id);
  std::string executor_name(ExecutorId id);

  const Reading& reading_;
  std::map<JobId, JobStory> jobs_;
  std::map<GroupId, std::string> groups_;
  std::map<ExecutorId, std::string> executors_;
  std::map<std::string, std::vector<ZoneTable>, std::less<>> zones_;
};

}  // namespace retick::history
