#include <algorithm>

#include "base/time_text.h"
#include "history/job_json.h"
#include "server/api/handlers.h"
#include "server/api/job_input.h"
#include "server/api/page.h"
#include "server/api/xxl_front.h"
#include "server/commands/job_control.h"
#include "server/commands/job_definitions.h"
#include "server/commands/job_saver.h"
#include "transport/workers.h"

namespace retick::api {
namespace {

// How many jobs a list looks at before it lets the loop turn.
constexpr std::uint64_t kJobsPerTurn = 1'024;

// What an answer says of a job, copied from the state.
struct JobView {
  JobId id{};
  std::uint32_t version = 0;
  Bytes spec;
  Text action;
  std::string group;
  std::vector<std::pair<JobId, std::string>> parents;
  bool paused = false;
  std::string_view state;
  Instant next;
  std::size_t open_runs = 0;
  Pool pool = Pool::fast;
  bool zone_missing = false;

  json::object operator()() const {
    const JobSpec& root = *flatbuffers::GetRoot<JobSpec>(spec.data());
    const Names names{
        .job =
            [&](JobId job) { return std::ranges::find(parents, job, &std::pair<JobId, std::string>::first)->second; },
        .group = [&](GroupId) { return group; }};
    json::object out = job_json(root, &action_in(action), paused, names);
    out["id"] = std::to_underlying(id);
    out["version"] = version;
    out["state"] = state;
    out["next"] = next == kNever ? json::value() : json::value(format_instant(next));
    out["open_runs"] = open_runs;
    out["pool"] = EnumNamePool(pool);
    if (zone_missing) {
      out["warning"] = fmt::format("this host lacks the time zone {}; the job follows the offsets in the journal",
                                   view(root.zone()));
    }
    return out;
  }
};

std::string_view state_of(const State& state, const Job& job, const Group& group) {
  if (job.paused) return "paused";
  if (group.paused) return "group_paused";
  if (state.held) return "held";
  const bool more = job.spec().schedule() == ScheduleKind::none || job.next_due != kNever || !job.triggers.empty() ||
                    !job.extras().backlog.empty() || !view(job.spec().after()).empty();
  return more ? "active" : "finished";
}

Shown show(const Call& call, const Job& job) {
  const State& state = call.state();
  const Group& group = state.groups[job.spec().group()];
  JobView copy{.id = job.id,
               .version = job.version,
               .spec = job.spec_bytes,
               .action = job.action,
               .group = group.name,
               .paused = job.paused,
               .state = state_of(call.state(), job, group),
               .next = job.next_due,
               .pool = job.pool_at(state.elapsed_now()),
               .zone_missing = call.services.missing_zones.contains(view(job.spec().zone()))};
  for (const auto parent : view(job.spec().after())) {
    copy.parents.emplace_back(JobId{parent}, state.jobs[JobId{parent}].name());
  }
  for (const RunId trigger : job.triggers) copy.open_runs += state.triggers[trigger].runs.size();
  return {std::move(copy), job.action.bytes().size()};
}

Admitted<const Job*> job_of(const Call& call) { return job_named(call.state(), call.names[0]); }

struct JobSearch {
  Page page;
  GroupId group{};
  std::string words;
  std::uint64_t next_id = 0;

