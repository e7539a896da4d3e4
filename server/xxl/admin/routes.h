// XXL-JOB's admin endpoints and its JSON job API, as docs/xxl-job-admin.md describes them. They translate, and leave
// each change to server/commands/. As far as they go, only XXL-JOB groups and their jobs exist.
#pragma once

#include <span>

#include "server/api/route.h"

namespace retick::api::xxl {

std::span<const Route> admin_routes();

}  // namespace retick::api::xxl
