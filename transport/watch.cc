#include "transport/watch.h"

#include <utility>

#include "base/result.h"
#include "transport/cell.h"

namespace retick {
namespace {

struct SignalCell : Cell<SignalCell, uv_signal_t> {
  SignalCell(Loop& loop, Task task) : on_signal(std::move(task)) { RETICK_CHECK(uv_signal_init(loop.uv(), &uv) == 0); }

  Task on_signal;
};

struct PollCell : Cell<PollCell, uv_poll_t> {
  PollCell(Loop& loop, int fd, int wanted, Task task) : events(wanted), on_ready(std::move(task)) {
    RETICK_CHECK(uv_poll_init(loop.uv(), &uv, fd) == 0);
  }

  void start() {
    if (uv_is_active(handle()) == 0) RETICK_CHECK(uv_poll_start(&uv, events, ready) == 0);
  }

  static void ready(uv_poll_t* poll, int /*status*/, int /*events*/) noexcept {
    PollCell& cell = of(poll);
    cell.start();  // libuv stops watching a descriptor that has failed.
    cell.on_ready();
  }

  int events;
  Task on_ready;
};

}  // namespace

Signal::Signal(Loop& loop, int number, Task on_signal) : handle_(new SignalCell(loop, std::move(on_signal))) {
  const auto caught = [](uv_signal_t* signal, int /*number*/) noexcept { SignalCell::of(signal).on_signal(); };
  RETICK_CHECK(uv_signal_start(&handle_.as<SignalCell>().uv, caught, number) == 0);
}

FdWatch::FdWatch(Loop& loop, int fd, Task on_ready, Until until)
    : handle_(new PollCell(loop, fd, until == Until::kReadable ? UV_READABLE : UV_WRITABLE, std::move(on_ready))) {
  resume();
}

void FdWatch::pause() { uv_poll_stop(&handle_.as<PollCell>().uv); }

void FdWatch::resume() { handle_.as<PollCell>().start(); }

}  // namespace retick
