#include "journal/store.h"

#include <bit>
#include <cerrno>

#include "journal/base.h"
#include "journal/crash_guard.h"
#include "journal/raw.h"
#include "journal/way_back.h"

namespace retick {
namespace {

// In LMDB's main table: the sum of the side records' checksums, which also shows one that is missing or repeated.
constexpr std::string_view kSumKey = "records.sum";

// There too, once the journal has been cut.
constexpr std::string_view kStartKey = "start";

struct StoredStart {
  JournalStart start;
  std::uint64_t checksum = 0;
};

MDB_val val_of(ByteView bytes) { return {bytes.size(), const_cast<std::uint8_t*>(bytes.data())}; }
ByteView bytes_of(const MDB_val& val) { return {static_cast<const std::uint8_t*>(val.mv_data), val.mv_size}; }

std::uint64_t record_checksum(const MDB_val& key, const MDB_val& value) {
  return checksum_of(bytes_of(value), checksum_of(bytes_of(key)));
}

}  // namespace

Result<> Store::check(int code, std::string_view verb) const {
  std::string hint;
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
      hint = fmt::format("; it is damaged, or is not a retick journal; {}", kWayBack);
      break;
    default:
      break;
  }
  return fail("cannot {} {}: {}{}", verb, file().string(), mdb_strerror(code), hint);
}

Result<Store::Txn> Store::begin(Access access) const {
  const bool reads = access == Access::read;
  MDB_txn* txn = nullptr;
  RETICK_TRY(check(mdb_txn_begin(env_.get(), nullptr, reads ? MDB_RDONLY : 0, &txn), reads ? "read" : "write"));
  return Txn(txn);
}

Result<> Store::commit(Txn txn) const { return check(mdb_txn_commit(txn.release()), "write"); }

Result<> Store::write(const std::function<Result<>(MDB_txn*)>& change) {
  const InsideStore inside(crash_message_);
  const std::scoped_lock lock(writing_);
  Result<Txn> txn = begin(Access::write);
  RETICK_TRY(txn);
  RETICK_TRY(change(txn->get()));
  RETICK_TRY(commit(std::move(*txn)));
  return cover_last_page();
}

Result<Store::Reading> Store::read(MDB_dbi table) const {
  Result<Txn> txn = begin(Access::read);
  RETICK_TRY(txn);
  MDB_cursor* cursor = nullptr;
  RETICK_TRY(check(mdb_cursor_open(txn->get(), table, &cursor), "read"));
  return Reading{std::move(*txn), {cursor, Close()}};
}

Result<Seq> Store::key_of(const MDB_val& key) const {
  if (key.mv_size != sizeof(Seq)) return fail_damaged("the key of a batch is damaged");
  return std::byteswap(from_raw<Seq>(bytes_of(key)));
}

Result<JournalStart> Store::start_in(MDB_txn* txn) const {
  MDB_val key = val_of(as_bytes(kStartKey));
  MDB_val value{};
  const int code = mdb_get(txn, main_, &key, &value);
  if (code == MDB_NOTFOUND) return {};
  RETICK_TRY(check(code, "read"));
  if (value.mv_size == sizeof(StoredStart)) {
    const auto stored = from_raw<StoredStart>(bytes_of(value));
    if (stored.checksum == checksum_before_end(stored)) return stored.start;
  }
  return fail_damaged("the note of where it begins is damaged");
}

Result<JournalStart> Store::walk(Seq from, bool forwards, const Visit& visit) const {
  const InsideStore inside(crash_message_);
  const Result<Reading> reading = read(batches_);
  RETICK_TRY(reading);
  Result<JournalStart> begins = start_in(reading->txn.get());
  RETICK_TRY(begins);
  const Seq big_endian = std::byteswap(forwards ? std::max(from, begins->head.seq + 1) : from);
  MDB_val key = val_of(raw_bytes(big_endian));
  MDB_val value{};
  const auto move = [&](MDB_cursor_op op) { return mdb_cursor_get(reading->cursor.get(), &key, &value, op); };

  int code = move(MDB_SET_RANGE);
  if (code == MDB_NOTFOUND && !forwards) code = move(MDB_LAST);
  for (; code == MDB_SUCCESS; code = move(forwards ? MDB_NEXT : MDB_PREV)) {
    const Result<Seq> seq = key_of(key);
    RETICK_TRY(seq);
    const bool pruned = !forwards && begins->has_base() && *seq <= begins->head.seq;
    if (pruned || !visit(*seq, bytes_of(value))) return begins;
  }
  if (code != MDB_NOTFOUND) RETICK_TRY(check(code, "read"));
  return begins;
}

// The files of a base go soon after the start moves past it, so a failure counts only if it has not moved.
Result<JournalBase> Store::open_base() const {
  for (Result<JournalStart> begins = start();;) {
    RETICK_TRY(begins);
    if (!begins->has_base()) return {};
    Result<JournalBase> base = read_base(folder(), *begins);
    if (base) return base;
    const JournalStart tried = *begins;
    begins = start();
    if (begins == tried) return base;
  }
}

Result<> Store::check_base() const {
  const Result<JournalStart> begins = start();
  RETICK_TRY(begins);
  const Result<> sound = begins->has_base() ? check_base_copies(folder(), *begins) : Result<>();
  return start() == *begins ? sound : Result<>();
}

