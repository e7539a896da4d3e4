// Gives random commands, through the server's own checks, until the storm is over. Many of them are refused.
#pragma once

#include <string>
#include <vector>

#include "tests/simulator/nodes/server_node.h"

namespace retick::sim {

class Operator {
 public:
  Operator(Stage& stage, ServerNode& server);

  // Undoes what would keep runs from ending: a hold after a restore, drains and missing groups.
  void make_amends();

 private:
  void plan_next();
  void act(Scheduler& scheduler);
  void give(Scheduler& scheduler, const std::string& line);
  void update_zone(Scheduler& scheduler);

  std::string command(const std::string& verb, const State& state);
  std::string new_job();
  std::string setting(const State& state);
  std::string job(const State& state);
  std::string time_near(Instant now, Millis from, Millis to);

  Stage& stage_;
  Chance& chance_;
  ServerNode& server_;
  std::vector<const char*> verbs_;
  std::vector<const char*> settings_;
  int jobs_added_ = 0;
};

}  // namespace retick::sim
