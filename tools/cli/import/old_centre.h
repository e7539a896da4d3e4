// Reads an XXL-JOB database of any layout from 2.1 on, by the columns that it has, into the rows that the API takes.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "engine/schedule/zone.h"
#include "tools/cli/import/database.h"

namespace retick::cli {

class OldCentre {
 public:
  // Reads all but the jobs and their scripts, so that a table that cannot be read is known before anything changes.
  // `zone` is that of the datetime columns.
  static Result<OldCentre> open(Database database, Zone zone);

  const std::vector<Object>& groups() const { return groups_; }
  const std::vector<Object>& users() const { return users_; }
  std::uint64_t job_count() const { return job_ids_.size(); }
  std::int64_t last_job() const { return job_ids_.empty() ? 0 : job_ids_.back(); }
  bool any_running() const { return any_running_; }

  // The next few, in the order of their ids and with their history. None at the end.
  Result<std::vector<Object>> next_jobs();

 private:
  OldCentre(Database database, Zone zone) : database_(std::move(database)), zone_(std::move(zone)) {}

  Result<> list_jobs();
  void add_history(Object& job, std::map<std::int64_t, Object>& versions) const;
  std::int64_t epoch_ms(std::string_view datetime) const;

  Database database_;
  Zone zone_;
  std::vector<Object> groups_;
  std::vector<Object> users_;
  std::vector<std::int64_t> job_ids_;
  std::map<std::int64_t, std::vector<std::int64_t>> version_ids_;  // By job; oldest first.
  bool any_running_ = false;
  std::size_t jobs_read_ = 0;
};

}  // namespace retick::cli
