// The first step of each route. route_table.cc gathers the rows that lead to them.
#pragma once

#include "server/api/route.h"

namespace retick::api {

// managing_routes.cc
std::span<const Route> managing_routes();

// job_routes.cc
Handler get_jobs, post_jobs, get_job, patch_job, delete_job, post_job_pause, post_job_resume, post_job_run,
    post_job_backfill, get_job_scripts, post_job_rollback;

// group_routes.cc
Handler get_groups, post_groups, get_group, patch_group, delete_group, post_group_pause, post_group_resume,
    get_executors, post_executor_drain, post_executor_undrain, get_connect;
Scope group_edit;

// calendar_routes.cc
Handler get_calendars, get_calendar, put_calendar, delete_calendar;

// token_routes.cc
Handler get_tokens, post_tokens, delete_token, post_group_token;
Scope token_in_path;
json::array roles_json(const State& state, const Roles& roles);

// user_routes.cc
std::span<const Route> user_routes();

// run_routes.cc
std::span<const Route> history_routes();

// replay_routes.cc
std::span<const Route> replay_routes();

// status_routes.cc
Handler get_status, get_health, post_release;

}  // namespace retick::api
