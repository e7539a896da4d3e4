#include "server/upkeep.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>

#include "history/indexer.h"
#include "history/recovery.h"

namespace retick {
namespace {

// On Linux this affects the calling thread alone. The loop and the journal's writer then run whenever they wake.
void yield_to_the_loop() { setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), 10); }

}  // namespace

Snapshotter::Snapshotter(Loop& loop, Scheduler& scheduler, std::filesystem::path data, Pace pace)
    : scheduler_(scheduler), data_(std::move(data)), pace_(pace), worker_(loop, 1, 1) {}

Snapshotter::~Snapshotter() { stop_.request_stop(); }

void Snapshotter::consider() {
  const std::uint64_t grown = pace_.grown + scheduler_.durable_bytes() - durable_bytes_at_cut_;
  if (busy_ || grown < std::max(pace_.growth_min, pace_.last_size) || !scheduler_.accepting()) return;
  busy_ = true;
  pace_.grown = 0;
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

std::jthread start_indexing(Journal journal) {
  return std::jthread([journal = std::move(journal)](const std::stop_token& stop) {
    yield_to_the_loop();
    Indexer indexer(journal);
    std::mutex mutex;
    std::condition_variable_any never;
    for (std::unique_lock lock(mutex); !stop.stop_requested();) {
      const Result<bool> more = indexer.catch_up();
      if (!more) spdlog::warn("the history's index is behind, so queries are slower: {}", more.error().message);
      const std::chrono::seconds rest{!more ? 60 : *more ? 0 : 1};
      never.wait_for(lock, stop, rest, [] { return false; });
    }
  });
}

}  // namespace retick
