#include "transport/loop.h"

#include <uv.h>

#include <csignal>
#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "base/result.h"

namespace retick {

struct BeforeSleep::Hook {
  Task call;
  bool removed = false;
};

struct Loop::State {
  uv_loop_t uv{};
  uv_async_t wake{.data = this};
  uv_prepare_t prepare{.data = this};
  std::uint64_t turn = 1;
  bool stopping = false;
  std::list<BeforeSleep::Hook> hooks;

  std::mutex mutex;
  std::vector<Task> posted;   // Guarded by the mutex.
  std::vector<Task> running;  // Swapped with `posted`, so that both keep their capacity.

  bool take_posted() {
    const std::lock_guard lock(mutex);
    running.swap(posted);
    return !running.empty();
  }

  void run_posted() {
    take_posted();
    for (Task& task : running) std::exchange(task, nullptr)();
    running.clear();
  }

  void run_hooks() {
    for (BeforeSleep::Hook& hook : hooks) {
      if (!hook.removed) hook.call();
    }
    hooks.remove_if([](const BeforeSleep::Hook& hook) { return hook.removed; });
    ++turn;
    uv_update_time(&uv);  // Or the sleep would be too long by the time that this turn took.
  }

  bool any_closing() {
    bool found = false;
    const auto look = [](uv_handle_t* handle, void* flag) { *static_cast<bool*>(flag) |= uv_is_closing(handle) != 0; };
    uv_walk(&uv, look, &found);
    return found;
  }
};

Loop::Loop() : state_(std::make_unique<State>()) {
  RETICK_CHECK(std::signal(SIGPIPE, SIG_IGN) != SIG_ERR);
  const auto on_wake = [](uv_async_t* wake) noexcept { static_cast<State*>(wake->data)->run_posted(); };
  const auto on_prepare = [](uv_prepare_t* prepare) noexcept { static_cast<State*>(prepare->data)->run_hooks(); };
  RETICK_CHECK(uv_loop_init(uv()) == 0);
  RETICK_CHECK(uv_async_init(uv(), &state_->wake, on_wake) == 0);
  RETICK_CHECK(uv_prepare_init(uv(), &state_->prepare) == 0);
  RETICK_CHECK(uv_prepare_start(&state_->prepare, on_prepare) == 0);
}

Loop::~Loop() {
  uv_close(reinterpret_cast<uv_handle_t*>(&state_->wake), nullptr);
  uv_close(reinterpret_cast<uv_handle_t*>(&state_->prepare), nullptr);
  // Whatever is freed here may own more handles.
  while (state_->take_posted() || state_->any_closing() || uv()->active_reqs.count > 0) {
    state_->running.clear();
    for (BeforeSleep::Hook& hook : state_->hooks) hook.call = nullptr;
    uv_run(uv(), UV_RUN_ONCE);
  }
  const bool outlives_its_users = uv_loop_close(uv()) == 0;
  RETICK_CHECK(outlives_its_users);
}

void Loop::run() {
  while (!state_->stopping) uv_run(uv(), UV_RUN_DEFAULT);
  state_->run_hooks();  // libuv stops after its I/O phase, whose batches are still to be flushed.
  state_->stopping = false;
}

void Loop::stop() {
  state_->stopping = true;
  uv_stop(uv());
}

void Loop::post(Task task) {
  const std::lock_guard lock(state_->mutex);
  state_->posted.push_back(std::move(task));
  // Under the lock, because the task may be the one that ends the Loop's life.
  if (state_->posted.size() == 1) uv_async_send(&state_->wake);
}

uv_loop_s* Loop::uv() { return &state_->uv; }

std::uint64_t Loop::turn() const { return state_->turn; }

BeforeSleep::BeforeSleep(Loop& loop, Task hook) : hook_(&loop.state_->hooks.emplace_back(Hook{std::move(hook)})) {}

BeforeSleep::~BeforeSleep() { hook_->removed = true; }

}  // namespace retick
