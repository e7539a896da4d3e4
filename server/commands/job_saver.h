// Checks drafts against the state, and submits those that have passed.
#pragma once

#include <memory>

#include "server/commands/admission.h"
#include "server/commands/job_keys.h"

namespace retick {

// Serves one request, and holds the zones that its jobs bring to the journal until the first job is saved.
class JobSaver {
 public:
  explicit JobSaver(Admission& admission) : admission_(admission) {}

  // Checks all but the draft's parents, and fills in its group and anchor. `before` is null for a new job.
  Admitted<> check(JobDraft& draft, const JobSpecT* before);

  // The draft has passed check(), and its parents exist.
  void save(JobId id, JobDraft& draft, const Text& action, bool new_script);

 private:
  Admitted<const Zone*> zone_named(const std::string& name);
  Admitted<> check_fires(const JobDraft& draft, const Zone& zone, const Calendar* calendar) const;

  Admission& admission_;
  ByName<Zone> new_zones_;
};

}  // namespace retick
