#include "server/xxl/jobs/children.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "server/commands/job_definitions.h"
#include "server/xxl/jobs/job.h"

namespace retick {
namespace {

// Gained or lost in one request.
constexpr std::size_t kChildEditsMax = 1000;

// Gives the child the parent if it lacks it, and otherwise takes it away.
Admitted<JobDraft> toggle_parent(Admission& admission, const Job& child, std::string_view parent) {
  const State& state = admission.state();
  JobDraft draft = draft_of(state, child);
  // A parent that is yet to be made closes no circle, but the right to edit the child is needed all the same.
  const bool is_new = state.find_job(parent) == nullptr;
  if (is_new) RETICK_TRY(check_edit(admission, child, draft));
  std::vector<std::string> after = draft.after;
  if (std::erase(after, parent) == 0) after.emplace_back(parent);
  JobSettings settings;
  settings.push_back(job_setting("after", std::move(after)));
  RETICK_TRY(apply_settings(draft, std::move(settings), admission.now()));
  if (!is_new) RETICK_TRY(check_edit(admission, child, draft));
  return draft;
}

}  // namespace

const Job* find_xxl_job(const State& state, JobId id) {
  const Job* job = state.jobs.find(id);
  return job != nullptr && !job->removed && state.groups[job->spec().group()].xxl ? job : nullptr;
}

std::vector<JobId> xxl_children(const State& state, JobId parent) {
  std::vector<JobId> children;
  if (const auto found = state.children.find(parent); found != state.children.end()) {
    std::ranges::copy_if(found->second, std::back_inserter(children),
                         [&](JobId child) { return find_xxl_job(state, child) != nullptr; });
  }
  return children;
}

Admitted<std::vector<JobId>> read_child_ids(std::string_view list) {
  std::vector<JobId> ids;
  for (const std::string& entry : split_field(list)) {
    std::uint32_t id = 0;
    const char* const last = entry.data() + entry.size();
    if (const auto [end, error] = std::from_chars(entry.data(), last, id); error != std::errc{} || end != last) {
      return invalid("childJobId", "{} is not a job id; write ids with commas between them", quote(entry));
    }
    ids.push_back(JobId{id});
  }
  return ids;
}

Admitted<std::vector<ChildEdit>> plan_children(Admission& admission, std::string_view parent,
                                               std::span<const JobId> children) {
  const State& state = admission.state();
  const Job* known = state.find_job(parent);
  const std::vector<JobId> present = known != nullptr ? xxl_children(state, known->id) : std::vector<JobId>();
  std::vector<JobId> changed;
  std::ranges::set_symmetric_difference(present, std::set(children.begin(), children.end()),
                                        std::back_inserter(changed));
  if (changed.size() > kChildEditsMax) {
    return invalid("childJobId", "{} children would be added or removed, and the limit for one request is {}",
                   changed.size(), kChildEditsMax);
  }
  std::vector<ChildEdit> edits;
  edits.reserve(changed.size());
  for (const JobId id : changed) {
    const Job* child = find_xxl_job(state, id);
    if (child == nullptr) return invalid("childJobId", "there is no job {}", std::to_underlying(id));
    Admitted<JobDraft> draft = toggle_parent(admission, *child, parent);
    if (!draft) return invalid("childJobId", "job {}: {}", std::to_underlying(id), draft.error().text());
    edits.push_back({id, std::move(*draft)});
  }
  return edits;
}

void save_children(Admission& admission, std::span<ChildEdit> edits) {
  for (ChildEdit& edit : edits) {
    RETICK_CHECK(save_edit(admission, admission.state().jobs[edit.child], edit.draft).has_value());
  }
}

Admitted<> set_children(Admission& admission, const Job& parent, std::span<const JobId> children) {
  RETICK_LET(edits, plan_children(admission, parent.name(), children));
  save_children(admission, edits);
  return {};
}

}  // namespace retick
