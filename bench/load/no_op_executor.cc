#include "bench/load/no_op_executor.h"

#include <deque>
#include <fstream>

#include "base/clock.h"
#include "executor/executor.h"

namespace retick::bench {

int run_no_op_executor(const Plan& plan, const std::filesystem::path& file) {
  std::deque<std::int32_t> late_us;
  Executor executor({.concurrency = 100'000, .logging = false});
  executor.handle_quick("no-op", [&](RunContext& run) -> Result<std::string> {
    const Micros late = system_clock().wall() - run.due().time_since_epoch();
    if (plan.measures(run.due())) late_us.push_back(static_cast<std::int32_t>(late.count()));
    return {};
  });
  if (const Result<> ran = executor.run(); !ran) {
    fmt::print(stderr, "{}\n", ran.error().message);
    return 1;
  }
  std::ofstream out(file, std::ios::binary);
  for (const std::int32_t late : late_us) out.write(reinterpret_cast<const char*>(&late), sizeof late);
  return out.flush() ? 0 : 1;
}

}  // namespace retick::bench
