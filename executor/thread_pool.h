// Gives each task a thread soon, however long the others block. Threads are made on demand and then kept.
#pragma once

#include <cstddef>
#include <memory>

#include "base/result.h"
#include "transport/loop.h"

namespace retick::executor {

class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads_max);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  // Drops the tasks that have not begun. Those that have not returned within a second are left running, so a task must
  // own all that it uses.
  ~ThreadPool();

  // Fails only if there is no thread and the system will not give one. The caller bounds the number of tasks.
  Result<> submit(Task task);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace retick::executor
