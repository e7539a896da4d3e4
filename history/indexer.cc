#include "history/indexer.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "history/base.h"
#include "history/index/index_file.h"

namespace retick {

using namespace history;

namespace {

// What one call does at most.
constexpr std::size_t kBlocksBuiltMax = 64;
constexpr std::size_t kFiltersCheckedMax = 4'096;
// At most one byte in this many is of pruned blocks.
constexpr std::uint64_t kPrunedShareMax = 4;

}  // namespace

class Indexer::Writer {
 public:
  Writer(Journal journal, std::size_t block_weight)
      : journal_(std::move(journal)), path_(index_file(journal_.folder())), block_weight_(block_weight) {}

  Result<bool> catch_up() {
    RETICK_LET(start, journal_.start());
    if (!file_ || start.head.seq != stored_.origin.last) RETICK_TRY(open());
    if (checked_ < stored_.blocks.size()) return check_filters();
    const Result<JournalHead> head = journal_.head();
    RETICK_TRY(head);
    for (std::size_t built = 0; built < kBlocksBuiltMax; ++built) {
      const Result<bool> full = builder_.fill(journal_, head->seq, block_weight_);
      if (!full || !*full) return full;
      if (!file_is_as_left()) return start_again();
      RETICK_TRY(append());
    }
    return true;
  }

 private:
  // Keeps the records that can be trusted.
  Result<> open() {
    Fd file(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!file) return fail_errno("open", path_);
    RETICK_LET(base, current_base(journal_, nullptr));
    file_ = Fd();
    stored_ = {.origin = Block::before(base->head, base->state.last_run)};
    stored_.load(file, journal_);
    RETICK_TRY(truncate(file, stored_.size));
    // Not at every prune, or copying would cost more than indexing.
    const std::uint64_t pruned = stored_.blocks.empty() ? stored_.size : stored_.blocks.front().record_at;
    if (pruned > stored_.size / kPrunedShareMax) {
      RETICK_TRY(cut_off(file, pruned));
      return open();
    }
    builder_ = BlockBuilder(stored_.last_block());
    checked_ = 0;
    file_ = std::move(file);
    return {};
  }

  // Readers that have the file open go on with the old one.
  Result<> cut_off(const Fd& file, std::uint64_t pruned) const {
    const std::filesystem::path shorter_path = path_.string() + ".new";
    const Fd shorter(::open(shorter_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (!shorter) return fail_errno("create", shorter_path);
    for (auto from = static_cast<off_t>(pruned); std::cmp_less(from, stored_.size);) {
      if (::sendfile(shorter.get(), file.get(), &from, stored_.size - from) > 0) continue;
      const auto failure = fail_errno("write", shorter_path);
      ::unlink(shorter_path.c_str());
      return failure;
    }
    if (::rename(shorter_path.c_str(), path_.c_str()) != 0) return fail_errno("replace", path_);
    return {};
  }

  Result<> truncate(const Fd& file, std::uint64_t size) const {
    if (::ftruncate(file.get(), static_cast<off_t>(size)) != 0) return fail_errno("truncate", path_);
    return {};
  }

  bool start_again() {
    file_ = Fd();
    return true;
  }

  // Readers get past a damaged filter or excerpt by reading its block. Building it again spares them that.
  Result<bool> check_filters() {
    for (const std::size_t end = std::min(stored_.blocks.size(), checked_ + kFiltersCheckedMax); checked_ < end;
         ++checked_) {
      if (is_intact(file_, stored_.blocks[checked_])) continue;
      RETICK_TRY(truncate(file_, stored_.blocks[checked_].record_at));
      return start_again();
    }
    return true;
  }

  // Not so if it was deleted or cut, or a write failed half way.
  bool file_is_as_left() const {
    std::error_code error;
    return std::filesystem::file_size(path_, error) == stored_.size && !stored_.behind(file_);
  }

  Result<> append() {
    RETICK_TRY(write_all(file_, stored_.encode(builder_), path_));
    stored_.load(file_, journal_);
    if (stored_.last_block().last != builder_.block().last) return fail("cannot read back {}", path_.string());
    checked_ = stored_.blocks.size();
    builder_ = BlockBuilder(builder_.block());
    return {};
  }

  Journal journal_;
  std::filesystem::path path_;
  std::size_t block_weight_;
  Fd file_;
  StoredIndex stored_;
  std::size_t checked_ = 0;  // The blocks whose filters are known to be intact.
  BlockBuilder builder_;
};

Indexer::Indexer(Journal journal, std::size_t block_weight)
    : writer_(std::make_unique<Writer>(std::move(journal), block_weight)) {}

Indexer::~Indexer() = default;

Result<bool> Indexer::catch_up() { return writer_->catch_up(); }

}  // namespace retick
