// A program with an event loop, which can be frozen, and killed between any two of its calls to the outside.
#pragma once

#include <string>
#include <vector>

#include "tests/simulator/stage/stage.h"

namespace retick::sim {

class Process {
 public:
  Process(Stage& stage, std::string name) : stage_(stage), name_(std::move(name)) {}
  virtual ~Process() = default;

  const std::string& name() const { return name_; }
  bool alive() const { return alive_; }
  // Whether its host went with it, so that its peers are told nothing.
  bool lost_power() const { return lost_power_; }

  // Runs the task in its loop, unless it has died by then. A turn of the loop ends soon after.
  void after(Micros delay, Task task);

  void kill(bool power_loss = false);
  // It dies in the middle of whatever makes its nth call to the outside from now.
  void kill_at_call(std::size_t nth) { calls_left_ = nth; }
  void freeze(Micros time);

  // Each seam calls this.
  void call_out();

 protected:
  void launch(Task set_up);
  // Returns the true time of the next.
  virtual Micros end_turn() = 0;
  virtual void perish() = 0;

  Stage& stage_;

 private:
  struct Killed {};

  void post(Micros delay, Task task);
  void run(Task& task);
  void turn();
  void thaw();

  std::string name_;
  bool alive_ = false;
  bool lost_power_ = false;
  std::uint64_t life_ = 0;
  std::size_t calls_left_ = 0;
  Micros frozen_until_{};
  std::vector<Task> frozen_tasks_;
  bool turn_pending_ = false;
  Micros armed_for_ = Micros::max();
  std::size_t hasty_turns_ = 0;
};

}  // namespace retick::sim
