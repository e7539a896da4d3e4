// The first step of each route. api.cc has the table that leads to them.
#pragma once

#include "server/api/call.h"

namespace retick::api {

using Handler = Admitted<>(Call& call);

// job_routes.cc
Handler get_jobs, post_jobs, get_job, patch_job, delete_job, post_job_pause, post_job_resume, post_job_run,
    post_job_backfill, get_job_scripts, post_job_rollback;

// group_routes.cc
Handler get_groups, post_groups, get_group, delete_group, post_group_pause, post_group_resume, get_executors,
    post_executor_drain, post_executor_undrain, get_connect;

// calendar_routes.cc
Handler get_calendars, get_calendar, put_calendar, delete_calendar;

// token_routes.cc
Handler get_tokens, post_tokens, delete_token, post_group_token;

// run_routes.cc
Handler get_runs, get_run, post_run_kill, get_run_output, get_audit, get_job_why;

// status_routes.cc
Handler get_status, get_health;

}  // namespace retick::api
