#include "server/commands/job_definitions.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "server/commands/job_control.h"
#include "server/commands/job_saver.h"
#include "server/commands/limits.h"

namespace retick {
namespace {

using Places = boost::unordered_flat_map<std::string_view, std::size_t>;

std::unexpected<Refusal> no_such_parent(std::string_view parent) {
  return invalid("after", "there is no job named {}", quote(parent));
}

std::unexpected<Refusal> circular(std::string_view job, std::string_view parent) {
  if (job == parent) return invalid("after", "a job cannot run after itself");
  return invalid("after", "{} runs after {} already, directly or through other jobs", quote(parent), quote(job));
}

// The places of the jobs, each after those of its parents. Walks with a stack of its own: a chain may be very long.
Admitted<std::vector<std::size_t>> parents_first(const State& state, std::span<const NewJob> jobs,
                                                 const Places& places) {
  enum class Mark : std::uint8_t { unseen, on_path, placed };
  struct Step {
    std::size_t place = 0;
    std::size_t parents_seen = 0;
  };
  std::vector<Mark> marks(jobs.size());
  std::vector<std::size_t> order;
  std::vector<Step> path;
  for (std::size_t root = 0; root < jobs.size(); ++root) {
    if (marks[root] == Mark::unseen) path.push_back({root});
    while (!path.empty()) {
      const std::size_t place = path.back().place;
      const JobDraft& draft = jobs[place].draft;
      if (path.back().parents_seen == draft.after.size()) {
        marks[place] = Mark::placed;
        order.push_back(place);
        path.pop_back();
        continue;
      }
      marks[place] = Mark::on_path;
      const std::string& parent = draft.after[path.back().parents_seen++];
      const auto found = places.find(parent);
      if (found == places.end()) {
        if (state.find_job(parent) == nullptr) return at_index(place, no_such_parent(parent).error());
      } else if (marks[found->second] == Mark::on_path) {
        return at_index(place, circular(draft.spec.name, parent).error());
      } else if (marks[found->second] == Mark::unseen) {
        path.push_back({found->second});
      }
    }
  }
  return order;
}

// The job, and all that run after it.
boost::unordered_flat_set<JobId> descendants(const State& state, JobId job) {
  boost::unordered_flat_set<JobId> found{job};
  for (std::vector<JobId> open{job}; !open.empty();) {
    const auto children = state.children.find(open.back());
    open.pop_back();
    if (children == state.children.end()) continue;
    for (const JobId child : children->second) {
      if (found.insert(child).second) open.push_back(child);
    }
  }
  return found;
}

Admitted<> check_new_parents(const State& state, const Job& job, std::span<const std::string> parents) {
  const auto below = descendants(state, job.id);
  for (const std::string& name : parents) {
    const Job* parent = state.find_job(name);
    if (parent == nullptr) return no_such_parent(name);
    if (below.contains(parent->id)) return circular(job.name(), name);
  }
  return {};
}

Admitted<> check_draft(JobSaver& saver, const State& state, const Job& job, const JobDraft& before, JobDraft& draft) {
  RETICK_TRY(saver.check(draft, &before.spec));
  return draft.after == before.after ? Admitted<>() : check_new_parents(state, job, draft.after);
}

bool has_new_script(const ActionT& action, const Action& before) {
  return action.kind == ActionKind::script && (before.kind() != action.kind || before.language() != action.language ||
                                               view(before.source()) != action.source);
}

}  // namespace

JobDraft draft_of(const State& state, const Job& job) {
  JobDraft draft{.group = state.groups[job.spec().group()].name, .paused = job.paused, .cron = job.cron};
  job.spec().UnPackTo(&draft.spec);
  action_in(job.action).UnPackTo(&draft.action);
  for (const JobId parent : draft.spec.after) draft.after.emplace_back(state.jobs[parent].name());
  return draft;
}

Admitted<> check_edit(Admission& admission, const Job& job, JobDraft& draft) {
  JobSaver saver(admission);
  return check_draft(saver, admission.state(), job, draft_of(admission.state(), job), draft);
}

Admitted<> save_edit(Admission& admission, const Job& job, JobDraft& draft) {
  const JobDraft before = draft_of(admission.state(), job);
  JobSaver saver(admission);
  RETICK_TRY(check_draft(saver, admission.state(), job, before, draft));

  const Bytes action = pack(draft.action);
  const bool same_action = as_chars(action.view()) == as_chars(pack(before.action).view());
  if (same_action && draft.after == before.after && draft.spec == before.spec) {
    if (draft.paused != job.paused) pause_job(admission, job, draft.paused);
  } else {
    saver.save(job.id, draft, same_action ? Text(job.action) : Text::seal(action.view()),
               has_new_script(draft.action, action_in(job.action)));
  }
  return {};
}

Admitted<std::vector<JobId>> create_jobs(Admission& admission, std::span<NewJob> jobs) {
  const State& state = admission.state();
  JobId last = state.last_job;
  for (const NewJob& job : jobs) last = std::max(last, job.id);
  if (std::to_underlying(last) + std::ranges::count(jobs, JobId::none, &NewJob::id) > std::int64_t{kJobIdMax}) {
    return conflict("", "this journal has used all of its {} job ids", kJobIdMax);
  }
  JobSaver saver(admission);
  Places places;
  places.reserve(jobs.size());
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    JobDraft& draft = jobs[place].draft;
    if (const auto [first, is_new] = places.emplace(draft.spec.name, place); !is_new) {
      return at_index(place, invalid("name", "item {} is named {} too", first->second, quote(draft.spec.name)).error());
    }
    if (const auto checked = saver.check(draft, nullptr); !checked) return at_index(place, checked.error());
  }
  RETICK_LET(order, parents_first(state, jobs, places));

  std::vector<JobId> ids(jobs.size());
  for (const std::size_t place : order) {
    NewJob& job = jobs[place];
    if (job.id == JobId::none) job.id = last = next_id(last);
    RETICK_CHECK(state.jobs.find(job.id) == nullptr);
    ids[place] = job.id;
    saver.save(ids[place], job.draft, job.action, job.draft.action.kind == ActionKind::script);
  }
  return ids;
}

Admitted<> edit_job(Admission& admission, const Job& job, JobSettings settings) {
  JobDraft draft = draft_of(admission.state(), job);
  RETICK_TRY(apply_settings(draft, std::move(settings), admission.now()));
  return save_edit(admission, job, draft);
}

Admitted<> roll_back_script(Admission& admission, const Job& job, std::int64_t version) {
  const auto& scripts = job.extras().scripts;
  if (scripts.empty()) return conflict("", "job {} has never had a script", quote(job.name()));
  const auto found = std::ranges::find(scripts, version, &ScriptVersion::number);
  if (found == scripts.end()) {
    return invalid("version", "job {} has the versions {} to {}", quote(job.name()), scripts.front().number,
                   scripts.back().number);
  }
  JobDraft draft = draft_of(admission.state(), job);
  const Action& earlier = action_in(found->action);
  const bool changes = draft.action.kind != ActionKind::script || draft.action.language != earlier.language() ||
                       draft.action.source != view(earlier.source());
  draft.action.kind = ActionKind::script;
  draft.action.remark = view(earlier.remark());
  if (changes) stamp_script(draft.action, admission.now());
  draft.action.source = view(earlier.source());
  draft.action.language = earlier.language();
  draft.action.http = nullptr;
  return save_edit(admission, job, draft);
}

}  // namespace retick
