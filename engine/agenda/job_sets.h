// The jobs of each group and of each calendar, so that a change to one does not look at all jobs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/agenda/id_sets.h"
#include "engine/state/rows.h"

namespace retick {

class JobSets {
 public:
  // Both do nothing for a removed job.
  void add(const Job& job) { toggle(job); }
  void remove(const Job& job) { toggle(job); }

  // In order.
  std::vector<JobId> in_group(GroupId group) const { return groups_.ids(group); }
  std::vector<JobId> on_calendar(std::string_view calendar) const { return calendars_.ids(std::string(calendar)); }

 private:
  void toggle(const Job& job) {
    if (job.removed) return;
    groups_.toggle(job.spec().group(), job.id);
    if (const std::string_view name = view(job.spec().calendar()); !name.empty()) {
      calendars_.toggle(std::string(name), job.id);
    }
  }

  IdSets<GroupId, JobId> groups_;
  IdSets<std::string, JobId> calendars_;
};

}  // namespace retick
