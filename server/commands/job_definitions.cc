#include "server/commands/job_definitions.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "server/commands/job_control.h"
#include "server/commands/job_saver.h"
#include "server/commands/limits.h"
#include "server/xxl/import/decided.h"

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

Admitted<Places> places_by_name(std::span<const NewJob> jobs) {
  Places places;
  places.reserve(jobs.size());
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const std::string& name = jobs[place].draft.spec.name;
    if (const auto [first, is_new] = places.emplace(name, place); !is_new) {
      return at_index(place, invalid("name", "item {} is named {} too", first->second, quote(name)).error());
    }
  }
  return places;
}

// Walks with a stack of its own: a chain may be very long.
Admitted<Kinship> trace_parents(std::span<const NewJob> jobs, const Places& places) {
  enum class Mark : std::uint8_t { unseen, on_path, placed };
  struct Step {
    std::size_t place = 0;
    std::size_t parents_seen = 0;
  };
  std::vector<Mark> marks(jobs.size());
  Kinship kinship;
  std::vector<Step> path;
  for (std::size_t root = 0; root < jobs.size(); ++root) {
    if (marks[root] == Mark::unseen) path.push_back({root});
    while (!path.empty()) {
      const std::size_t place = path.back().place;
      const JobDraft& draft = jobs[place].draft;
      if (path.back().parents_seen == draft.after.size()) {
        marks[place] = Mark::placed;
        kinship.parents_first.push_back(place);
        path.pop_back();
        continue;
      }
      marks[place] = Mark::on_path;
      const std::string& parent = draft.after[path.back().parents_seen++];
      const auto found = places.find(parent);
      if (found == places.end()) {
        kinship.other_parents.emplace_back(place, parent);
      } else if (marks[found->second] == Mark::on_path) {
        return at_index(place, circular(draft.spec.name, parent).error());
      } else if (marks[found->second] == Mark::unseen) {
        path.push_back({found->second});
      }
    }
  }
  return kinship;
}

// Goes through all the jobs that its starts lead to, one at a time.
struct Walk {
  boost::unordered_flat_set<JobId> found;
  std::vector<JobId> open;

  void reach(JobId job) {
    if (found.insert(job).second) open.push_back(job);
  }
  JobId take() {
    const JobId job = open.back();
    open.pop_back();
    return job;
  }
};

// Walks down from the job and up from the parent by turns, until either walk ends. So a long chain on one side is free.
Admitted<> check_new_parents(const State& state, const Job& job, std::span<const std::string> parents) {
  Walk down;
  Walk up;
  down.reach(job.id);
  for (const std::string& name : parents) {
    const Job* parent = state.find_job(name);
    if (parent == nullptr) return no_such_parent(name);
    for (up.reach(parent->id); !up.open.empty() && !down.open.empty();) {
      for (const JobId above : view(state.jobs[up.take()].spec().after())) up.reach(above);
      if (const auto children = state.children.find(down.take()); children != state.children.end()) {
        for (const JobId child : children->second) down.reach(child);
      }
    }
    if (up.found.contains(job.id) || down.found.contains(parent->id)) return circular(job.name(), name);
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
    if (draft.paused != before.paused) xxl_import::note_decision(admission, job);
  }
  return {};
}

Admitted<Kinship> kinship_of(std::span<const NewJob> jobs) {
  RETICK_LET(places, places_by_name(jobs));
  return trace_parents(jobs, places);
}

Admitted<std::vector<JobId>> create_jobs(Admission& admission, std::span<NewJob> jobs) {
  RETICK_LET(kinship, kinship_of(jobs));
  return create_jobs(admission, jobs, kinship);
}

Admitted<std::vector<JobId>> create_jobs(Admission& admission, std::span<NewJob> jobs, const Kinship& kinship) {
  const State& state = admission.state();
  JobSaver saver(admission);
  JobId last = state.last_job;
  std::int64_t unnumbered = 0;
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    if (const auto checked = saver.check(jobs[place]); !checked) return at_index(place, checked.error());
    last = std::max(last, jobs[place].id);
    if (jobs[place].id == JobId::none) ++unnumbered;
  }
  if (std::to_underlying(last) + unnumbered > std::int64_t{kJobIdMax}) {
    return conflict("", "this journal has used all of its {} job ids", kJobIdMax);
  }
  for (const auto& [place, parent] : kinship.other_parents) {
    if (state.find_job(parent) == nullptr) return at_index(place, no_such_parent(parent).error());
  }

  std::vector<JobId> ids(jobs.size());
  for (const std::size_t place : kinship.parents_first) {
    NewJob& job = jobs[place];
    if (job.id == JobId::none) job.id = last = next_id(last);
    RETICK_CHECK(state.jobs.find(job.id) == nullptr);
    ids[place] = job.id;
    saver.save(job);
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
