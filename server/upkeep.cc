#include "server/upkeep.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <future>

#include "history/indexer.h"
#include "history/recovery.h"
#include "server/storage/pruner.h"

namespace retick {
namespace {

// On Linux this affects the calling thread alone. The loop and the journal's writer then run whenever they wake.
void yield_to_the_loop() { setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), 10); }

void rest_for(Millis time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

// From another thread than the loop's.
Result<> commit_on_the_loop(Loop& loop, Scheduler& scheduler, const Bytes& command, const std::stop_token& stop) {
  const auto durable = std::make_shared<std::promise<void>>();
  const std::future<void> done = durable->get_future();
  loop.post([&scheduler, command, durable] {
    scheduler.submit(command);
    scheduler.when_durable([durable] { durable->set_value(); });
  });
  while (done.wait_for(Millis{20}) != std::future_status::ready) {
    if (stop.stop_requested()) return fail("the server is stopping");
  }
  return {};
}

// Returns the problem that it shows.
std::string publish_status(const Pruner& pruner, const Result<bool>& pruned) {
  Result<StorageStatus> status = pruner.status();
  if (!status) return status.error().message;
  if (!pruned) status->problem = "history is not being pruned: " + pruned.error().message;
  publish_storage_status(*status);
  return status->problem;
}

// It does not yield to the loop, because it takes turns with the journal's writer, which must not wait for it.
void keep_pruning(Pruner& pruner, const std::stop_token& stop) {
  constexpr Millis kCheckInterval{250};
  constexpr Millis kRetryInterval{5'000};
  constexpr int kRestPerCheck = 20;  // Measuring a folder of many files must not keep a core busy.
  for (std::string last_problem; !stop.stop_requested();) {
    const Result<bool> pruned = pruner.prune(stop);
    if (stop.stop_requested()) return;
    const Micros before = system_clock().steady();
    const std::string problem = publish_status(pruner, pruned);
    const auto took = std::chrono::ceil<Millis>(system_clock().steady() - before);
    if (std::exchange(last_problem, problem) != problem && !problem.empty()) spdlog::warn("{}", problem);
    if (pruned == true) continue;
    rest_for(pruned ? std::clamp(kRestPerCheck * took, kCheckInterval, kRetryInterval) : kRetryInterval, stop);
  }
}

}  // namespace

Snapshotter::Snapshotter(Loop& loop, Scheduler& scheduler, std::filesystem::path data, Retention retention, Pace pace)
    : scheduler_(scheduler),
      data_(std::move(data)),
      retention_(std::move(retention)),
      pace_(pace),
      worker_(loop, 1, 1) {}

Snapshotter::~Snapshotter() { stop_.request_stop(); }

bool Snapshotter::is_due() const {
  const std::uint64_t grown = pace_.grown + scheduler_.durable_bytes() - durable_bytes_at_cut_;
  const std::uint64_t wanted = std::max(pace_.growth_min, 4 * pace_.last_size);
  return grown >= std::max(pace_.last_size, std::min(wanted, retention_.bytes_between_snapshots())) ||
         (grown > 0 && scheduler_.state().elapsed_now() - pace_.last_time >= retention_.time_between_snapshots());
}

void Snapshotter::consider() {
  if (busy_ || !is_due() || !scheduler_.accepting()) return;
  busy_ = true;
  pace_.grown = 0;
  pace_.last_time = scheduler_.state().elapsed_now();
  durable_bytes_at_cut_ = scheduler_.durable_bytes();
  auto taken = scheduler_.cut();
  scheduler_.when_durable([this, taken = std::move(taken)]() mutable { write(std::move(taken.first), taken.second); });
}

void Snapshotter::write(StateCut cut, const JournalHead& head) {
  auto save = [data = data_, cut = std::move(cut), head, stop = stop_.get_token()]() mutable {
    yield_to_the_loop();
    // Here, so that the pages that only the cut still holds are not freed on the loop.
    const StateCut owned = std::move(cut);
    return save_snapshot(data, owned, head, stop);
  };
  RETICK_CHECK(worker_.submit(std::move(save), [this](const Result<std::uint64_t>& size) {
    busy_ = false;
    if (size) {
      pace_.last_size = *size;
    } else {
      spdlog::warn("no snapshot was taken, so the next start will be slower: {}", size.error().message);
    }
  }));
}

std::jthread start_indexing(Journal journal, const Retention& retention) {
  // A block of the index can be as large as its batches, 4 MiB, and arrives at once: too much for a small budget.
  constexpr std::uint64_t kBudgetPerWeight = 4'096;
  const std::size_t block_weight = std::min(kBlockWeight, retention.size / kBudgetPerWeight);
  return std::jthread([journal = std::move(journal), block_weight](const std::stop_token& stop) {
    yield_to_the_loop();
    Indexer indexer(journal, block_weight);
    while (!stop.stop_requested()) {
      const Result<bool> more = indexer.catch_up();
      if (!more) spdlog::warn("the history's index is behind, so queries are slower: {}", more.error().message);
      rest_for(Millis{!more ? 60'000 : *more ? 0 : 250}, stop);
    }
  });
}

std::jthread start_pruning(Loop& loop, Scheduler& scheduler, JournalCutter cutter, const Retention& retention) {
  publish_status(Pruner(cutter, retention, {}), false);  // So that the first request finds one.
  return std::jthread([&loop, &scheduler, cutter = std::move(cutter), retention](const std::stop_token& stop) {
    Pruner pruner(cutter, retention,
                  [&](const Bytes& command) { return commit_on_the_loop(loop, scheduler, command, stop); });
    keep_pruning(pruner, stop);
  });
}

}  // namespace retick
