// The smallest executor. Start it with RETICK_TOKEN set, then: retick job add hi --every 5s --handler greet --param Ada
#include "executor/executor.h"

int main() {
  retick::Executor executor;
  executor.handle("greet", [](retick::RunContext& run) { return fmt::format("Hello, {}!", run.param()); });
  const auto result = executor.run();
  if (!result) fmt::print(stderr, "{}\n", result.error().message);
  return result ? 0 : 1;
}
