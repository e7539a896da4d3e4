// What one query may show, when whoever asks sees only some groups.
//
// A job's history belongs to the group that it is in, or was in when it was removed, and reaches back only to when it
// last came from a group that is out of sight. So a move hands neither group the other's definitions or results.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <optional>
#include <vector>

#include "history/record.h"

namespace retick::history {

class Reading;

class Sight {
 public:
  // `groups` is sorted, and null for all. Both must outlive it.
  Sight(const Reading& reading, const std::vector<GroupId>* groups) : reading_(reading), groups_(groups) {}

  bool is_whole() const { return groups_ == nullptr; }

  bool has(GroupId group) const;
  // The job as it was just after that event.
  bool has(JobId job, Seq seq = kLastSeq);
  // That trigger's runs.
  bool has(JobId job, RunId trigger);
  // An event that is about no job, group or executor is in none but a whole sight.
  bool has(const Record& record);

  // In order. It reads them all in one pass, so call it before asking about many. Not for a whole sight.
  std::vector<JobId> all_jobs();

 private:
  struct Since {
    Seq seq = 0;  // Of the move that brought it into sight; 0 if it always was.
    bool is_hidden = false;
    std::optional<RunId> first_run;  // The first trigger after the move. Found when needed.
  };

  void load(JobId only);
  Since& since(JobId job);
  RunId first_run(JobId job);
  GroupId group_of(ExecutorId executor);

  const Reading& reading_;
  const std::vector<GroupId>* groups_;
  boost::unordered_flat_map<JobId, Since> jobs_;
  std::optional<boost::unordered_flat_map<ExecutorId, GroupId>> executors_;
};

}  // namespace retick::history
