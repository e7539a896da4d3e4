// The LMDB file behind a Journal: batches by their last sequence number, and side records. Private to journal/.
//
// It knows nothing of what a batch holds. A process has one Store for each file, however often it is opened, since
// LMDB's locks would not survive a second. Any thread may read; one at a time may put.
#pragma once

#include <lmdb.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/files.h"
#include "journal/log.h"

namespace retick {

class Store {
 public:
  enum class Access { read, write };
  // Returns whether to go on. The bytes are valid only during the call, which must be short.
  using Visit = std::function<bool(Seq key, ByteView value)>;

  // Makes an empty journal. After a kill at any instant there is a whole one or none.
  static Result<> create(const std::filesystem::path& data);
  static Result<std::shared_ptr<Store>> open(const std::filesystem::path& data, Access access);

  const std::filesystem::path& folder() const { return folder_; }

  // From the first key at or after `from`; going backwards, from the last key if there is none.
  Result<> walk(Seq from, bool forwards, const Visit& visit) const;
  Result<> check_search(Seq last) const;
  Result<std::map<std::string, std::string>> records() const;

  // Returns once it is synced. `key` is above all others.
  Result<> put(Seq key, const Commit& contents);
  // A reader that was killed inside a transaction would keep old pages from being used again.
  void drop_dead_readers();

  // "FILE: what".
  std::unexpected<Error> fail_file(std::string_view what) const;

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

  Store(std::filesystem::path folder, std::filesystem::path file, Access access);

  // store_open.cc
  Result<> attach();
  Result<> exclude_writers();
  Result<> open_env(unsigned flags);
  Result<> open_tables(unsigned flags);
  Result<> check_size() const;
  Result<> cover_last_page();
  std::uint64_t used_size() const;
  int fd() const;

  Result<> check(int code, std::string_view verb) const;
  Result<Txn> begin(Access access) const;
  Result<> commit(Txn txn) const;
  Result<Reading> read(MDB_dbi table) const;
  Result<Seq> key_of(const MDB_val& key) const;
  Result<std::uint64_t> records_sum(MDB_txn* txn) const;
  Result<> put_records(MDB_txn* txn, const std::vector<SideRecord>& records);

  std::filesystem::path folder_;
  std::filesystem::path file_;
  Access access_;
  Fd folder_lock_;  // Shared; held only where LMDB's own lock file cannot be written.
  std::unique_ptr<MDB_env, Close> env_;
  MDB_dbi main_ = 0;
  MDB_dbi batches_ = 0;
  MDB_dbi records_ = 0;
};

}  // namespace retick
