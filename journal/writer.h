// The one writer of a data folder's journal. It blocks on the disk: a server wraps it in a DiskLog.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "base/files.h"
#include "journal/journal.h"
#include "journal/log.h"

namespace retick {

class Store;

class JournalWriter {
 public:
  // Makes the folder and the journal at a first start, and holds the folder's lock while it lives, so open it before
  // writing anything else there. It refuses a folder that is in use, and one whose journal is gone or has lost its end.
  static Result<JournalWriter> open(const std::filesystem::path& data);

  // For reading. It may outlive the writer.
  Journal journal() const;
  const JournalHead& head() const { return head_; }

  // As Log::append, but returns when the commit is synced.
  Result<> append(std::uint64_t epoch, Seq expected_seq, const Commit& commit);

 private:
  friend class JournalCutter;
  JournalWriter() = default;
  Result<> store(std::uint64_t epoch, Seq expected_seq, const Commit& commit);

  Fd lock_;
  std::shared_ptr<Store> store_;
  Fd end_mark_;
  JournalHead head_;
  std::uint64_t commits_ = 0;
  std::optional<Error> failure_;
};

}  // namespace retick
