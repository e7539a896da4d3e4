// Children do not outlive their executor unnoticed: each is recorded, and the next executor on the folder ends it.
#pragma once

#include <sys/types.h>

#include "executor/actions/command.h"
#include "executor/actions/host.h"
#include "executor/session/ledger.h"

namespace retick::executor {

Result<> record_process(const RunOrder& order, pid_t process, const Host& host, RunFiles& files);

// Ends what an earlier executor left going, saves a result for each of those runs, and deletes their files.
// Blocks for as long as that takes, which is at most twice kKillDelay.
void settle_survivors(const Host& host, Ledger& ledger);

}  // namespace retick::executor
