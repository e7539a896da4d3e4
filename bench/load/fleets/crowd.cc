// Thousands of processes on the server's own cores would measure their wake-ups, so one loop holds all connections.
#include <csignal>
#include <cstdlib>

#include "bench/load/fleets/fleets.h"
#include "tests/world/scripted_executor.h"
#include "transport/http/dialer.h"
#include "transport/watch.h"

namespace retick::bench {

Result<> run_crowd(std::int64_t executors, Lateness& lateness) {
  RETICK_LET(server, parse_server_url(std::getenv("RETICK_SERVER")));
  Loop loop;
  Result<> outcome;
  std::deque<ScriptedExecutor> crowd;
  std::vector<std::unique_ptr<Dialer>> dialers;
  for (std::int64_t number = 0; number < executors; ++number) {
    ScriptedExecutor& executor =
        crowd.emplace_back(fmt::format("no-op-{}", number), system_clock(),
                           [&](const wire::Dispatch& dispatch) { lateness.note(instant(dispatch.due_ms())); });
    executor.manner.takes = Millis{0};
    RETICK_LET(dialer, http::make_dialer(loop, server, std::getenv("RETICK_TOKEN"), Millis{30'000}));
    dialers.emplace_back(std::move(dialer))->dial([&](Dialer::Outcome link) {
      if (link) return executor.connect(std::move(*link));
      outcome = fail("{}", link.error().message);
      loop.stop();
    });
  }
  const BeforeSleep answer(loop, [&] {
    for (ScriptedExecutor& executor : crowd) executor.act();
  });
  const Signal terminate(loop, SIGTERM, [&] { loop.stop(); });
  loop.run();
  return outcome;
}

}  // namespace retick::bench
