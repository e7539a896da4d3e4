#pragma once

#include <memory>

#include "executor/executor.h"
#include "transport/link.h"
#include "transport/loop.h"

namespace retick::executor {

// Dials the options' server with their token. Where they name a file for either, it is read at each dial.
Result<std::unique_ptr<Dialer>> make_server_dialer(Loop& loop, const ExecutorOptions& options);

}  // namespace retick::executor