Result<> Store::check_search(Seq last) const {
  const InsideStore inside(crash_message_);
  constexpr std::size_t kKeysPerTxn = 4096;
  std::vector<Seq> keys;
  for (Seq from = 1; from <= last; from = keys.back() + 1) {
    keys.clear();
    const Result<JournalStart> begins = walk(from, true, [&](Seq key, ByteView) {
      keys.push_back(key);
      return key < last && keys.size() < kKeysPerTxn;
    });
    RETICK_TRY(begins);
    if (begins->head.seq >= last) break;
    if (keys.empty() || keys.back() < from) return fail_damaged(fmt::format("a search does not find event {}", from));

    const Result<Txn> txn = begin(Access::read);
    RETICK_TRY(txn);
    const Result<JournalStart> begins_now = start_in(txn->get());
    RETICK_TRY(begins_now);
    for (const Seq seq : keys) {
      if (seq <= begins_now->head.seq) continue;
      const Seq big_endian = std::byteswap(seq);
      MDB_val key = val_of(raw_bytes(big_endian));
      MDB_val value{};
      if (mdb_get(txn->get(), batches_, &key, &value) != MDB_SUCCESS) {
        return fail_damaged(fmt::format("a search does not find event {}: the tree above its batch is damaged", seq));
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
  if (value.mv_size != sizeof(std::uint64_t)) return fail_damaged("the checksum of the stored credentials is damaged");
  return from_raw<std::uint64_t>(bytes_of(value));
}

Result<std::map<std::string, std::string>> Store::records() const {
  const InsideStore inside(crash_message_);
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
  if (*sum != 0) return fail_damaged("the stored credentials do not match their checksum");
  return found;
}

// 0 if there is no batch before the start.
Result<Seq> Store::first_pruned_key(MDB_txn* txn) const {
  RETICK_LET(begins, start_in(txn));
  MDB_cursor* opened = nullptr;
  RETICK_TRY(check(mdb_cursor_open(txn, batches_, &opened), "read"));
  const std::unique_ptr<MDB_cursor, Close> cursor(opened);
  MDB_val key{};
  MDB_val value{};
  const int code = mdb_cursor_get(opened, &key, &value, MDB_FIRST);
  if (code == MDB_NOTFOUND) return 0;
  RETICK_TRY(check(code, "read"));
  RETICK_LET(first, key_of(key));
  return first <= begins.head.seq ? first : 0;
}

Result<bool> Store::has_batches_before_start() const {
  const InsideStore inside(crash_message_);
  const Result<Txn> txn = begin(Access::read);
  RETICK_TRY(txn);
  const Result<Seq> first = first_pruned_key(txn->get());
  RETICK_TRY(first);
  return *first != 0;
}

Result<std::uint64_t> Store::batch_bytes() const {
  const InsideStore inside(crash_message_);
  const Result<Txn> txn = begin(Access::read);
  RETICK_TRY(txn);
  MDB_stat pages{};
  RETICK_TRY(check(mdb_stat(txn->get(), batches_, &pages), "read"));
  return (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) * pages.ms_psize;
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

Result<> Store::put(std::span<const KeyedBatch> batches, const std::vector<SideRecord>& records) {
  return write([&](MDB_txn* txn) -> Result<> {
    for (const KeyedBatch& batch : batches) {
      const Seq big_endian = std::byteswap(batch.key);
      MDB_val key = val_of(raw_bytes(big_endian));
      MDB_val value = val_of(batch.bytes);
      RETICK_TRY(check(mdb_put(txn, batches_, &key, &value, MDB_APPEND), "write"));
    }
    return records.empty() ? Result<>() : put_records(txn, records);
  });
}

Result<> Store::move_start(const JournalStart& start) {
  StoredStart stored{start};
  stored.checksum = checksum_before_end(stored);
  return write([&](MDB_txn* txn) {
    MDB_val key = val_of(as_bytes(kStartKey));
    MDB_val value = val_of(raw_bytes(stored));
    return check(mdb_put(txn, main_, &key, &value, 0), "write");
  });
}

Result<bool> Store::drop_before_start(std::size_t bytes_max) {
  const auto drop = [&](MDB_txn* txn) -> Result<> {
    // Deleting leaves pages unwritten, and a kill right after the commit must not leave the file looking cut short.
    constexpr std::uint64_t kSpareBytes = 128 << 10;
    RETICK_TRY(cover_last_page(kSpareBytes));
    // A small batch takes as long to delete as a page of a large one.
    constexpr std::size_t kBatchBytesMin = 1 << 10;
    for (std::size_t dropped = 0; dropped < bytes_max;) {
      const Result<Seq> first = first_pruned_key(txn);
      RETICK_TRY(first);
      if (*first == 0) break;
      const Seq big_endian = std::byteswap(*first);
      MDB_val key = val_of(raw_bytes(big_endian));
      MDB_val value{};
      RETICK_TRY(check(mdb_get(txn, batches_, &key, &value), "write"));
      dropped += std::max(value.mv_size, kBatchBytesMin);
      RETICK_TRY(check(mdb_del(txn, batches_, &key, nullptr), "write"));
    }
    return {};
  };
  RETICK_TRY(write(drop));
  return has_batches_before_start();
}

Result<> Store::sync() { return check(mdb_env_sync(env_.get(), 1), "sync"); }

void Store::drop_dead_readers() { mdb_reader_check(env_.get(), nullptr); }

}  // namespace retick
