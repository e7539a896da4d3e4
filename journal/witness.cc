#include "journal/witness.h"

#include <unistd.h>

#include <tuple>

#include "journal/base.h"
#include "journal/journal.h"
#include "journal/raw.h"
#include "journal/snapshots.h"
#include "journal/way_back.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

struct EndMark {
  Seq seq = 0;
  std::uint64_t checksum = 0;
};

}  // namespace

void write_end_mark(const Fd& file, Seq seq) {
  const EndMark mark{seq, checksum_of(raw_bytes(seq))};
  // A failure only leaves the mark behind, which it is allowed to be.
  std::ignore = pwrite(file.get(), &mark, sizeof mark, 0);
}

Result<> replace_end_mark(const fs::path& data, Seq seq) {
  return replace_file(end_mark_file(data), as_chars(raw_bytes(EndMark{seq, checksum_of(raw_bytes(seq))})));
}

std::optional<Seq> read_end_mark(const fs::path& data) {
  const Result<std::string> bytes = read_file(end_mark_file(data));
  if (!bytes || bytes->size() != sizeof(EndMark)) return std::nullopt;
  const auto mark = from_raw<EndMark>(as_bytes(*bytes));
  return mark.checksum == checksum_of(raw_bytes(mark.seq)) ? std::optional(mark.seq) : std::nullopt;
}

bool is_backup(const fs::path& data) { return access(backup_mark_file(data).c_str(), F_OK) == 0; }

Result<bool> has_journal(const fs::path& data) {
  // The signs are looked for first: a first start makes them after the journal.
  const fs::path file = journal_file(data);
  fs::path sign;
  for (const fs::path& path :
       {base_folder(data), fs::path(file.string() + "-lock"), end_mark_file(data), snapshot_folder(data)}) {
    if (access(path.c_str(), F_OK) == 0) sign = path;
  }
  if (access(file.c_str(), F_OK) == 0) return true;
  if (errno != ENOENT) return fail_errno("open", file);
  if ((sign.empty() || sign == base_folder(data)) && access(staging_folder(data).c_str(), F_OK) == 0) {
    return fail("{} holds a backup or restore that is not finished; if it was interrupted, run it again",
                data.string());
  }
  if (sign.empty()) return false;
  return fail("{} is missing, but {} shows that there was one; {}", file.string(), sign.string(), kWayBack);
}

Result<std::shared_ptr<Store>> open_whole_store(const fs::path& data, Store::Access access) {
  // The witnesses are read first, since a running server may move on.
  Seq seen = read_end_mark(data).value_or(0);
  fs::path witness = end_mark_file(data);
  const Result<std::vector<Seq>> snapshots = list_snapshots(data);
  RETICK_TRY(snapshots);
  if (!snapshots->empty() && snapshots->back() > seen) {
    seen = snapshots->back();
    witness = snapshot_file(data, seen);
  }

  Result<std::shared_ptr<Store>> store = Store::open(data, access);
  RETICK_TRY(store);
  Seq end = 0;
  const Result<JournalStart> start = (*store)->walk(kLastSeq, false, [&](Seq key, ByteView) {
    end = key;
    return false;
  });
  RETICK_TRY(start);
  end = std::max(end, start->head.seq);
  if (end >= seen) return store;
  return fail("{} has lost events {} to {}, which {} shows were synced: it is damaged, or is an older copy; {}",
              journal_file(data).string(), end + 1, seen, witness.string(), kWayBack);
}

}  // namespace retick
