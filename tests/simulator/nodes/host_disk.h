// An executor's state folder. A write survives the process, and only a synced one is sure to survive the host.
#pragma once

#include "executor/session/storage.h"
#include "tests/simulator/nodes/process.h"

namespace retick::sim {

class HostDisk final : public executor::Storage {
 public:
  HostDisk(Stage& stage, Process& user) : stage_(stage), user_(user) {}

  Result<Contents> load() override;
  Result<> write_mark(std::string_view bytes) override;
  Result<> start_log(std::string_view bytes) override;
  Result<> append(std::string_view bytes) override;
  void sync() override;

  void fill(Micros time) { full_until_ = stage_.now() + time; }
  void lose_power();

 private:
  struct File {
    std::string bytes;
    std::size_t synced = 0;
  };

  bool is_full() const { return stage_.now() < full_until_; }

  Stage& stage_;
  Process& user_;
  std::vector<std::string> marks_{""};  // The synced one, then each that was written since.
  std::vector<File> logs_;
  Micros full_until_{};
};

}  // namespace retick::sim
