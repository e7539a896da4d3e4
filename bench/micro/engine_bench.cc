// The pure parts: cron, the time ring, and the engine's steps.
#include <benchmark/benchmark.h>

#include "engine/agenda/time_ring.h"
#include "tests/support/journal_builder.h"
#include "tests/support/temp_folder.h"

namespace retick {
namespace {

using namespace std::chrono_literals;

constexpr Instant kStart = JournalBuilder::kStart;

void cron_next(benchmark::State& timing, const char* expression) {
  const Cron cron = must(Cron::parse(expression));
  const Zone zone(must(load_host_zone("Europe/Berlin")));
  const Schedule schedule{.kind = ScheduleKind::cron, .cron = &cron, .zone = &zone};
  Instant slot = kStart;
  while (timing.KeepRunning()) {
    slot = schedule.next(slot < kStart + std::chrono::years{100} ? slot : kStart);
    benchmark::DoNotOptimize(slot);
  }
}
BENCHMARK_CAPTURE(cron_next, every_second, "* * * * * ?");
BENCHMARK_CAPTURE(cron_next, weekday_mornings, "30 2 * * 1-5");
BENCHMARK_CAPTURE(cron_next, last_weekday, "0 0 18 LW * ?");
BENCHMARK_CAPTURE(cron_next, leap_day, "0 0 0 29 2 ?");

// Each job falls due once a minute, and so passes through the far index and the ring.
void ring_turn(benchmark::State& timing) {
  TimeRing ring(kStart);
  for (std::int64_t job = 1; job <= timing.range(0); ++job) {
    ring.add(kStart + Millis{1 + job * 7919 % 60'000}, static_cast<JobId>(job));
  }
  std::int64_t taken = 0;
  for (Instant now = kStart; timing.KeepRunning();) {
    ring.advance(now += 1ms);
    for (; const auto entry = ring.take(now); ++taken) ring.add(entry->at + 60s, entry->job);
  }
  timing.SetItemsProcessed(taken);
}
BENCHMARK(ring_turn)->Arg(10'000)->Arg(1'000'000);

// Items are whole runs: trigger, dispatch, acknowledgement, callback and close.
void engine_run(benchmark::State& timing) {
  const TempFolder folder;
  JournalBuilder builder(folder.path());
  builder.start();
  builder.add_executor("a");
  for (std::int64_t job = 0; job < timing.range(0); ++job) {
    JobSpecT spec = JournalBuilder::every(std::to_string(job), 1s);
    spec.anchor_ms += job * 1000 / timing.range(0);
    builder.add_job(spec);
  }
  builder.commit();

  Engine engine(must(recover(builder.journal())).state);
  for (std::int64_t ms = 1; timing.KeepRunning(); ms += engine.wake().wall <= engine.state().now() ? 0 : 1) {
    engine.step(Event::of(event::Tick((to_ms(kStart) + ms) * 1000, ms * 1000, Reason::none)));
    for (const DispatchOrder& order : engine.orders().dispatches) {
      engine.step(Event::of(event::Acknowledged(order.run, order.job, 100)));
      engine.step(Event::of(event::Reported(order.run, 0, order.job, order.executor, 0, 0, Status::succeeded)));
    }
    engine.begin_batch();
  }
  timing.SetItemsProcessed(static_cast<std::int64_t>(engine.state().last_run));
}
BENCHMARK(engine_run)->Arg(10'000)->Arg(1'000'000);

}  // namespace
}  // namespace retick
