// The parts that use the disk: synced commits, recovery and verification. Items are events.
#include <benchmark/benchmark.h>

#include "tests/support/journal_builder.h"
#include "tests/support/temp_folder.h"
#include "tools/replay/verify.h"

namespace retick {
namespace {

using namespace std::chrono_literals;

void journal_commit(benchmark::State& timing) {
  const TempFolder folder;
  JournalWriter writer = must(JournalWriter::open(folder.path()));
  BatchEncoder encoder;
  EventBuffer events;
  for (std::int64_t run = 0; run < timing.range(0); ++run) {
    events.add(Event::of(event::Dispatched(static_cast<RunId>(run), JobId{1}, ExecutorId{1}, Pool::fast)));
  }
  while (timing.KeepRunning()) {
    JournalHead head = writer.head();
    must(writer.append(1, writer.head().seq, {encoder.encode(events.list(), 1, head)}));
  }
  timing.SetItemsProcessed(timing.iterations() * timing.range(0));
}
BENCHMARK(journal_commit)->Arg(10)->Arg(10'000)->UseRealTime()->Unit(benchmark::kMicrosecond);

// A million runs of 10,000 jobs, with no snapshot.
const std::filesystem::path& busy_journal() {
  static const TempFolder folder;
  if (std::filesystem::is_empty(folder.path())) {
    JournalBuilder builder(folder.path());
    builder.start();
    builder.add_executor("a");
    for (int job = 0; job < 10'000; ++job) builder.add_job(JournalBuilder::every(std::to_string(job), 1s));
    builder.run_for(100s);
  }
  return folder.path();
}

void replay_recover(benchmark::State& timing) {
  const Journal journal = must(Journal::open(busy_journal()));
  std::uint64_t events = 0;
  while (timing.KeepRunning()) events += must(recover(journal)).head.seq;
  timing.SetItemsProcessed(static_cast<std::int64_t>(events));
}
BENCHMARK(replay_recover)->UseRealTime()->Unit(benchmark::kMillisecond);

void replay_verify(benchmark::State& timing) {
  const std::filesystem::path& data = busy_journal();
  std::uint64_t events = 0;
  while (timing.KeepRunning()) {
    const VerifyReport report = verify(data);
    RETICK_CHECK(!report.failure);
    events += report.events;
  }
  timing.SetItemsProcessed(static_cast<std::int64_t>(events));
}
BENCHMARK(replay_verify)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace retick
