#include "journal/care/cutter.h"

#include "journal/base.h"
#include "journal/snapshots.h"
#include "journal/store.h"

namespace retick {

Journal JournalCutter::journal() const { return Journal(store_); }

Result<std::uint64_t> JournalCutter::batch_bytes() const { return store_->batch_bytes(); }

Result<JournalStart> JournalCutter::cut_at(Seq snapshot) {
  RETICK_LET(file, SnapshotReader::open(store_->folder(), snapshot));
  const JournalStart start{file.header().head, file.header().time};
  RETICK_TRY(write_base(store_->folder(), {start, std::move(file).chunks()}));
  RETICK_TRY(store_->move_start(start));
  return start;
}

Result<bool> JournalCutter::has_leftovers() const { return store_->has_batches_before_start(); }

Result<bool> JournalCutter::drop_leftovers() {
  constexpr std::size_t kBytesPerCommit = 2 << 20;
  return store_->drop_before_start(kBytesPerCommit);
}

Result<> JournalCutter::tidy_files() {
  RETICK_LET(base, store_->open_base());
  const JournalStart start = base.start;
  if (!start.has_base()) return {};
  if (!store_->check_base()) RETICK_TRY(write_base(store_->folder(), std::move(base)));
  return remove_files_before(store_->folder(), start);
}

}  // namespace retick
