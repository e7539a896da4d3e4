#include "journal/writer.h"

#include <fcntl.h>

#include "journal/snapshots.h"
#include "journal/store.h"
#include "journal/witness.h"

namespace retick {

Result<JournalWriter> JournalWriter::open(const std::filesystem::path& data) {
  if (is_backup(data)) {
    return fail(
        "{0} is a backup, and a server on it would run past slots again and reuse run ids; make a data folder of it "
        "with: retick restore {0} --data NEW_FOLDER",
        data.string());
  }
  RETICK_TRY(make_private_folder(data));
  Result<Fd> lock = try_lock_folder(data);
  RETICK_TRY(lock);
  if (!*lock) {
    return fail("the data folder {} is in use by another retick server; stop that one, or give this one another --data",
                data.string());
  }
  const Result<bool> found = has_journal(data);
  RETICK_TRY(found);
  if (!*found) RETICK_TRY(Store::create(data));
  Result<std::shared_ptr<Store>> store = open_whole_store(data, Store::Access::write);
  RETICK_TRY(store);

  JournalWriter writer;
  writer.lock_ = std::move(*lock);
  writer.store_ = std::move(*store);
  const Result<JournalHead> head = writer.journal().head();
  RETICK_TRY(head);
  writer.head_ = *head;
  writer.end_mark_ = Fd(::open(end_mark_file(data).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!writer.end_mark_) return fail_errno("open", end_mark_file(data));
  write_end_mark(writer.end_mark_, head->seq);
  remove_snapshot_draft(data);
  return writer;
}

Journal JournalWriter::journal() const { return Journal(store_); }

Result<> JournalWriter::append(std::uint64_t epoch, Seq expected_seq, const Commit& commit) {
  if (failure_) return fail("the journal takes no more after a failed commit: {}", failure_->message);
  Result<> stored = store(epoch, expected_seq, commit);
  if (!stored) failure_ = stored.error();
  return stored;
}

Result<> JournalWriter::store(std::uint64_t epoch, Seq expected_seq, const Commit& commit) {
  if (epoch < head_.epoch) {
    return store_->fail_file(fmt::format("epoch {} has taken over from epoch {}", head_.epoch, epoch));
  }
  if (expected_seq != head_.seq) {
    return store_->fail_file(fmt::format("it ends with event {}, not with event {}", head_.seq, expected_seq));
  }
  const BatchHeader header = BatchHeader::of(commit.batch.view());
  if (header.epoch != epoch || !header.follows(head_)) {
    return store_->fail_file(fmt::format("the new batch is not chained to event {}", head_.seq));
  }
  const KeyedBatch batch{header.last(), commit.batch.view()};
  RETICK_TRY(store_->put({&batch, 1}, commit.records));
  head_ = header.head();
  write_end_mark(end_mark_, head_.seq);

  // Counted in commits, not in time, because a dead reader costs a few pages for each commit.
  constexpr std::uint64_t kCommitsPerReaderCheck = 256;
  if (++commits_ % kCommitsPerReaderCheck == 0) store_->drop_dead_readers();
  return {};
}

}  // namespace retick
