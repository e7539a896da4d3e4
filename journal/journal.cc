#include "journal/journal.h"

#include <algorithm>
#include <cstring>

#include "base/time_text.h"
#include "journal/export/export_file.h"
#include "journal/source.h"
#include "journal/way_back.h"
#include "journal/witness.h"

namespace retick {
namespace {

// Small enough to be still in the cache when it is hashed and read.
constexpr std::size_t kReadAheadBytes = 256 << 10;

constexpr std::string_view kNotKept = "no longer kept: ";

// A damaged size could reach past the end of the file. The header alone then lets Batch::decode say what is wrong.
ByteView safe_part(ByteView value) {
  const bool agrees = value.size() < sizeof(BatchHeader) || BatchHeader::of(value).stored_size() == value.size();
  return agrees ? value : value.first(sizeof(BatchHeader));
}

std::string batch_name(Seq first, Seq last) {
  return first == 0 ? fmt::format("the batch that ends with event {}", last)
                    : fmt::format("the batch of events {} to {}", first, last);
}

}  // namespace

std::unexpected<Error> fail_not_kept(const JournalStart& start) {
  return fail("{}this journal begins at {}, with event {}", kNotKept, format_instant(start.time), start.head.seq + 1);
}

bool is_not_kept(const Error& error) { return error.message.starts_with(kNotKept); }

BatchCursor::BatchCursor(std::shared_ptr<const BatchSource> source, bool forwards, Seq from, Seq to)
    : source_(std::move(source)), forwards_(forwards), wanted_(from), to_(to) {}

Result<const Batch*> BatchCursor::next() {
  if (forwards_ ? wanted_ > to_ : (wanted_ < to_ || wanted_ == 0)) return nullptr;
  if (taken_ == copied_.size()) RETICK_TRY(read_ahead());
  if (copied_.empty()) return nullptr;
  RETICK_TRY(take(copied_[taken_]));
  ++taken_;
  wanted_ = forwards_ ? batch_.header.last() + 1 : batch_.header.first - 1;
  return &batch_;
}

// Copies twice as many batches as the last time, so that a look-up pays for one and a scan for few transactions.
Result<> BatchCursor::read_ahead() {
  const std::size_t batches_max = std::max<std::size_t>(1, 2 * copied_.size());
  copied_.clear();
  taken_ = 0;
  std::size_t used = 0;
  const Result<JournalStart> start = source_->walk(wanted_, forwards_, [&](Seq key, ByteView value) {
    value = safe_part(value);
    copied_.push_back({key, used, value.size()});
    used += value.size() / 8 + 1;
    if (words_.size() < used) words_.resize(used);
    std::memcpy(&words_[copied_.back().word], value.data(), value.size());
    return copied_.size() < batches_max && used * 8 < kReadAheadBytes && (forwards_ ? key < to_ : key > to_);
  });
  const Result<> placed = start ? place_after(*start) : std::unexpected(start.error());
  if (!placed) copied_.clear();
  return placed;
}

// Drops what was read if it is not what was wanted, because that lies before the start.
Result<> BatchCursor::place_after(const JournalStart& start) {
  start_ = start;
  if (wanted_ > start.head.seq) return {};
  if (forwards_ && wanted_ == kFirstSeq) {
    if (to_ <= start.head.seq) copied_.clear();
    if (!copied_.empty()) wanted_ = start.head.seq + 1;
    return {};
  }
  copied_.clear();
  const bool at_its_end = !forwards_ && to_ == kFirstSeq && batch_.header.count != 0;
  return at_its_end ? Result<>() : fail_not_kept(start);
}

Result<> BatchCursor::take(const Copied& copied) {
  const ByteView stored(reinterpret_cast<const std::uint8_t*>(&words_[copied.word]), copied.size);
  const BatchHeader before = batch_.header;
  const bool begun = before.count != 0;
  Result<Batch> batch = Batch::decode(stored);
  if (!batch) {
    Seq first = forwards_ && (begun || wanted_ == start_.head.seq + 1) ? wanted_ : 0;
    if (first == 0 && stored.size() >= sizeof(BatchHeader) && BatchHeader::of(stored).last() == copied.key) {
      first = BatchHeader::of(stored).first;
    }
    const std::string what = fmt::format("{} cannot be read: {}", batch_name(first, copied.key), batch.error().message);
    return what.ends_with(kUseNewer) ? source_->fail_file(what) : source_->fail_damaged(what);
  }

  const BatchHeader& header = batch->header;
  const auto fail_batch = [&](std::string_view what) {
    return source_->fail_damaged(fmt::format("{} {}", batch_name(header.first, header.last()), what));
  };
  if (header.last() != copied.key) return fail_batch("is stored under a damaged key");
  if (header.first > wanted_ || (header.last() < wanted_ && (forwards_ || begun))) {
    return fail_batch(fmt::format("is where event {} should be: that is missing", wanted_));
  }
  if (begun && !(forwards_ ? header.follows(before.head()) : before.follows(header.head()))) {
    return fail_batch(forwards_ ? "is not chained to the one before it" : "is not chained to the one after it");
  }
  if (header.first == start_.head.seq + 1 && !header.follows(start_.head)) {
    return fail_batch(start_.has_base() ? "is not chained to the base" : "does not begin a chain");
  }
  batch_ = std::move(*batch);
  return {};
}

Result<Journal> Journal::open(const std::filesystem::path& path) {
  if (std::error_code unknown; std::filesystem::is_regular_file(path, unknown)) {
    Result<std::shared_ptr<const BatchSource>> source = open_export(path);
    RETICK_TRY(source);
    return Journal(std::move(*source));
  }
  const Result<bool> found = has_journal(path);
  RETICK_TRY(found);
  if (!*found)
    return fail(
        "there is no journal in {}: no server has run on that data folder (of an archive, name one of its files)",
        path.string());
  Result<std::shared_ptr<Store>> store = open_whole_store(path, Store::Access::read);
  RETICK_TRY(store);
  return Journal(std::move(*store));
}

const std::filesystem::path& Journal::folder() const { return source_->folder(); }

bool Journal::is_redacted() const { return source_->is_redacted(); }

Result<JournalStart> Journal::start() const { return source_->start(); }
Result<JournalBase> Journal::open_base() const { return source_->open_base(); }

Result<JournalHead> Journal::head() const {
  BatchCursor cursor = backwards();
  const Result<const Batch*> last = cursor.next();
  RETICK_TRY(last);
  return *last != nullptr ? (*last)->header.head() : cursor.start_.head;
}

bool Journal::end_is_witnessed() const { return folder().empty() || read_end_mark(folder()).has_value(); }

BatchCursor Journal::forwards(Seq from, Seq to) const { return {source_, true, from, to}; }
BatchCursor Journal::backwards(Seq from, Seq to) const { return {source_, false, from, to}; }

Result<std::map<std::string, std::string>> Journal::side_records() const { return source_->records(); }

Result<StoredBatch> Journal::stored_batch(Seq seq) const {
  StoredBatch stored;
  const Result<JournalStart> start = source_->walk(seq, true, [&](Seq key, ByteView value) {
    stored = {key, Bytes(safe_part(value))};
    return false;
  });
  RETICK_TRY(start);
  if (start->has_base() && seq <= start->head.seq) return fail_not_kept(*start);
  if (stored.last == 0) return source_->fail_file(fmt::format("there is no event {}", seq));
  return stored;
}

Result<> Journal::check_search(Seq last) const { return source_->check_search(last); }

Result<> Journal::check_base() const { return source_->check_base(); }

}  // namespace retick
