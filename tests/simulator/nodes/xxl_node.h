// An XXL-JOB executor as a process. Like the real ones, it runs whatever it is sent, however often, and keeps nothing.
#pragma once

#include <map>

#include "tests/simulator/nodes/server_node.h"

namespace retick::sim {

class XxlNode final : public Process {
 public:
  // Its name is its address.
  XxlNode(Stage& stage, Checker& checker, ServerNode& server, const std::string& address);

  void start();
  // It says that it leaves, and ends a while later.
  void stop();
  // Requests and replies that set out in this time are lost, or arrive after it.
  void partition(Micros time) { cut_off_until_ = stage_.now() + time; }

  bool is_cut_off() const { return stage_.now() < cut_off_until_; }
  Micros latency();
  // How long a message to or from it takes. None if it never arrives.
  std::optional<Micros> passage();
  std::string answer(std::string_view path, std::string_view body);

 private:
  Micros end_turn() override { return Micros::max(); }
  void perish() override;

  void keep_registering();
  void call_server(std::move_only_function<void(xxl::Gateway&)> call);
  void begin_work(RunId run, JobId job);
  void end_work(RunId run, bool succeeded);
  void report(const xxl::Callback& callback);

  Checker& checker_;
  ServerNode& server_;
  const bool resends_;  // Some clients send each result only once.
  Micros cut_off_until_{};
  bool leaving_ = false;
  std::map<RunId, JobId> going_;
  std::set<RunId> unacknowledged_;
};

}  // namespace retick::sim
