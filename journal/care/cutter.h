// Deletes the start of a journal while its writer goes on. All of it blocks on the disk; use it from one thread.
//
// A cut is one commit, after which no reader sees the batches before it. They are deleted later, in commits small
// enough not to hold up the writer. After a kill at any instant the journal begins at the old base or at the new.
#pragma once

#include <cstdint>
#include <memory>

#include "journal/writer.h"

namespace retick {

class JournalCutter {
 public:
  explicit JournalCutter(const JournalWriter& writer) : store_(writer.store_) {}

  Journal journal() const;
  // What the batches take of the journal's file, which never shrinks but uses free pages again.
  Result<std::uint64_t> batch_bytes() const;

  // Makes that snapshot the base. The caller has verified it.
  Result<JournalStart> cut_at(Seq snapshot);
  // Whether batches from before the last cut are still stored.
  Result<bool> has_leftovers() const;
  // Deletes some of them, and says whether more are left.
  Result<bool> drop_leftovers();
  // Mends a damaged copy of the base from the other, and deletes the files from before it.
  Result<> tidy_files();

 private:
  std::shared_ptr<Store> store_;
};

}  // namespace retick
