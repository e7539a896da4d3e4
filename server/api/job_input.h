// Jobs as requests write them. Any thread may call these.
#pragma once

#include <vector>

#include "server/api/json_input.h"
#include "server/commands/job_draft.h"

namespace retick::api {

// Ignores the keys that only answers have, so that an answer can be sent back.
Admitted<JobSettings> read_job_settings(const json::value& job);

// A refusal has the index of the job.
Admitted<std::vector<NewJob>> read_new_jobs(std::span<const json::value> jobs, Instant now);

}  // namespace retick::api
