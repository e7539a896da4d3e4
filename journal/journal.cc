#include "journal/journal.h"

#include <algorithm>
#include <cstring>

#include "journal/store.h"
#include "journal/witness.h"

namespace retick {
namespace {

// Small enough to be still in the cache when it is hashed and read.
constexpr std::size_t kReadAheadBytes = 256 << 10;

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

BatchCursor::BatchCursor(std::shared_ptr<const Store> store, bool forwards, Seq from, Seq to)
    : store_(std::move(store)), forwards_(forwards), wanted_(from), to_(to) {}

Result<const Batch*> BatchCursor::next() {
  if (forwards_ ? wanted_ > to_ : wanted_ < to_) return nullptr;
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
  return store_->walk(wanted_, forwards_, [&](Seq key, ByteView value) {
    value = safe_part(value);
    copied_.push_back({key, used, value.size()});
    used += value.size() / 8 + 1;
    if (words_.size() < used) words_.resize(used);
    std::memcpy(&words_[copied_.back().word], value.data(), value.size());
    return copied_.size() < batches_max && used * 8 < kReadAheadBytes && (forwards_ ? key < to_ : key > to_);
  });
}

Result<> BatchCursor::take(const Copied& copied) {
  const ByteView stored(reinterpret_cast<const std::uint8_t*>(&words_[copied.word]), copied.size);
  const BatchHeader before = batch_.header;
  const bool begun = before.count != 0;
  Result<Batch> batch = Batch::decode(stored);
  if (!batch) {
    Seq first = forwards_ && (begun || wanted_ == 1) ? wanted_ : 0;
    if (first == 0 && stored.size() >= sizeof(BatchHeader) && BatchHeader::of(stored).last() == copied.key) {
      first = BatchHeader::of(stored).first;
    }
    return store_->fail_file(
        fmt::format("{} cannot be read: {}", batch_name(first, copied.key), batch.error().message));
  }

  const BatchHeader& header = batch->header;
  const auto fail_batch = [&](std::string_view what) {
    return store_->fail_file(fmt::format("{} {}", batch_name(header.first, header.last()), what));
  };
  if (header.last() != copied.key) return fail_batch("is stored under a damaged key");
  if (header.first > wanted_ || (header.last() < wanted_ && (forwards_ || begun))) {
    return fail_batch(fmt::format("is where event {} should be: that is missing", wanted_));
  }
  if (begun && !(forwards_ ? header.follows(before.head()) : before.follows(header.head()))) {
    return fail_batch(forwards_ ? "is not chained to the one before it" : "is not chained to the one after it");
  }
  if (header.first == 1 && !header.follows({})) return fail_batch("does not begin a chain");
  batch_ = std::move(*batch);
  return {};
}

Result<Journal> Journal::open(const std::filesystem::path& data) {
  const Result<bool> found = has_journal(data);
  RETICK_TRY(found);
  if (!*found) return fail("there is no journal in {}: no server has run on that data folder", data.string());
  Result<std::shared_ptr<Store>> store = open_whole_store(data, Store::Access::read);
  RETICK_TRY(store);
  return Journal(std::move(*store));
}

const std::filesystem::path& Journal::folder() const { return store_->folder(); }

Result<JournalHead> Journal::head() const {
  BatchCursor cursor = backwards();
  const Result<const Batch*> last = cursor.next();
  RETICK_TRY(last);
  return *last != nullptr ? (*last)->header.head() : JournalHead();
}

bool Journal::end_is_witnessed() const { return read_end_mark(folder()).has_value(); }

BatchCursor Journal::forwards(Seq from, Seq to) const { return {store_, true, std::max<Seq>(from, 1), to}; }
BatchCursor Journal::backwards(Seq from, Seq to) const { return {store_, false, from, std::max<Seq>(to, 1)}; }

Result<std::map<std::string, std::string>> Journal::side_records() const { return store_->records(); }

Result<StoredBatch> Journal::stored_batch(Seq seq) const {
  StoredBatch stored;
  RETICK_TRY(store_->walk(seq, true, [&](Seq key, ByteView value) {
    stored = {key, Bytes(safe_part(value))};
    return false;
  }));
  if (stored.last == 0) return store_->fail_file(fmt::format("there is no event {}", seq));
  return stored;
}

Result<> Journal::check_search(Seq last) const { return store_->check_search(last); }

}  // namespace retick
