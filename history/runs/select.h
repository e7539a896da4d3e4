#pragma once

#include <vector>

#include "history/catalog.h"
#include "history/runs/story.h"

namespace retick::history {

struct Candidate : Opening {
  Instant opened;
  Status status = Status::none;  // Known only if the query has statuses.
};

// Gives `each` the runs that meet the query, in order but a block at a time and the newest block first, for as long as
// it returns true. `jobs` is sorted and stands in for the query's job; empty is all. Says whether it gave all runs.
bool scan_runs(const Reading& reading, const RunsQuery& query, std::vector<JobId> jobs,
               const std::function<bool(std::span<const Candidate>)>& each);

// The newest runs that meet the query and are below its cursor, newest first: `count` of them if there are as many.
std::vector<Opening> select_runs(const Reading& reading, const Catalog& catalog, const RunsQuery& query,
                                 std::size_t count);

}  // namespace retick::history