  bool matches(const Job& job, const Roles& roles) const {
    if (group != GroupId::none && job.spec().group() != group) return false;
    return roles.sees(job.spec().group()) && xxl::contains(job.name(), words);
  }
};

// Goes through the jobs a few at a time, so that all the pages of a list together cost one pass over the jobs.
Admitted<> continue_search(Call& call, JobSearch search) {
  const State& state = call.state();
  for (std::uint64_t step = 0; step < kJobsPerTurn; ++step, ++search.next_id) {
    const Job* job = state.first_job_from(search.next_id);
    if (search.page.complete() || job == nullptr) return search.page.reply(call);
    search.next_id = std::to_underlying(job->id);
    if (search.matches(*job, call.caller.roles) && search.page.wants(Page::key(search.next_id))) {
      search.page.add(show(call, *job));
    }
  }
  call.services.loop.post([self = call.shared_from_this(), search = std::move(search)]() mutable {
    if (self->responder.waiting()) self->run([&](Call& same) { return continue_search(same, std::move(search)); });
  });
  return {};
}

// All of a request for new jobs that can be done off the loop.
struct Creation {
  std::vector<NewJob> jobs;
  Kinship kinship;
};

Admitted<Creation> read_creation(const json::value& body, const ByName<GroupId>& groups, Instant now) {
  RETICK_LET(jobs, read_new_jobs(body.is_array() ? std::span(body.get_array()) : std::span(&body, 1), now));
  RETICK_LET(kinship, kinship_of(jobs));
  work_ahead(jobs, groups, now);
  return Creation{std::move(jobs), std::move(kinship)};
}

Admitted<> create(Call& call, Admitted<Creation> creation, bool is_array) {
  auto ids =
      creation ? create_jobs(*call.admission, creation->jobs, creation->kinship) : std::unexpected(creation.error());
  // Freeing the drafts of a large array is a chore in itself.
  if (creation && call.has_heavy_body()) {
    std::ignore = call.services.chores.submit([spent = std::move(*creation)]() mutable { spent = {}; });
  }
  if (!is_array) {
    if (ids) return call.reply(201, show(call, call.state().jobs[ids->front()]));
    ids.error().index.reset();
  }
  RETICK_TRY(ids);
  std::vector<Shown> items;
  items.reserve(ids->size());
  for (const JobId id : *ids) items.push_back(show(call, call.state().jobs[id]));
  return call.reply(201, "[", std::move(items), "]");
}

Admitted<> set_job_paused(Call& call, bool paused) {
  RETICK_LET(job, job_of(call));
  pause_job(*call.admission, *job, paused);
  return call.reply(200, show(call, *job));
}

}  // namespace

Admitted<> get_jobs(Call& call) {
  RETICK_LET(page, Page::of(call));
  RETICK_LET(group, group_parameter(call));
  const std::uint64_t first_id = page.first_id();
  return continue_search(
      call, {std::move(page), group, std::string(call.request.parameter("search").value_or("")), first_id});
}

Admitted<> post_jobs(Call& call) {
  const bool heavy = call.has_heavy_body();
  // A small request is all done on the loop, so working ahead would gain nothing.
  auto groups = heavy ? call.state().group_names : ByName<GroupId>();
  return call.prepare(heavy, [groups = std::move(groups), now = call.admission->now()](Call& reading) -> Call::Step {
    auto creation = read_creation(*reading.body, groups, now);
    const bool is_array = reading.body->is_array();
    reading.body.emplace();  // Frees the document here, and not on the loop.
    return [creation = std::move(creation), is_array](Call& same) mutable {
      return create(same, std::move(creation), is_array);
    };
  });
}

Admitted<> get_job(Call& call) {
  RETICK_LET(job, job_of(call));
  return call.reply(200, show(call, *job));
}

Admitted<> patch_job(Call& call) {
  RETICK_LET(job, job_of(call));
  RETICK_LET(settings, read_job_settings(*call.body));
  RETICK_TRY(edit_job(*call.admission, *job, std::move(settings)));
  return call.reply(200, show(call, *job));
}

Admitted<> delete_job(Call& call) {
  RETICK_LET(job, job_of(call));
  RETICK_TRY(remove_job(*call.admission, *job));
  return call.reply({.status = 204});
}

Admitted<> post_job_pause(Call& call) { return set_job_paused(call, true); }
Admitted<> post_job_resume(Call& call) { return set_job_paused(call, false); }

Admitted<> post_job_run(Call& call) {
  RETICK_LET(job, job_of(call));
  RETICK_LET(fields, call.fields({"param", "executor"}));
  RETICK_LET(param, fields.optional("param", read_text));
  RETICK_LET(executor, fields.optional("executor", read_text));
  RETICK_LET(id, run_job(*call.admission, *job, {std::move(param), std::move(executor)}));
  return call.reply(202, shown({{"id", std::to_underlying(id)}, {"job", call.names[0]}}));
}

Admitted<> post_job_backfill(Call& call) {
  RETICK_LET(job, job_of(call));
  RETICK_LET(fields, call.fields({"from", "to"}));
  RETICK_LET(from, fields.required("from", read_text));
  RETICK_LET(to, fields.required("to", read_text));
  RETICK_LET(slots, backfill_job(*call.admission, *job, from, to));
  return call.reply(202, shown({{"job", call.names[0]}, {"slots", slots}}));
}

Admitted<> get_job_scripts(Call& call) {
  RETICK_LET(job, job_of(call));
  RETICK_LET(page, Page::of(call));
  for (const ScriptVersion& script : job->extras().scripts) {
    if (!page.wants(Page::key(script.number))) continue;
    const auto write = [script] {
      const Action& action = action_in(script.action);
      return json::object{{"version", script.number},
                          {"saved", format_instant(script.saved)},
                          {"account", script.account},
                          {"remark", view(action.remark())},
                          {"language", EnumNameLanguage(action.language())},
                          {"script", view(action.source())}};
    };
    page.add({write, script.action.bytes().size()});
  }
  return page.reply(call);
}

Admitted<> post_job_rollback(Call& call) {
  RETICK_LET(job, job_of(call));
  RETICK_LET(fields, call.fields({"version"}));
  RETICK_LET(version, fields.required("version", read_number));
  RETICK_TRY(roll_back_script(*call.admission, *job, version));
  return call.reply(200, show(call, *job));
}

}  // namespace retick::api
