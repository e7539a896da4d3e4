#pragma once

#include "executor/executor.h"

namespace retick::executor {

// Fills in what was left empty, and checks all but the server's URL.
Result<ExecutorOptions> resolve_options(ExecutorOptions options);

}  // namespace retick::executor
