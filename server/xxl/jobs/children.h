// XXL-JOB lists a job's children where retick lists its parents, so to set the one is to edit the `after` of others.
// Jobs outside XXL-JOB groups are neither shown nor touched.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/commands/admission.h"
#include "server/commands/job_keys.h"

namespace retick {

// Null if there is none with that id in an XXL-JOB group.
const Job* find_xxl_job(const State& state, JobId id);

// In the order of their ids.
std::vector<JobId> xxl_children(const State& state, JobId parent);

// Reads childJobId, in its order and without repeats.
Admitted<std::vector<JobId>> read_child_ids(std::string_view list);

// A job that gains or loses the parent.
struct ChildEdit {
  JobId child{};
  JobDraft draft;
};

// Makes `children` all the children of `parent`, or changes nothing.
Admitted<> set_children(Admission& admission, const Job& parent, std::span<const JobId> children);

// The two ends of set_children(), for a caller that creates or edits the parent between them. The parent must then
// exist under that name, and no other job may have changed.
Admitted<std::vector<ChildEdit>> plan_children(Admission& admission, std::string_view parent,
                                               std::span<const JobId> children);
void save_children(Admission& admission, std::span<ChildEdit> edits);

}  // namespace retick
