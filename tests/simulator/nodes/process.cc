#include "tests/simulator/nodes/process.h"

namespace retick::sim {
namespace {

constexpr Micros kTurnTimeMax{30};
constexpr std::size_t kHastyTurnsMax = 2'000;

}  // namespace

void Process::launch(Task set_up) {
  stage_.trace("{} starts", name_);
  alive_ = true;
  lost_power_ = false;
  run(set_up);
}

void Process::kill(bool power_loss) {
  if (!alive_) return;
  stage_.trace("{} {}", name_, power_loss ? "loses power" : "ends");
  alive_ = turn_pending_ = false;
  lost_power_ = power_loss;
  ++life_;
  calls_left_ = 0;
  frozen_until_ = {};
  frozen_tasks_.clear();
  armed_for_ = Micros::max();
  perish();
}

void Process::call_out() {
  if (calls_left_ == 0) return;
  --calls_left_;
  if (calls_left_ > 0 || !stage_.stormy()) return;
  stage_.reach("killed in mid-turn");
  throw Killed();
}

void Process::after(Micros delay, Task task) {
  if (alive_) post(delay, std::move(task));
}

// An empty task is the end of a turn.
void Process::post(Micros delay, Task task) {
  stage_.timeline.after(delay, [this, life = life_, task = std::move(task)]() mutable {
    if (life != life_) return;
    if (stage_.now() < frozen_until_ || !frozen_tasks_.empty()) return frozen_tasks_.push_back(std::move(task));
    run(task);
  });
}

void Process::run(Task& task) {
  try {
    if (!task) return turn();
    task();
    if (alive_ && !std::exchange(turn_pending_, true)) post(Micros{1} + stage_.chance.up_to(kTurnTimeMax), nullptr);
  } catch (const Killed&) {
    kill();
  }
}

void Process::turn() {
  turn_pending_ = false;
  const Micros wake = end_turn();
  hasty_turns_ = wake <= stage_.now() ? hasty_turns_ + 1 : 0;
  RETICK_PROMISE("no spinning", hasty_turns_ < kHastyTurnsMax, "{} never sleeps", name_);
  if (!alive_ || wake >= armed_for_) return;
  armed_for_ = std::max(wake, stage_.now());
  post(armed_for_ - stage_.now(), [this] {
    if (armed_for_ <= stage_.now()) armed_for_ = Micros::max();
  });
}

void Process::freeze(Micros time) {
  if (!alive_) return;
  stage_.trace("{} freezes for {} ms", name_, time / 1ms);
  frozen_until_ = std::max(frozen_until_, stage_.now() + time);
  stage_.timeline.after(time, [this] { thaw(); });
}

void Process::thaw() {
  if (stage_.now() < frozen_until_) return;
  for (Task& task : std::exchange(frozen_tasks_, {})) {
    if (alive_) run(task);
  }
}

}  // namespace retick::sim
