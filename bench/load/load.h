// Each starts a server, prints its figures, and says whether the server did all that it had to.
#pragma once

#include "bench/load/plan.h"

namespace retick::bench {

bool measure_load(Plan plan);
bool measure_idle(const Plan& plan);

}  // namespace retick::bench
