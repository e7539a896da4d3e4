// The three endpoints that XXL-JOB's executors call.
#pragma once

#include "server/api/route.h"

namespace retick::api {

std::span<const Route> xxl_executor_routes();

// Logs a refusal of one of these routes.
void log_xxl_refusal(const Services& services, const Route& route, const http::Request& request,
                     std::string_view cause);

}  // namespace retick::api
