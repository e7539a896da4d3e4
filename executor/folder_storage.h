// The ledger's storage in the state folder: the file `mark`, and the logs `results.N`.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/files.h"
#include "executor/log.h"
#include "executor/session/storage.h"
#include "transport/workers.h"

namespace retick::executor {

class FolderStorage final : public Storage {
 public:
  FolderStorage(Loop& loop, std::filesystem::path folder, Log log);
  // Syncs, and waits for that.
  ~FolderStorage() override;

  Result<Contents> load() override;
  Result<> write_mark(std::string_view bytes) override;
  Result<> start_log(std::string_view bytes) override;
  Result<> append(std::string_view bytes) override;
  void sync() override;

 private:
  struct LogFile {
    std::filesystem::path path;
    Fd fd;
  };

  std::filesystem::path log_path(std::uint64_t number) const;
  Result<> sync_now();
  void sync_or_warn();

  const std::filesystem::path folder_;
  const std::filesystem::path mark_path_;
  const Log log_;
  Fd mark_;
  std::uint64_t last_number_ = 0;

  // Only the loop changes `current_`, so it may read that without the mutex.
  std::mutex mutex_;
  std::shared_ptr<const LogFile> current_;
  std::vector<std::filesystem::path> replaced_;

  std::shared_ptr<const LogFile> listed_;  // The last log whose name has been synced. The syncer's own.
  std::optional<Workers> syncer_;
};

}  // namespace retick::executor
