#include <array>

#include "server/api/handlers.h"
#include "transport/executor_endpoint.h"

namespace retick::api {
namespace {

constexpr std::array kManagingRoutes{
    Route{Front::api, "GET", "/healthz", get_health, Right::anyone(), kAnyQuery},
    Route{Front::api, "GET", "/readyz", get_health, Right::anyone(), kAnyQuery},
    Route{Front::api, "GET", kExecutorPath, get_connect, Right::executors()},
    Route{Front::api, "GET", "/api/v1/status", get_status, {Role::viewer, some_group}},
    Route{Front::api, "POST", "/api/v1/release", post_release, {Role::admin, all_groups}},

    Route{Front::api, "GET", "/api/v1/jobs", get_jobs, {Role::viewer, some_group}, "group search limit cursor"},
    Route{Front::api, "POST", "/api/v1/jobs", post_jobs, {Role::operate, some_group}, "", kBody},
    Route{Front::api, "GET", "/api/v1/jobs/*", get_job, {Role::viewer, job_in_path}},
    Route{Front::api, "PATCH", "/api/v1/jobs/*", patch_job, {Role::operate, job_in_path}, "", kBody},
    Route{Front::api, "DELETE", "/api/v1/jobs/*", delete_job, {Role::operate, job_in_path}},
    Route{Front::api, "POST", "/api/v1/jobs/*/pause", post_job_pause, {Role::operate, job_in_path}},
    Route{Front::api, "POST", "/api/v1/jobs/*/resume", post_job_resume, {Role::operate, job_in_path}},
    Route{Front::api, "POST", "/api/v1/jobs/*/run", post_job_run, {Role::operate, job_in_path}, "", kBody},
    Route{Front::api, "POST", "/api/v1/jobs/*/backfill", post_job_backfill, {Role::operate, job_in_path}, "", kBody},
    Route{Front::api, "GET", "/api/v1/jobs/*/scripts", get_job_scripts, {Role::viewer, job_in_path}, "limit cursor"},
    Route{Front::api, "POST", "/api/v1/jobs/*/rollback", post_job_rollback, {Role::operate, job_in_path}, "", kBody},

    Route{Front::api, "GET", "/api/v1/groups", get_groups, {Role::viewer, some_group}, "limit cursor"},
    Route{Front::api, "POST", "/api/v1/groups", post_groups, {Role::admin, all_groups}, "", kBody},
    Route{Front::api, "GET", "/api/v1/groups/*", get_group, {Role::viewer, group_in_path}},
    Route{Front::api, "PATCH", "/api/v1/groups/*", patch_group, {Role::admin, group_edit}, "", kBody},
    Route{Front::api, "DELETE", "/api/v1/groups/*", delete_group, {Role::admin, all_groups}},
    Route{Front::api, "POST", "/api/v1/groups/*/pause", post_group_pause, {Role::admin, group_in_path}},
    Route{Front::api, "POST", "/api/v1/groups/*/resume", post_group_resume, {Role::admin, group_in_path}},
    Route{Front::api, "POST", "/api/v1/groups/*/token", post_group_token, {Role::admin, group_in_path}},
    Route{Front::api, "GET", "/api/v1/executors", get_executors, {Role::viewer, some_group}, "group limit cursor"},
    Route{
        Front::api, "POST", "/api/v1/groups/*/executors/*/drain", post_executor_drain, {Role::operate, group_in_path}},
    Route{Front::api,
          "POST",
          "/api/v1/groups/*/executors/*/undrain",
          post_executor_undrain,
          {Role::operate, group_in_path}},

    Route{Front::api, "GET", "/api/v1/calendars", get_calendars, {Role::viewer, some_group}, "limit cursor"},
    Route{Front::api, "GET", "/api/v1/calendars/*", get_calendar, {Role::viewer, some_group}},
    Route{Front::api, "PUT", "/api/v1/calendars/*", put_calendar, {Role::admin, all_groups}, "", kBody},
    Route{Front::api, "DELETE", "/api/v1/calendars/*", delete_calendar, {Role::admin, all_groups}},

    Route{Front::api, "GET", "/api/v1/tokens", get_tokens, {Role::admin, some_group}, "limit cursor"},
    Route{Front::api, "POST", "/api/v1/tokens", post_tokens, {Role::admin, all_groups}, "", kBody},
    Route{Front::api, "DELETE", "/api/v1/tokens/*", delete_token, {Role::admin, token_in_path}},
};

}  // namespace

std::span<const Route> managing_routes() { return kManagingRoutes; }

}  // namespace retick::api
