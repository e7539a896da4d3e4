// Asks History why each slot did or did not run, and compares the answer with what the simulator knows.
#pragma once

#include "tests/simulator/checks/checker.h"

namespace retick::sim {

// Returns how many slots it asked about.
std::size_t check_why(Stage& stage, const Records& records, const std::vector<Bytes>& batches);

}  // namespace retick::sim
