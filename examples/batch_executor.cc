// A long job that is split over shards, reports its progress, and stops when it is asked to.
#include "base/time_text.h"
#include "executor/executor.h"

namespace {

retick::Result<std::string> close_accounts(retick::RunContext& run) {
  constexpr unsigned kAccounts = 100;
  if (run.param().empty()) return retick::fail("give the region as the parameter");
  run.log(fmt::format("closing {} as of {}", run.param(), retick::format_instant(run.due(), run.utc_offset())));

  unsigned closed = 0;
  for (unsigned account = run.shard(); account < kAccounts; account += run.shards()) {
    if (!run.sleep(retick::Millis{100})) return retick::fail("closed only {} accounts", closed);  // The work goes here.
    run.progress(100 * (account + 1) / kAccounts);
    ++closed;
  }
  return fmt::format("closed {} accounts", closed);
}

}  // namespace

int main() {
  retick::Executor executor({.concurrency = 4, .drain_timeout = std::chrono::minutes{5}});
  executor.handle("close-accounts", close_accounts);
  if (const auto result = executor.run(); !result) {
    fmt::print(stderr, "{}\n", result.error().message);
    return 1;
  }
}
