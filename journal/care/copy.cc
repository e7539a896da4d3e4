#include "journal/care/copy.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "journal/base.h"
#include "journal/snapshots.h"
#include "journal/store.h"
#include "journal/witness.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

// Synced each time, since the syncs of a live journal on the same disk queue behind what is being flushed.
constexpr std::size_t kCopyBytesPerCommit = 4 << 20;

struct Ending {
  JournalHead head;
  std::vector<SideRecord> records;
};

Result<Ending> ending_of(const Journal& journal) {
  constexpr int kAttemptsMax = 1'000;
  for (int attempt = 0; attempt < kAttemptsMax; ++attempt) {
    RETICK_LET(before, journal.side_records());
    RETICK_LET(head, journal.head());
    RETICK_LET(after, journal.side_records());
    if (before != after) continue;
    Ending ending{head};
    for (const auto& [key, value] : after) ending.records.push_back({key, value});
    return ending;
  }
  return fail("the credentials change too often to be copied; try again");
}

// False after the last batch.
Result<bool> copy_some(BatchCursor& cursor, Store& store, JournalHead& head) {
  std::vector<Bytes> owned;
  std::vector<KeyedBatch> batches;
  for (std::size_t size = 0; size < kCopyBytesPerCommit; size += owned.back().size()) {
    RETICK_LET(batch, cursor.next());
    if (batch == nullptr) break;
    head = batch->header.head();
    batches.push_back({head.seq, owned.emplace_back(batch->stored).view()});
  }
  RETICK_TRY(store.put(batches, {}));
  RETICK_TRY(store.sync());
  return !batches.empty();
}

Result<> fill_draft(const Journal& from, const JournalStart& start, const Ending& ending, const fs::path& draft) {
  RETICK_LET(store, Store::create_draft(draft));
  if (start.has_base()) RETICK_TRY(store->move_start(start));
  RETICK_TRY(store->put({}, ending.records));
  JournalHead head = start.head;
  BatchCursor cursor = from.forwards(head.seq + 1, ending.head.seq);
  while (true) {
    RETICK_LET(more, copy_some(cursor, *store, head));
    if (!more) break;
  }
  if (head != ending.head) return fail("the journal breaks off after event {}, before its end", head.seq);
  return {};
}

fs::path draft_in(const fs::path& folder) { return journal_file(folder).string() + ".tmp"; }

Result<> publish_draft(const fs::path& folder) {
  if (rename(draft_in(folder).c_str(), journal_file(folder).c_str()) != 0) {
    return fail_errno("create", journal_file(folder));
  }
  return sync_folder(folder);
}

// False if that would not get it below `size_max`.
Result<bool> draft_without_free_pages(const fs::path& data, std::uint64_t size_max) {
  RETICK_LET(store, open_whole_store(data, Store::Access::read));
  RETICK_LET(used, store->batch_bytes());
  if (used + used / 16 > size_max) return false;
  const Journal journal(store);
  RETICK_LET(start, journal.start());
  RETICK_LET(ending, ending_of(journal));
  RETICK_TRY(fill_draft(journal, start, ending, draft_in(data)));
  return true;
}

Result<bool> replace_with_shrunk(const fs::path& data, std::uint64_t size_max) {
  RETICK_LET(drafted, draft_without_free_pages(data, size_max));
  if (!drafted) return false;
  // LMDB's lock file describes one file, and is made anew only when nobody has it open.
  const Fd folder(open(data.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || flock(folder.get(), LOCK_EX | LOCK_NB) != 0) return fail("another command is reading it");
  RETICK_TRY(publish_draft(data));
  return true;
}

}  // namespace

Result<CopiedJournal> copy_journal(const Journal& from, const fs::path& folder) {
  RETICK_LET(base, from.open_base());
  RETICK_LET(ending, ending_of(from));
  const CopiedJournal copy{base.start, ending.head};
  // The batches first: those are what pruning can take away.
  RETICK_TRY(fill_draft(from, copy.start, ending, draft_in(folder)));
  if (copy.start.has_base()) RETICK_TRY(write_base(folder, std::move(base)));
  RETICK_TRY(replace_end_mark(folder, copy.head.seq));
  RETICK_TRY(publish_draft(folder));
  return copy;
}

Result<> copy_snapshots(const fs::path& from, const fs::path& folder, const CopiedJournal& copy) {
  RETICK_LET(seqs, list_snapshots(from));
  for (const Seq seq : seqs) {
    if (seq <= copy.start.head.seq || seq > copy.head.seq) continue;
    Result<SnapshotReader> file = SnapshotReader::open(from, seq);
    if (!file) continue;
    bool readable = true;
    const Result<> written = write_snapshot(snapshot_file(folder, seq), file->header(), [&] {
      Result<ByteView> chunk = file->next();
      readable = chunk.has_value();
      return chunk;
    });
    if (readable) RETICK_TRY(written);
  }
  return {};
}

Result<> check_batches(const Journal& journal) {
  RETICK_LET(end, journal.head());
  RETICK_LET(start, journal.start());
  JournalHead head = start.head;
  for (BatchCursor cursor = journal.forwards(); head != end;) {
    RETICK_LET(batch, cursor.next());
    if (batch == nullptr) return fail("the journal breaks off after event {}, before its end", head.seq);
    head = batch->header.head();
  }
  RETICK_TRY(journal.check_search(end.seq));
  RETICK_TRY(journal.side_records());
  return {};
}

Result<> check_journal(const Journal& journal) {
  RETICK_TRY(check_batches(journal));
  return journal.check_base();
}

Result<bool> shrink_journal(const fs::path& data, std::uint64_t size_max) {
  std::error_code missing;
  if (fs::file_size(journal_file(data), missing) <= size_max || missing || is_backup(data)) return false;
  RETICK_LET(lock, try_lock_folder(data));
  if (!lock) return false;
  Result<bool> shrunk = replace_with_shrunk(data, size_max);
  unlink(draft_in(data).c_str());
  return shrunk;
}

}  // namespace retick
