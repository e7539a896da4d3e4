#pragma once

#include <memory>

#include "executor/executor.h"
#include "transport/link.h"
#include "transport/loop.h"

namespace retick::executor {

// Dials the server with the options' token, or with what the token file holds at that moment.
Result<std::unique_ptr<Dialer>> make_token_dialer(Loop& loop, const ExecutorOptions& options);

}  // namespace retick::executor
