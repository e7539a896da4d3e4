#include "server/xxl/admin/routes.h"

#include <array>

#include "base/utf8.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

// Where the field names nothing, the handler says so.
Admitted<GroupId> group_of_job(const Call& call) {
  const Admitted<const Job*> job = job_in_id(call);
  return job ? (*job)->spec().group() : kSomeGroup;
}

Admitted<GroupId> group_of_new_job(const Call& call) {
  const Group* group = group_numbered(call.state(), number(call, "jobGroup").value_or(0));
  return group != nullptr ? group->id : kSomeGroup;
}

Admitted<GroupId> group_of_open_run(const Call& call) {
  const Admitted<const Job*> job = job_of_open_run(call);
  return job ? (*job)->spec().group() : kSomeGroup;
}

template <Handler* kHandler>
Admitted<> in_its_words(Call& call) {
  for (const auto& [name, value] : call.form) {
    if (!is_utf8(value)) return invalid(cut_utf8(name, kQuoteSizeMax), "must be UTF-8");
  }
  Admitted<> outcome = kHandler(call);
  if (!outcome) return std::unexpected(in_xxl_words(std::move(outcome.error())));
  return {};
}

template <Handler* kHandler>
constexpr Route form_row(std::string_view path, Right right) {
  return {Front::xxl_admin, kAnyMethod, path, in_its_words<kHandler>, right};
}

template <Handler* kHandler>
constexpr Route json_row(std::string_view path, Right right) {
  return {Front::xxl_job_api, "POST", path, in_its_words<kHandler>, right};
}

constexpr Right kToList{Role::viewer, some_group};
// A typed address is one that the server will call, with a token.
constexpr Right kToManageGroups{Role::admin, all_groups};
constexpr Right kToAddJob{Role::operate, group_of_new_job};
constexpr Right kToChangeJob{Role::operate, group_of_job};

constexpr std::array kAdminRoutes{
    form_row<list_groups>("/jobgroup/pageList", kToList),
    form_row<load_group>("/jobgroup/loadById", kToList),
    form_row<save_group>("/jobgroup/save", kToManageGroups),
    form_row<save_group>("/jobgroup/insert", kToManageGroups),
    form_row<update_group>("/jobgroup/update", kToManageGroups),
    form_row<delete_group>("/jobgroup/remove", kToManageGroups),
    form_row<delete_group>("/jobgroup/delete", kToManageGroups),

    form_row<list_jobs>("/jobinfo/pageList", kToList),
    form_row<add_job>("/jobinfo/add", kToAddJob),
    form_row<add_job>("/jobinfo/insert", kToAddJob),
    form_row<update_job>("/jobinfo/update", kToChangeJob),
    form_row<delete_job>("/jobinfo/remove", kToChangeJob),
    form_row<delete_job>("/jobinfo/delete", kToChangeJob),
    form_row<start_job>("/jobinfo/start", kToChangeJob),
    form_row<stop_job>("/jobinfo/stop", kToChangeJob),
    form_row<trigger_job>("/jobinfo/trigger", kToChangeJob),
    form_row<list_next_times>("/jobinfo/nextTriggerTime", kToList),
    form_row<save_code>("/jobcode/save", kToChangeJob),

    form_row<list_logs>("/joblog/pageList", kToList),
    form_row<read_log>("/joblog/logDetailCat", kToList),
    form_row<kill_logged_run>("/joblog/logKill", {Role::operate, group_of_open_run}),
    form_row<clear_logs>("/joblog/clearLog", kToList),
    form_row<list_jobs_of_group>("/joblog/getJobsByGroup", kToList),
    form_row<chart_runs>("/chartInfo", kToList),

    json_row<add_stopped_job>("/api/addJob", kToAddJob),
    json_row<update_job_in_place>("/api/updateJob", kToChangeJob),
    json_row<delete_job>("/api/removeJob", kToChangeJob),
    json_row<start_job>("/api/startJob", kToChangeJob),
    json_row<stop_job>("/api/stopJob", kToChangeJob),
    json_row<trigger_job>("/api/triggerJob", kToChangeJob),
};

}  // namespace

std::span<const Route> admin_routes() { return kAdminRoutes; }

}  // namespace retick::api::xxl
