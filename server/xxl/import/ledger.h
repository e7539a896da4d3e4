// What earlier imports wrote, by which a repeat tells a change in the old centre from an edit in retick.
//
// It is kept in side records, which commit with the commands that they describe: so call a function that takes an
// Admission only after submitting such a command. Without a record, whatever differs counts as an edit in retick.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "server/commands/admission.h"

namespace retick::xxl_import {

using Digest = std::uint64_t;
Digest digest_of(std::initializer_list<std::string_view> parts);

// What imports have done about a job's awaits_release.
enum class Mark : std::uint8_t { never, given, withdrawn };

struct JobRecord {
  JobId job{};
  Digest definition = 0;
  Digest parents = 0;           // 0 for none.
  std::int64_t script_row = 0;  // The last row of GLUE history that was taken.
  Mark mark = Mark::never;

  bool operator==(const JobRecord&) const = default;
};

struct GroupRecord {
  GroupId group{};
  Digest definition = 0;
  Digest token = 0;  // 0 for none.
};

// Its keys are ids in the old centre.
class Ledger {
 public:
  // From all of a journal's side records, and its state at about that time.
  Ledger(const std::map<std::string, std::string>& records, const StateCut& state);

  // The database that was imported from; empty if none was.
  const std::string& centre() const { return centre_; }
  const std::map<std::uint32_t, JobRecord>& jobs() const { return jobs_; }
  const std::map<std::uint32_t, GroupRecord>& groups() const { return groups_; }
  const std::map<std::uint32_t, std::string>& users() const { return users_; }  // Their names.
  // Whether anyone has paused or resumed the job in retick.
  bool is_decided(JobId job) const { return decided_.contains(job); }

  void put_centre(Admission& admission, const std::string& centre);
  void put(Admission& admission, std::uint32_t id, const JobRecord& record);
  void put(Admission& admission, std::uint32_t id, const GroupRecord& record);
  void put(Admission& admission, std::uint32_t id, const std::string& user);

  // Whether no job has ever had the id. All others take the next id, so below State::last_job only those that an
  // import jumped over can be unused.
  bool is_unused(const State& state, JobId id) const;
  // For a job that was just made, when the highest id was `last_before`.
  void use(Admission& admission, JobId id, JobId last_before);

 private:
  void put_unused(Admission& admission, std::uint32_t first, std::uint32_t last);

  std::string centre_;
  std::map<std::uint32_t, JobRecord> jobs_;
  std::map<std::uint32_t, GroupRecord> groups_;
  std::map<std::uint32_t, std::string> users_;
  std::map<std::uint32_t, std::uint32_t> unused_;  // The first id of each range, by its last.
  std::set<JobId> decided_;
};

}  // namespace retick::xxl_import
