#pragma once

#include "schemas/job_generated.h"
#include "server/commands/refusal.h"

namespace retick {

// Checks the `http` action of a job, and fills in its method. No error repeats a URL or value, which may be secret.
Admitted<> complete_http_call(HttpCallT& call);

// Refuses a parameter that the request would not carry.
Admitted<> check_sends_param(std::string_view method, std::string_view body, std::string_view param);

}  // namespace retick
