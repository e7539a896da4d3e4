// The flags of `job add` and `job edit`: one for each key of a job. The server judges their values.
#pragma once

#include <span>
#include <string_view>

#include "tools/cli/client/json.h"

namespace retick::cli {

std::span<const Option> job_key_options();

// Whether a time was typed, for which the job's zone is needed, or a part of `http`, which is sent whole.
bool builds_on_present_job(const Arguments& arguments);

// The keys that the flags give, and null for each that --unset names. `present` is the job so far, if there is one.
Outcome<Object> job_keys(const Arguments& arguments, const Object& present);

}  // namespace retick::cli
