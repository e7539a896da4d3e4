#include "journal/care/remains.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "journal/base.h"
#include "journal/snapshots.h"
#include "journal/store.h"
#include "journal/witness.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

class StretchSource final : public BatchSource {
 public:
  StretchSource(Stretch stretch, std::shared_ptr<const void> mapping, std::vector<KeyedBatch> batches,
                std::map<std::string, std::string> records)
      : BatchSource({}, "what is left of the journal"),
        stretch_(std::move(stretch)),
        mapping_(std::move(mapping)),
        batches_(std::move(batches)),
        records_(std::move(records)) {}

  Result<JournalStart> walk(Seq from, bool forwards, const Visit& visit) const override {
    walk_batches(batches_, from, forwards, visit);
    return stretch_.start;
  }

  Result<JournalBase> open_base() const override {
    if (!stretch_.start.has_base()) return {};
    RETICK_LET(snapshot, SnapshotReader::open(stretch_.snapshot));
    return JournalBase{stretch_.start, std::move(snapshot).chunks()};
  }

  Result<std::map<std::string, std::string>> records() const override { return records_; }

 private:
  Stretch stretch_;
  std::shared_ptr<const void> mapping_;
  std::vector<KeyedBatch> batches_;
  std::map<std::string, std::string> records_;
};

// By the event that their names give.
std::multimap<Seq, fs::path> snapshots_in(const fs::path& folder) {
  std::multimap<Seq, fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    Seq seq = 0;
    std::from_chars(name.data(), name.data() + name.size(), seq);
    if (seq != 0 && name.ends_with(".snapshot")) found.emplace(seq, entry->path());
  }
  return found;
}

}  // namespace

Result<Remains> Remains::scan(const fs::path& data) {
  Remains remains;
  remains.known_.last = read_end_mark(data).value_or(0);
  RETICK_TRY(remains.map(journal_file(data)));
  remains.find_batches();
  remains.find_stretches(data);
  return remains;
}

Result<> Remains::map(const fs::path& file) {
  const Fd fd(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd && errno == ENOENT) return {};
  struct stat status{};
  if (!fd || fstat(fd.get(), &status) != 0) return fail_errno("read", file);
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd.get(), 0);
  if (start == MAP_FAILED) return fail_errno("read", file);
  mapping_ = std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); });
  file_ = {static_cast<const std::uint8_t*>(start), size};
  return {};
}

void Remains::find_batches() {
  // LMDB aligns every value to 8, since all keys and values are multiples of 8 long.
  for (std::size_t offset = 0; offset < file_.size();) {
    const std::optional<ByteView> stored = batch_at(file_.subspan(offset));
    const bool sound = stored && Batch::decode(*stored);
    if (sound) batches_.push_back({BatchHeader::of(*stored).first, 0, *stored});
    offset += sound ? stored->size() : 8;
  }
  std::ranges::sort(batches_, {}, &Found::first);
  for (Found& batch : batches_ | std::views::reverse) {
    const JournalHead head = BatchHeader::of(batch.bytes).head();
    const Found* next = successor_of(head);
    batch.reach = next != nullptr ? next->reach : head.seq;
    known_.last = std::max(known_.last, head.seq);
  }
}

// A commit that failed has a successor's place, but none of its own; the one that replaced it has the later epoch.
const Remains::Found* Remains::successor_of(const JournalHead& head) const {
  const auto rank = [](const Found& batch) {
    const BatchHeader header = BatchHeader::of(batch.bytes);
    return std::pair(batch.reach == header.last() ? 0 : batch.reach, header.epoch);
  };
  const Found* best = nullptr;
  for (const Found& batch : std::ranges::equal_range(batches_, head.seq + 1, {}, &Found::first)) {
    if (BatchHeader::of(batch.bytes).follows(head) && (best == nullptr || rank(batch) > rank(*best))) best = &batch;
  }
  return best;
}

void Remains::find_stretches(const fs::path& data) {
  std::multimap<Seq, fs::path> files = snapshots_in(base_folder(data));
  if (!files.empty()) known_.first = files.begin()->first + 1;
  files.merge(snapshots_in(snapshot_folder(data)));

  if (successor_of({}) != nullptr) add_stretch({}, {});
  for (const auto& [seq, path] : files) {
    known_.last = std::max(known_.last, seq);
    Result<SnapshotReader> file = SnapshotReader::open(path);
    if (!file) continue;
    const JournalStart start{file->header().head, file->header().time};
    if (start.head.seq == seq && check_chunks(std::move(*file).chunks())) add_stretch(start, path);
  }
}

void Remains::add_stretch(const JournalStart& start, const fs::path& snapshot) {
  const Found* first = successor_of(start.head);
  stretches_.push_back({start, snapshot, first != nullptr ? first->reach : start.head.seq});
}

Journal Remains::journal_of(const Stretch& stretch, std::map<std::string, std::string> records) const {
  std::vector<KeyedBatch> chain;
  for (JournalHead head = stretch.start.head; const Found* next = successor_of(head);) {
    head = BatchHeader::of(next->bytes).head();
    chain.push_back({head.seq, next->bytes});
  }
  return Journal(std::make_shared<StretchSource>(stretch, mapping_, std::move(chain), std::move(records)));
}

Result<std::uint64_t> Remains::write_batches(const SeqRange& range, const fs::path& file) const {
  RETICK_LET(draft, DraftFile::create(file, file.string() + ".tmp"));
  std::uint64_t events = 0;
  Seq written = range.first - 1;
  for (const Found& batch : batches_) {
    const BatchHeader header = BatchHeader::of(batch.bytes);
    if (header.first <= written || header.last() > range.last) continue;
    RETICK_TRY(draft.write(batch.bytes));
    events += header.count;
    written = header.last();
  }
  if (events > 0) RETICK_TRY(draft.publish());
  return events;
}

Result<std::map<std::string, std::string>> read_side_records(const fs::path& data) {
  RETICK_LET(store, Store::open(data, Store::Access::read));
  return store->records();
}

}  // namespace retick
