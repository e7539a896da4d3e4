// Reads the journal of a data folder, whether or not a server is writing to it, in this process or another.
//
// A reader sees only synced batches, and each is checked before it is handed out. No database transaction outlives a
// call, so a slow reader costs the writer nothing. Copies of a Journal share the open file, and any thread may use one.
#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "journal/batch.h"

namespace retick {

class Store;

inline constexpr Seq kLastSeq = std::numeric_limits<Seq>::max();

inline std::filesystem::path journal_file(const std::filesystem::path& data) { return data / "journal.mdb"; }

struct StoredBatch {
  Seq last = 0;  // Its key.
  Bytes bytes;
};

// Walks over batches, and checks that each is chained to the one that it gave before. For one thread at a time.
class BatchCursor {
 public:
  // The next batch, valid until the next call; null at the end. Going forwards, a later call finds what has been
  // committed since. An error names the batch's events.
  Result<const Batch*> next();

 private:
  friend class Journal;
  BatchCursor(std::shared_ptr<const Store> store, bool forwards, Seq from, Seq to);

  struct Copied {
    Seq key = 0;
    std::size_t word = 0;  // Where it starts in words_.
    std::size_t size = 0;
  };

  Result<> read_ahead();
  Result<> take(const Copied& copied);

  std::shared_ptr<const Store> store_;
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
  // Changes nothing in the journal, and works on a read-only folder. Fails if the folder has no journal.
  static Result<Journal> open(const std::filesystem::path& data);

  const std::filesystem::path& folder() const;

  // Where it ends now.
  Result<JournalHead> head() const;
  // Whether the folder holds the note of the end by which open() tells that no commit is lost.
  bool end_is_witnessed() const;

  // From the batch that holds the event `from` to the one that holds `to`, or to the end.
  BatchCursor forwards(Seq from = 1, Seq to = kLastSeq) const;
  // From the batch that holds the event `from`, or from the last one, down to the one that holds `to`.
  BatchCursor backwards(Seq from = kLastSeq, Seq to = 1) const;

  // All side records, checked.
  Result<std::map<std::string, std::string>> side_records() const;

  // For diagnosis: the unchecked bytes of the batch that holds this event.
  Result<StoredBatch> stored_batch(Seq seq) const;
  // Checks that a search finds each batch up to the event `last`, which a walk from the start does not show.
  Result<> check_search(Seq last) const;

 private:
  friend class JournalWriter;
  explicit Journal(std::shared_ptr<const Store> store) : store_(std::move(store)) {}

  std::shared_ptr<const Store> store_;
};

}  // namespace retick
