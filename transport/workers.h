// Threads for work that would block the loop, behind a bounded queue.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "transport/loop.h"

namespace retick {

class Workers {
 public:
  Workers(Loop& loop, std::size_t threads, std::size_t queued_max);
  // Waits for the work that has started and drops the rest.
  ~Workers();

  // Runs `work` on some thread, in order of arrival. False if `queued_max` are already waiting. Must not throw.
  [[nodiscard]] bool submit(Task work);

  // The same, and then calls `then` on the loop thread with what `work` returned, unless the Workers are gone by then.
  template <typename Work, typename Then>
  [[nodiscard]] bool submit(Work work, Then then) {
    return submit([this, work = std::move(work), then = std::move(then)]() mutable {
      if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
        work();
        finish(std::move(then));
      } else {
        finish([result = work(), last = std::move(then)]() mutable { last(std::move(result)); });
      }
    });
  }

 private:
  void serve();
  void finish(Task then);

  Loop& loop_;
  const std::size_t queued_max_;
  const std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);  // Read and written on the loop thread.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace retick
