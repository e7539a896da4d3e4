#include "journal/store.h"

#include <bit>
#include <cerrno>

#include "journal/raw.h"

namespace retick {
namespace {

// In LMDB's main table: the sum of the side records' checksums, which also shows one that is missing or repeated.
constexpr std::string_view kSumKey = "records.sum";

MDB_val val_of(ByteView bytes) { return {bytes.size(), const_cast<std::uint8_t*>(bytes.data())}; }
ByteView bytes_of(const MDB_val& val) { return {static_cast<const std::uint8_t*>(val.mv_data), val.mv_size}; }

std::uint64_t record_checksum(const MDB_val& key, const MDB_val& value) {
  return checksum_of(bytes_of(value), checksum_of(bytes_of(key)));
}

}  // namespace

std::unexpected<Error> Store::fail_file(std::string_view what) const { return fail("{}: {}", file_.string(), what); }

Result<> Store::check(int code, std::string_view verb) const {
  std::string_view hint;
  switch (code) {
    case MDB_SUCCESS:
      return {};
    case EIO:  // What LMDB makes of a short write.
      hint = "; the disk is full or failing";
      break;
    case ENOMEM:
      hint = "; it is damaged, or this process may not map 1 TiB of address space (ulimit -v)";
      break;
    case MDB_MAP_RESIZED:
    case MDB_INVALID:
    case MDB_VERSION_MISMATCH:
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_INCOMPATIBLE:
    case MDB_NOTFOUND:
      hint = "; it is damaged, or is not a retick journal";
      break;
    default:
      break;
  }
  return fail("cannot {} {}: {}{}", verb, file_.string(), mdb_strerror(code), hint);
}

Result<Store::Txn> Store::begin(Access access) const {
  const bool reads = access == Access::read;
  MDB_txn* txn = nullptr;
  RETICK_TRY(check(mdb_txn_begin(env_.get(), nullptr, reads ? MDB_RDONLY : 0, &txn), reads ? "read" : "write"));
  return Txn(txn);
}

Result<> Store::commit(Txn txn) const { return check(mdb_txn_commit(txn.release()), "write"); }

Result<Store::Reading> Store::read(MDB_dbi table) const {
  Result<Txn> txn = begin(Access::read);
  RETICK_TRY(txn);
  MDB_cursor* cursor = nullptr;
  RETICK_TRY(check(mdb_cursor_open(txn->get(), table, &cursor), "read"));
  return Reading{std::move(*txn), {cursor, Close()}};
}

Result<Seq> Store::key_of(const MDB_val& key) const {
  if (key.mv_size != sizeof(Seq)) return fail_file("the key of a batch is damaged");
  return std::byteswap(from_raw<Seq>(bytes_of(key)));
}

Result<> Store::walk(Seq from, bool forwards, const Visit& visit) const {
  const Result<Reading> reading = read(batches_);
  RETICK_TRY(reading);
  const Seq big_endian = std::byteswap(from);
  MDB_val key = val_of(raw_bytes(big_endian));
  MDB_val value{};
  const auto move = [&](MDB_cursor_op op) { return mdb_cursor_get(reading->cursor.get(), &key, &value, op); };

  int code = move(MDB_SET_RANGE);
  if (code == MDB_NOTFOUND && !forwards) code = move(MDB_LAST);
  for (; code == MDB_SUCCESS; code = move(forwards ? MDB_NEXT : MDB_PREV)) {
    const Result<Seq> seq = key_of(key);
    RETICK_TRY(seq);
    if (!visit(*seq, bytes_of(value))) return {};
  }
  return code == MDB_NOTFOUND ? Result<>() : check(code, "read");
}

Result<> Store::check_search(Seq last) const {
  constexpr std::size_t kKeysPerTxn = 4096;
  std::vector<Seq> keys;
  for (Seq from = 1; from <= last; from = keys.back() + 1) {
    keys.clear();
    RETICK_TRY(walk(from, true, [&](Seq key, ByteView) {
      keys.push_back(key);
      return key < last && keys.size() < kKeysPerTxn;
    }));
    if (keys.empty() || keys.back() < from) return fail_file(fmt::format("a search does not find event {}", from));

    const Result<Txn> txn = begin(Access::read);
    RETICK_TRY(txn);
    for (const Seq seq : keys) {
      const Seq big_endian = std::byteswap(seq);
      MDB_val key = val_of(raw_bytes(big_endian));
      MDB_val value{};
      if (mdb_get(txn->get(), batches_, &key, &value) != MDB_SUCCESS) {
        return fail_file(fmt::format("a search does not find event {}: the tree above its batch is damaged", seq));
      }
    }
  }
  return {};
}

Result<std::uint64_t> Store::records_sum(MDB_txn* txn) const {
  MDB_val key = val_of(as_bytes(kSumKey));
  MDB_val value{};
  const int code = mdb_get(txn, main_, &key, &value);
  if (code == MDB_NOTFOUND) return 0;
  RETICK_TRY(check(code, "read"));
  if (value.mv_size != sizeof(std::uint64_t)) return fail_file("the checksum of the stored credentials is damaged");
  return from_raw<std::uint64_t>(bytes_of(value));
}

Result<std::map<std::string, std::string>> Store::records() const {
  const Result<Reading> reading = read(records_);
  RETICK_TRY(reading);
  Result<std::uint64_t> sum = records_sum(reading->txn.get());
  RETICK_TRY(sum);

  std::map<std::string, std::string> found;
  MDB_val key{};
  MDB_val value{};
  int code = 0;
  while ((code = mdb_cursor_get(reading->cursor.get(), &key, &value, MDB_NEXT)) == MDB_SUCCESS) {
    *sum -= record_checksum(key, value);
    found.emplace(as_chars(bytes_of(key)), as_chars(bytes_of(value)));
  }
  if (code != MDB_NOTFOUND) RETICK_TRY(check(code, "read"));
  if (*sum != 0) return fail_file("the stored credentials do not match their checksum");
  return found;
}

Result<> Store::put_records(MDB_txn* txn, const std::vector<SideRecord>& records) {
  Result<std::uint64_t> sum = records_sum(txn);
  RETICK_TRY(sum);
  for (const SideRecord& record : records) {
    MDB_val key = val_of(as_bytes(record.key));
    MDB_val value{};
    if (const int code = mdb_get(txn, records_, &key, &value); code != MDB_NOTFOUND) {
      RETICK_TRY(check(code, "write"));
      *sum -= record_checksum(key, value);
      RETICK_TRY(check(mdb_del(txn, records_, &key, nullptr), "write"));
    }
    if (!record.value) continue;
    value = val_of(as_bytes(*record.value));
    *sum += record_checksum(key, value);
    RETICK_TRY(check(mdb_put(txn, records_, &key, &value, 0), "write"));
  }
  MDB_val key = val_of(as_bytes(kSumKey));
  MDB_val value = val_of(raw_bytes(*sum));
  return check(mdb_put(txn, main_, &key, &value, 0), "write");
}

Result<> Store::put(Seq key, const Commit& contents) {
  Result<Txn> txn = begin(Access::write);
  RETICK_TRY(txn);
  const Seq big_endian = std::byteswap(key);
  MDB_val stored_key = val_of(raw_bytes(big_endian));
  MDB_val value = val_of(contents.batch.view());
  RETICK_TRY(check(mdb_put(txn->get(), batches_, &stored_key, &value, MDB_APPEND), "write"));
  if (!contents.records.empty()) RETICK_TRY(put_records(txn->get(), contents.records));
  RETICK_TRY(commit(std::move(*txn)));
  return cover_last_page();
}

void Store::drop_dead_readers() { mdb_reader_check(env_.get(), nullptr); }

}  // namespace retick
