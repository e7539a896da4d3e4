#include "server/commands/job_control.h"
#include "server/commands/job_definitions.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/jobs/children.h"
#include "server/xxl/jobs/job.h"
#include "server/xxl/jobs/words.h"

namespace retick::api::xxl {
namespace {

// The fields that both a new job and an update have. `before` is null for a new job.
Admitted<XxlJob> read_job(const Call& call, const XxlJob* before) {
  XxlJob job;
  RETICK_LET(description, twin_in(call, "jobDesc", "name", before != nullptr ? before->description : ""));
  job.description = std::move(description);
  job.author = text_in(call, {"author"});
  job.alarm_email = text_in(call, {"alarmEmail"});
  if (trimmed_field(job.description).empty()) return invalid("jobDesc", "is required");
  // A job that was made through our own API may have none.
  const bool keeps_author = before != nullptr && before->author == job.author;
  if (trimmed_field(job.author).empty() && !keeps_author) return invalid("author", "is required");

  job.misfire_strategy = text_in(call, {"misfireStrategy"});
  RETICK_LET(is_bare_cron, read_schedule(call, before, job));
  if (is_bare_cron && job.misfire_strategy.empty()) {
    job.misfire_strategy = before != nullptr ? before->misfire_strategy : xxl_word(kXxlMisfires, Misfire::skip);
  }
  job.route_strategy = text_in(call, {"executorRouteStrategy"});
  job.block_strategy = text_in(call, {"executorBlockStrategy"});
  job.handler = text_in(call, {"executorHandler"});
  job.param = text_in(call, {"executorParam"});
  RETICK_LET(timeout, number(call, "executorTimeout", 0));
  RETICK_LET(retries, number(call, "executorFailRetryCount", 0));
  RETICK_LET(children, read_child_ids(text_in(call, {"childJobId"})));
  job.timeout_s = timeout;
  job.retries = retries;
  job.children = std::move(children);
  return job;
}

Admitted<> create_job(Call& call, bool running) {
  Admission& admission = *call.admission;
  const State& state = call.state();
  RETICK_LET(group, group_in(call, "jobGroup"));
  RETICK_LET(job, read_job(call, nullptr));
  job.glue_type = text_in(call, {"glueType"});
  job.glue_source = text_in(call, {"glueSource"});
  job.glue_remark = text_in(call, {"glueRemark"});
  if (job.glue_type == xxl_word(kXxlGlues, Language::shell)) std::erase(job.glue_source, '\r');

  const std::string name = free_job_name(job.description, next_id(state.last_job),
                                         [&](std::string_view taken) { return state.find_job(taken) != nullptr; });
  RETICK_LET(settings, xxl_settings(job));
  settings.push_back(job_setting("name", name));
  settings.push_back(job_setting("group", group->name));
  settings.push_back(job_setting("paused", !running || job.schedule_type == kXxlNoSchedule));
  RETICK_LET(prepared, prepare_job(std::move(settings), admission.now()));
  prepared.draft.spec.zone = centre_zone(call);
  RETICK_LET(links, plan_children(admission, name, job.children));
  RETICK_LET(ids, create_jobs(admission, std::span(&prepared, 1)));
  save_children(admission, links);
  return reply(call, json::value(std::to_string(std::to_underlying(ids.front()))));
}

Admitted<> replace_job(Call& call, bool may_move) {
  Admission& admission = *call.admission;
  RETICK_LET(job, job_in_id(call));
  const XxlJob before = whole_xxl_job_of(call.state(), *job);
  RETICK_LET(wanted, read_job(call, &before));
  if (before.running && wanted.schedule_type == kXxlNoSchedule && before.schedule_type != kXxlNoSchedule) {
    return conflict("scheduleType", "a running job needs a schedule; stop it first");
  }
  RETICK_LET(settings, xxl_changes(before, wanted));
  if (may_move) {
    RETICK_LET(group_number, number(call, "jobGroup", before.group));
    RETICK_LET(group, seen_group(call, group_number));
    settings.push_back(job_setting("group", group->name));
  }

  RETICK_LET(links, plan_children(admission, job->name(), wanted.children));
  RETICK_TRY(edit_job(admission, *job, std::move(settings)));
  save_children(admission, links);
  return reply(call);
}

}  // namespace

Admitted<> add_job(Call& call) {
  RETICK_LET(status, number(call, "triggerStatus", 0));
  return create_job(call, status == 1);
}

Admitted<> add_stopped_job(Call& call) { return create_job(call, false); }

Admitted<> update_job(Call& call) { return replace_job(call, true); }

Admitted<> update_job_in_place(Call& call) { return replace_job(call, false); }

Admitted<> delete_job(Call& call) {
  const State& state = call.state();
  RETICK_LET(asked, id(call));
  const Admitted<const Job*> found = job_in_id(call);
  if (!found) {
    // XXL-JOB succeeds for an unknown id. That must not be said of a job which goes on running.
    const Job* hidden =
        std::in_range<std::uint32_t>(asked) ? state.jobs.find(JobId{static_cast<std::uint32_t>(asked)}) : nullptr;
    return hidden == nullptr || hidden->removed ? reply(call) : std::unexpected(found.error());
  }
  const JobId job = (*found)->id;
  const auto children = state.children.find(job);
  if (children != state.children.end() && children->second.size() > xxl_children(state, job).size()) {
    return conflict("", "jobs outside XXL-JOB groups run after it; edit or remove them first");
  }
  RETICK_TRY(set_children(*call.admission, **found, {}));
  RETICK_TRY(remove_job(*call.admission, state.jobs[job]));
  return reply(call);
}

Admitted<> save_code(Call& call) {
  RETICK_LET(job, job_in_id(call));
  const ActionKind kind = action_in(job->action).kind();
  if (kind == ActionKind::handler) return conflict("", "a BEAN job has no code here: its handler is in the executor");
  const std::string remark = text_in(call, {"glueRemark"});
  RETICK_TRY(check_length("glueRemark", remark, 4, 100));
  JobSettings settings;
  settings.push_back(job_setting(EnumNameActionKind(kind), text_in(call, {"glueSource"})));
  if (kind == ActionKind::script) settings.push_back(job_setting("remark", remark));
  RETICK_TRY(edit_job(*call.admission, *job, std::move(settings)));
  return reply(call);
}

}  // namespace retick::api::xxl
