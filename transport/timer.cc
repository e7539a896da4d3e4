#include "transport/timer.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "transport/cell.h"

namespace retick {
namespace {

struct TimerCell : Cell<TimerCell, uv_timer_t> {
  TimerCell(Loop& owner, Task task) : loop(owner), on_fire(std::move(task)) {
    RETICK_CHECK(uv_timer_init(loop.uv(), &uv) == 0);
  }

  void start(std::uint64_t delay_ms) { RETICK_CHECK(uv_timer_start(&uv, fire, delay_ms, /*repeat=*/0) == 0); }

  static void fire(uv_timer_t* timer) noexcept {
    TimerCell& cell = of(timer);
    // libuv would go on running timers that are due without ever polling.
    if (std::exchange(cell.fired_turn, cell.loop.turn()) == cell.loop.turn()) return cell.start(1);
    cell.on_fire();
  }

  Loop& loop;
  Task on_fire;
  std::uint64_t fired_turn = 0;
};

// False if the wall clock was set since the timer was last read or armed.
bool set_timerfd(const Fd& timer, int flags, Micros time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const itimerspec setting{.it_value = {seconds.count(), std::chrono::nanoseconds(time - seconds).count()}};
  const bool done = timerfd_settime(timer.get(), flags, &setting, nullptr) == 0;
  RETICK_CHECK(done || errno == ECANCELED);
  return done;
}

}  // namespace

Timer::Timer(Loop& loop, Task on_fire) : handle_(new TimerCell(loop, std::move(on_fire))) {}

void Timer::arm(Millis delay) {
  auto& cell = handle_.as<TimerCell>();
  // libuv counts from the time that it last read, rounded down to a millisecond.
  uv_update_time(cell.loop.uv());
  cell.start(delay > Millis{0} ? static_cast<std::uint64_t>(delay.count()) + 1 : 0);
}

void Timer::disarm() { uv_timer_stop(&handle_.as<TimerCell>().uv); }

bool Timer::armed() const { return uv_is_active(handle_.as<TimerCell>().handle()) != 0; }

DueTimer::DueTimer(Loop& loop, Task on_fire)
    : fd_(timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC)),
      watch_(loop, fd_.get(), [this, fire = std::move(on_fire)]() mutable {
        if (take_expiry()) fire();
      }) {}

void DueTimer::arm(Micros due) {
  if (std::exchange(due_, due) == due) return;
  constexpr Micros kLongAgo{1};  // Zero would disarm.
  if (!set_timerfd(fd_, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, std::max(due, kLongAgo))) {
    // That call used up the news that the clock was set, which the owner has yet to hear.
    set_timerfd(fd_, TFD_TIMER_ABSTIME, kLongAgo);
  }
}

void DueTimer::disarm() {
  if (std::exchange(due_, std::nullopt)) set_timerfd(fd_, 0, Micros{0});
}

bool DueTimer::take_expiry() {
  std::uint64_t expiries = 0;
  const bool expired = read(fd_.get(), &expiries, sizeof expiries) > 0;
  const bool clock_set = !expired && errno == ECANCELED;
  if (!due_ || (!expired && !clock_set)) return false;  // Re-armed or disarmed earlier in this turn.
  if (clock_set) disarm();
  due_.reset();
  return true;
}

}  // namespace retick
