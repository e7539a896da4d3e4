// Keeps a data folder within its Retention. All of it blocks on the disk; use it from one thread, and not the loop's.
//
// It cuts only at a snapshot that it has just derived again from the events, and only once the archive, if there is
// one, has been written and read back. Whatever fails, nothing is deleted.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "journal/care/cutter.h"
#include "server/storage/status.h"

namespace retick {

class Pruner {
 public:
  // Journals a Pruned command, and returns once that is durable. After a kill it may come twice for one cut.
  using Record = std::function<Result<>(const Bytes& command)>;

  Pruner(JournalCutter cutter, Retention retention, Record record);

  // Makes one cut if one is due, and says whether it did. After a failure it can be called again.
  Result<bool> prune(const std::stop_token& stop = {});

  Result<StorageStatus> status() const;

 private:
  const std::filesystem::path& data() const { return journal_.folder(); }
  std::filesystem::path archive_file(const JournalHead& through) const;

  Result<std::vector<Seq>> candidates() const;
  Result<Seq> due_by_age(const std::vector<Seq>& snapshots) const;
  Result<Seq> due_by_size(const std::vector<Seq>& snapshots) const;
  Result<JournalHead> verify(const std::vector<Seq>& snapshots, Seq cut, const std::stop_token& stop) const;
  Result<> archive(const JournalHead& through, const std::stop_token& stop) const;
  Result<> finish_cut(const std::stop_token& stop);

  JournalCutter cutter_;
  Journal journal_;
  Retention retention_;
  Record record_;
  bool finished_ = false;  // Whether the last cut is known to have left nothing behind.
};

}  // namespace retick
