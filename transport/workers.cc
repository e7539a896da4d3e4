#include "transport/workers.h"

#include "base/result.h"

namespace retick {

Workers::Workers(Loop& loop, std::size_t threads, std::size_t queued_max) : loop_(loop), queued_max_(queued_max) {
  RETICK_CHECK(threads > 0);
  while (threads_.size() < threads) threads_.emplace_back([this] { serve(); });
}

Workers::~Workers() {
  *alive_ = false;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool Workers::submit(Task work) {
  {
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= queued_max_) return false;
    queue_.push_back(std::move(work));
  }
  changed_.notify_one();
  return true;
}

void Workers::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    Task work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
  }
}

void Workers::finish(Task then) {
  loop_.post([alive = alive_, task = std::move(then)]() mutable {
    if (*alive) task();
  });
}

}  // namespace retick
