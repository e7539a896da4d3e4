#pragma once

#include <vector>

#include "history/catalog.h"
#include "history/runs/story.h"

namespace retick::history {

// The newest runs that meet the query and are below its cursor, newest first: `count` of them if there are as many.
std::vector<Opening> select_runs(const Reading& reading, const Catalog& catalog, const RunsQuery& query,
                                 std::size_t count);

}  // namespace retick::history
