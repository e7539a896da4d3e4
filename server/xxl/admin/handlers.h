// The first step of each route. routes.cc has the rows that lead to them.
#pragma once

#include "server/api/route.h"

namespace retick::api::xxl {

// groups.cc
Handler list_groups, load_group, save_group, update_group, delete_group;

// job_list.cc
Handler list_jobs, list_jobs_of_group;

// job_edits.cc
Handler add_job, add_stopped_job, update_job, update_job_in_place, delete_job, save_code;

// job_control.cc
Handler start_job, stop_job, trigger_job, list_next_times;

// logs.cc
Handler list_logs, read_log, kill_logged_run, clear_logs;

// chart.cc
Handler chart_runs;

}  // namespace retick::api::xxl
