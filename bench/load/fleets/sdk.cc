#include "bench/load/fleets/fleets.h"
#include "executor/executor.h"

namespace retick::bench {

Result<> run_sdk_executor(Lateness& lateness) {
  Executor executor({.concurrency = 100'000, .logging = false});
  executor.handle_quick("no-op", [&](RunContext& run) -> Result<std::string> {
    lateness.note(run.due());
    return {};
  });
  return executor.run();
}

}  // namespace retick::bench
