// The answer of a what-if: the slots that differ, their totals, and what was assumed.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <string>

#include "history/replay/what_if/rerun.h"

namespace retick::replaying {

struct Scope {
  JobId job{};
  Instant since;
  Instant until;
  Seq first = 0;
  Seq last = 0;
  boost::unordered_flat_map<JobId, std::string> jobs;
  boost::unordered_flat_map<ExecutorId, std::string> executors;
};

struct Findings {
  const Scope& scope;
  const Fates& real;
  const Rerun& rerun;
  const StandIns& stand_ins;
  const Assumption& assumption;
};

JsonObject compare(const Findings& findings, std::size_t limit);

}  // namespace retick::replaying
