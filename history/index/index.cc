#include "history/index/index.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <ranges>

#include "history/indexer.h"

namespace retick::history {
namespace {

// Past this, blocks that the file lacks go without a filter and excerpts.
constexpr std::size_t kTailBytesMax = 128U << 20U;

bool is_same_file(const Fd& one, const Fd& other) {
  struct stat left{};
  struct stat right{};
  return ::fstat(one.get(), &left) == 0 && ::fstat(other.get(), &right) == 0 && left.st_ino == right.st_ino;
}

// Its summaries still cover what is left. But runs that it opened before the base are now earlier ones, without keys.
Block clip(Block block, const Base& base) {
  block.first = base.seq() + 1;
  block.run_before = std::min(base.state.last_run, block.last_run);
  block.earlier_runs = {0, std::to_underlying(base.state.last_run)};
  return block;
}

std::size_t first_block_not(const Index& index, auto before) {
  const auto numbers = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(index.size()));
  return std::ranges::partition_point(numbers, [&](std::size_t number) { return before(index[number]); }) -
         numbers.begin();
}

}  // namespace

const Block& Index::operator[](std::size_t number) const {
  if (number == 0 && clipped_) return *clipped_;
  const auto& stored = stored_->blocks;
  return number < stored.size() ? stored[number] : tail_[number - stored.size()]->block;
}

std::size_t Index::block_of(Seq seq) const {
  return first_block_not(*this, [&](const Block& block) { return block.last < seq; });
}

std::size_t Index::block_of(RunId run) const {
  return first_block_not(*this, [&](const Block& block) { return block.last_run < run; });
}

bool Index::may_hold(std::size_t number, std::span<const Subject> subjects, Traits traits) const {
  traits &= (*this)[number].traits;
  if (traits == 0) return false;
  return subjects.size() > kSubjectsMax || std::ranges::any_of(subjects, [&](Subject subject) {
           const std::optional<FilterLine> line = line_for(number, subject);
           return !line || line->may_hold(subject, traits);
         });
}

std::optional<FilterLine> Index::line_for(std::size_t number, Subject subject) const {
  if (number == 0 && clipped_) return std::nullopt;
  const auto& stored = stored_->blocks;
  if (number < stored.size()) {
    return read_filter_line(*file_, stored[number], line_of(subject, stored[number].filter_lines));
  }
  const std::vector<FilterLine>& filter = tail_[number - stored.size()]->filter;
  if (filter.empty()) return std::nullopt;
  return filter[line_of(subject, filter.size())];
}

std::optional<ExcerptWords> Index::excerpt(std::size_t number, Excerpt which) const {
  const auto& stored = stored_->blocks;
  if (number < stored.size()) return read_excerpt(*file_, stored[number], which);
  const std::optional<Excerpts>& excerpts = tail_[number - stored.size()]->excerpts;
  return excerpts ? std::optional((*excerpts)[std::to_underlying(which)]) : std::nullopt;
}

std::vector<MinuteCounts> Index::minutes(std::int64_t first, std::int64_t last) const {
  // Only a part of the base's own minute is kept.
  if (base_->exists()) first = std::max(first, minute_of(base_->state.now()) + 1);
  std::vector<MinuteCounts> found;
  const auto wanted = [&](const MinuteCounts& counts) { return first <= counts.minute && counts.minute <= last; };
  std::ranges::copy_if(stored_->minutes, std::back_inserter(found), wanted);
  for (const auto& built : tail_) std::ranges::copy_if(built->minutes, std::back_inserter(found), wanted);
  return found;
}

Result<Index> IndexCache::current(const Watch& watch) {
  const std::scoped_lock lock(mutex_);
  RETICK_LET(base, current_base(journal_, base_));
  if (base != base_) start_from(std::move(base));
  load();
  RETICK_LET(head, journal_.head());
  RETICK_TRY(summarise_tail(head.seq, watch));
  Index index;
  index.base_ = base_;
  index.file_ = file_;
  index.stored_ = stored_;
  index.tail_.assign(full_.begin(), full_.end());
  if (builder_.block().last >= builder_.block().first) {
    index.tail_.push_back(std::make_shared<BuiltBlock>(builder_.build()));
  }
  if (index.size() > 0 && index[0].first <= base_->seq()) index.clipped_ = clip(index[0], *base_);
  return index;
}

void IndexCache::start_from(std::shared_ptr<const Base> base) {
  base_ = std::move(base);
  file_ = std::make_shared<Fd>();
  stored_ = std::make_shared<StoredIndex>(Block::before(base_->head, base_->state.last_run));
  full_.clear();
  tail_bytes_ = 0;
  builder_ = BlockBuilder(stored_->origin);
}

// A file that has taken the place of the one in use is left alone until it has got as far.
void IndexCache::load() {
  if (journal_.folder().empty()) return;
  Fd file(::open(index_file(journal_.folder()).c_str(), O_RDONLY | O_CLOEXEC));
  const bool is_same = is_same_file(file, *file_);
  if (!file || (is_same && !stored_->behind(file))) return;
  auto loaded = is_same ? std::make_shared<StoredIndex>(*stored_) : std::make_shared<StoredIndex>(stored_->origin);
  loaded->load(file, journal_);
  if (loaded->last_block().last < stored_->last_block().last) return;
  file_ = std::make_shared<Fd>(std::move(file));
  stored_ = std::move(loaded);
  drop_stored_from_tail();
}

void IndexCache::drop_stored_from_tail() {
  const Block last = stored_->last_block();
  while (!full_.empty() && full_.front()->block.first <= last.last) {
    tail_bytes_ -= full_.front()->bytes();
    full_.pop_front();
  }
  if ((full_.empty() ? builder_.block() : full_.front()->block).first == last.last + 1) return;
  full_.clear();
  tail_bytes_ = 0;
  builder_ = BlockBuilder(last);
}

Result<> IndexCache::summarise_tail(Seq last, const Watch& watch) {
  for (const Seq begun = builder_.block().last;;) {
    watch.pass(builder_.block().last - begun, last - begun);
    RETICK_LET(is_full, builder_.fill(journal_, last, kBlockWeight));
    if (!is_full) return {};
    BuiltBlock built = builder_.build();
    if (tail_bytes_ > kTailBytesMax) built = {.block = built.block, .minutes = std::move(built.minutes)};
    tail_bytes_ += built.bytes();
    full_.push_back(std::make_shared<BuiltBlock>(std::move(built)));
    builder_ = BlockBuilder(builder_.block());
  }
}

}  // namespace retick::history
