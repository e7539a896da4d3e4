// XXL-JOB's endpoints for logging in and for managing users, over the same commands as /api/v1/users.
#pragma once

#include <span>

#include "server/api/route.h"

namespace retick::api::xxl {

std::span<const Route> login_routes();
std::span<const Route> user_routes();

}  // namespace retick::api::xxl
