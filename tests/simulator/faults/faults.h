// Breaks things at random until the storm is over. Each seed has its own choice of the kinds of fault.
#pragma once

#include <deque>

#include "tests/simulator/nodes/executor_node.h"
#include "tests/simulator/nodes/xxl_node.h"

namespace retick::sim {

class Faults {
 public:
  Faults(Stage& stage, ServerNode& server, std::deque<ExecutorNode>& hosts, std::deque<XxlNode>& xxl_hosts);

 private:
  struct Kind {
    const char* name;
    std::function<void()> strike;
  };

  std::vector<Kind> server_faults();
  std::vector<Kind> executor_faults();
  std::vector<Kind> xxl_faults();
  void plan_next();
  void step_clock(Micros step);
  void on_connection(const std::function<void(Connection&, Connection::Side)>& harm);
  ExecutorNode& host() { return stage_.chance.among(hosts_); }

  Stage& stage_;
  ServerNode& server_;
  std::deque<ExecutorNode>& hosts_;
  std::deque<XxlNode>& xxl_hosts_;
  std::vector<Kind> kinds_;
};

}  // namespace retick::sim
