// Reads a journal: that of a data folder, whether or not a server is writing to it, in this process or another; that of
// a backup; an export; or batches in memory. It begins with event 1, or with a base: the state after a later event.
//
// A reader sees only synced batches, and each is checked before it is handed out. No database transaction outlives a
// call, so a slow reader costs the writer nothing. Copies of a Journal share the open file, and any thread may use one.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "journal/batch.h"

namespace retick {

class BatchSource;

inline constexpr Seq kFirstSeq = 0;  // Wherever the journal begins.
inline constexpr Seq kLastSeq = std::numeric_limits<Seq>::max();

inline std::filesystem::path journal_file(const std::filesystem::path& data) { return data / "journal.mdb"; }

// Marks a folder as a backup, which is only ever read.
inline std::filesystem::path backup_mark_file(const std::filesystem::path& data) { return data / "backup.txt"; }
bool is_backup(const std::filesystem::path& data);

// Where a journal begins: its first batch follows `head`. All zeros if it has every event; otherwise it has a base.
struct JournalStart {
  JournalHead head;
  Instant time;  // Of the base's state.

  bool has_base() const { return head.seq != 0; }
  bool operator==(const JournalStart&) const = default;
};

// Gives the next chunk of a snapshot, checked, aligned to 8 and valid until the next call. No bytes mean the end.
using ChunkReader = std::move_only_function<Result<ByteView>()>;

struct JournalBase {
  JournalStart start;
  ChunkReader next_chunk;  // Empty if it has no base.
};

// The error for events or times before `start`, and the test that tells it from damage.
std::unexpected<Error> fail_not_kept(const JournalStart& start);
bool is_not_kept(const Error& error);

struct StoredBatch {
  Seq last = 0;  // Its key.
  Bytes bytes;
};

// Walks over batches, and checks that each is chained to the one that it gave before. For one thread at a time.
class BatchCursor {
 public:
  // The next batch, valid until the next call; null at the end. Going forwards, a later call finds what has been
  // committed since. An error names the batch's events; if they lie before the journal's start, also because pruning
  // has overtaken the cursor, it is_not_kept().
  Result<const Batch*> next();

 private:
  friend class Journal;
  BatchCursor(std::shared_ptr<const BatchSource> source, bool forwards, Seq from, Seq to);

  struct Copied {
    Seq key = 0;
    std::size_t word = 0;  // Where it starts in words_.
    std::size_t size = 0;
  };

  Result<> read_ahead();
  Result<> place_after(const JournalStart& start);
  Result<> take(const Copied& copied);

  std::shared_ptr<const BatchSource> source_;
  JournalStart start_;  // As of the last read.
  bool forwards_;
  Seq wanted_;  // An event of the next batch.
  Seq to_;
  std::vector<std::uint64_t> words_;
  std::vector<Copied> copied_;
  std::size_t taken_ = 0;
  Batch batch_;  // Of no events before the first.
};

class Journal {
 public:
  // `path` is a data folder, a backup or an export file. Changes nothing in the journal, and works on read-only media.
  static Result<Journal> open(const std::filesystem::path& path);
  // Over stored batches that follow each other from event 1 on.
  static Journal in_memory(std::vector<Bytes> batches);
  explicit Journal(std::shared_ptr<const BatchSource> source) : source_(std::move(source)) {}

  // Empty for an export or a journal in memory, which have no snapshots, index or side records.
  const std::filesystem::path& folder() const;
  // Whether all texts, also those in the base, are cut down to their digests.
  bool is_redacted() const;

  // Where it begins now. Pruning moves that on.
  Result<JournalStart> start() const;
  // The start and its state, unaffected by later pruning. recover_base() of history/recovery.h decodes it.
  Result<JournalBase> open_base() const;
  // Where it ends now: at its start, if it has no batch.
  Result<JournalHead> head() const;
  // Whether open() could tell that no commit is lost from the end.
  bool end_is_witnessed() const;

  // From the batch that holds the event `from` to the one that holds `to`, or to the end.
  BatchCursor forwards(Seq from = kFirstSeq, Seq to = kLastSeq) const;
  // From the batch that holds the event `from`, or from the last one, down to the one that holds `to`, or to the start.
  BatchCursor backwards(Seq from = kLastSeq, Seq to = kFirstSeq) const;

  // All side records, checked.
  Result<std::map<std::string, std::string>> side_records() const;

  // For diagnosis: the unchecked bytes of the batch that holds this event.
  Result<StoredBatch> stored_batch(Seq seq) const;
  // Checks that a search finds each batch up to the event `last`, which a walk from the start does not show.
  Result<> check_search(Seq last) const;
  // Checks every stored copy of the base, where open_base() is content with one.
  Result<> check_base() const;

 private:
  std::shared_ptr<const BatchSource> source_;
};

}  // namespace retick
