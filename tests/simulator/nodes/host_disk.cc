#include "tests/simulator/nodes/host_disk.h"

namespace retick::sim {

Result<HostDisk::Contents> HostDisk::load() {
  Contents contents{.mark = marks_.back()};
  for (const File& log : logs_) contents.logs.push_back(log.bytes);
  return contents;
}

Result<> HostDisk::write_mark(std::string_view bytes) {
  user_.call_out();
  if (is_full() && stage_.chance.one_in(2)) return fail("the disk is full");
  marks_.emplace_back(bytes);
  return {};
}

Result<> HostDisk::start_log(std::string_view bytes) {
  logs_.emplace_back();
  RETICK_TRY(append(bytes));
  sync();
  return {};
}

Result<> HostDisk::append(std::string_view bytes) {
  user_.call_out();
  logs_.back().bytes += bytes.substr(0, is_full() ? stage_.chance.below(bytes.size()) : bytes.size());
  if (!is_full()) return {};
  stage_.reach("torn write of results");
  return fail("the disk is full");
}

void HostDisk::sync() {
  user_.after(stage_.chance.up_to(stage_.mix.sync_time), [this, logs = logs_.size()] {
    if (logs != logs_.size() || is_full()) return;
    logs_.back().synced = logs_.back().bytes.size();
    if (logs == 1) return;
    logs_.erase(logs_.begin(), logs_.end() - 1);
    marks_.erase(marks_.begin(), marks_.end() - 1);
  });
}

void HostDisk::lose_power() {
  marks_ = {std::string(stage_.chance.among(marks_))};
  for (File& log : logs_) {
    log.synced += stage_.chance.below(log.bytes.size() - log.synced + 1);
    log.bytes.resize(log.synced);
  }
}

}  // namespace retick::sim
