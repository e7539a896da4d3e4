// The LMDB file behind a Journal: batches by their last sequence number, and side records. Private to journal/.
//
// It knows nothing of what a batch holds. A process has one Store for each file, however often it is opened, since
// LMDB's locks would not survive a second. Any thread may read; writes take turns.
#pragma once

#include <lmdb.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/files.h"
#include "journal/log.h"
#include "journal/source.h"

namespace retick {

class Store final : public BatchSource {
 public:
  enum class Access { read, write };

  // Makes an empty journal. After a kill at any instant there is a whole one or none.
  static Result<> create(const std::filesystem::path& data);
  static Result<std::shared_ptr<Store>> open(const std::filesystem::path& data, Access access);

  // For a new file that nobody else knows of yet. Nothing is synced before sync().
  static Result<std::unique_ptr<Store>> create_draft(const std::filesystem::path& file);

  Result<JournalStart> walk(Seq from, bool forwards, const Visit& visit) const override;
  Result<JournalBase> open_base() const override;
  Result<> check_base() const override;
  Result<> check_search(Seq last) const override;
  Result<std::map<std::string, std::string>> records() const override;
  // Of the pages that hold batches. The rest of the file is free to be used again, or small.
  Result<std::uint64_t> batch_bytes() const;
  // Whether drop_before_start() has work left.
  Result<bool> has_batches_before_start() const;

  // Each returns once it is synced. The keys rise, and are above all others.
  Result<> put(std::span<const KeyedBatch> batches, const std::vector<SideRecord>& records);
  Result<> move_start(const JournalStart& start);
  // Deletes batches of about that many bytes, and says whether more are left.
  Result<bool> drop_before_start(std::size_t bytes_max);
  Result<> sync();
  // A reader that was killed inside a transaction would keep old pages from being used again.
  void drop_dead_readers();

 private:
  struct Close {
    void operator()(MDB_env* env) const { mdb_env_close(env); }
    void operator()(MDB_txn* txn) const { mdb_txn_abort(txn); }
    void operator()(MDB_cursor* cursor) const { mdb_cursor_close(cursor); }
  };
  using Txn = std::unique_ptr<MDB_txn, Close>;
  struct Reading {
    Txn txn;
    std::unique_ptr<MDB_cursor, Close> cursor;
  };

  Store(std::filesystem::path folder, std::filesystem::path path, Access access);

  // store_open.cc
  Result<> attach();
  Result<> exclude_writers();
  Result<> open_env(unsigned flags);
  Result<> open_tables(unsigned flags);
  Result<> check_size() const;
  Result<> cover_last_page(std::uint64_t spare = 0);
  std::uint64_t used_size() const;
  int fd() const;

  Result<> check(int code, std::string_view verb) const;
  Result<Txn> begin(Access access) const;
  Result<> commit(Txn txn) const;
  Result<> write(const std::function<Result<>(MDB_txn*)>& change);
  Result<Reading> read(MDB_dbi table) const;
  Result<Seq> key_of(const MDB_val& key) const;
  Result<Seq> first_pruned_key(MDB_txn* txn) const;
  Result<JournalStart> start_in(MDB_txn* txn) const;
  Result<std::uint64_t> records_sum(MDB_txn* txn) const;
  Result<> put_records(MDB_txn* txn, const std::vector<SideRecord>& records);

  Access access_;
  std::string crash_message_;
  std::mutex writing_;
  Fd presence_;     // A shared lock on the folder itself, which keeps the file from being replaced by a shrunk one.
  Fd folder_lock_;  // Shared; held only where LMDB's own lock file cannot be written.
  std::unique_ptr<MDB_env, Close> env_;
  MDB_dbi main_ = 0;
  MDB_dbi batches_ = 0;
  MDB_dbi records_ = 0;
};

}  // namespace retick
