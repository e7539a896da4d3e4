#include "executor/thread_pool.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace retick::executor {

// One thread at a time is called to the queue, and it calls the next if tasks remain. So a burst of short tasks is done
// by a few threads, and not by one each.
struct ThreadPool::State : std::enable_shared_from_this<State> {
  std::size_t threads_max = 0;
  std::mutex mutex;
  std::condition_variable called;
  std::condition_variable left;
  std::deque<Task> queue;
  std::vector<std::thread> threads;
  std::size_t idle = 0;
  std::size_t gone = 0;
  bool calling = false;
  bool closing = false;

  // With the mutex held. False if the system refused a thread.
  bool call_thread() {
    if (calling || queue.empty()) return true;
    if (idle > 0) {
      calling = true;
      called.notify_one();
    } else if (threads.size() < threads_max) {
      try {
        threads.emplace_back([self = shared_from_this()] { self->serve(); });
        calling = true;
      } catch (const std::system_error&) {
        return false;
      }
    }
    return true;
  }

  void serve() {
    std::unique_lock lock(mutex);
    while (!closing) {
      calling = false;
      while (!queue.empty()) run_next(lock);
      if (closing) break;
      ++idle;
      called.wait(lock);
      --idle;
    }
    ++gone;
    left.notify_one();
  }

  void run_next(std::unique_lock<std::mutex>& lock) {
    Task task = std::move(queue.front());
    queue.pop_front();
    call_thread();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
};

ThreadPool::ThreadPool(std::size_t threads_max) : state_(std::make_shared<State>()) {
  state_->threads_max = threads_max;
}

ThreadPool::~ThreadPool() {
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  state.closing = true;
  state.queue.clear();
  state.called.notify_all();
  const bool all_gone =
      state.left.wait_for(lock, std::chrono::seconds{1}, [&] { return state.gone == state.threads.size(); });
  lock.unlock();
  for (std::thread& thread : state.threads) all_gone ? thread.join() : thread.detach();
}

Result<> ThreadPool::submit(Task task) {
  const std::scoped_lock lock(state_->mutex);
  state_->queue.push_back(std::move(task));
  if (state_->call_thread() || !state_->threads.empty()) return {};
  state_->queue.pop_back();
  return fail("the system would not give the executor a thread");
}

}  // namespace retick::executor
