// Which slots a job has, by trying each candidate against docs/schedules.md. It shares no code with the engine.
#pragma once

#include <vector>

#include "tests/simulator/checks/book.h"

namespace retick::sim {

struct Candidate {
  std::int64_t ms = 0;
  const char* excuse = nullptr;  // If it would be a slot but for the job's start, end or calendar, the code for that.
};

// From `first_ms` to `last_ms`, both included. A `delay` job has none.
std::vector<Candidate> candidates(const Book& book, const JobSpecT& spec, std::int64_t first_ms, std::int64_t last_ms);

}  // namespace retick::sim
