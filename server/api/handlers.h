// The first step of each route. api.cc has the table that leads to them.
#pragma once

#include "server/api/call.h"

namespace retick::api {

using Handler = Admitted<>(Call& call);

enum class Access { anyone, any_token, admin };

// Probes often add a parameter of their own to get past caches.
constexpr std::string_view kAnyQuery = "*";
constexpr bool kBody = true;

struct Route {
  std::string_view method;
  std::string_view path;  // A "*" stands for a name.
  Handler* handler;
  std::string_view query;  // The parameters that it takes, with spaces between them.
  bool body = false;       // Whether its handler reads one.
  Access access = Access::admin;
};

// job_routes.cc
Handler get_jobs, post_jobs, get_job, patch_job, delete_job, post_job_pause, post_job_resume, post_job_run,
    post_job_backfill, get_job_scripts, post_job_rollback;

// group_routes.cc
Handler get_groups, post_groups, get_group, patch_group, delete_group, post_group_pause, post_group_resume,
    get_executors, post_executor_drain, post_executor_undrain, get_connect;

// calendar_routes.cc
Handler get_calendars, get_calendar, put_calendar, delete_calendar;

// token_routes.cc
Handler get_tokens, post_tokens, delete_token, post_group_token;

// run_routes.cc
std::span<const Route> history_routes();

// replay_routes.cc
std::span<const Route> replay_routes();

// status_routes.cc
Handler get_status, get_health, post_release;

}  // namespace retick::api
