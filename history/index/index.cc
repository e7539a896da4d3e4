#include "history/index/index.h"

#include <fcntl.h>

#include <ranges>

#include "history/indexer.h"

namespace retick::history {
namespace {

// Past 64 MiB, blocks that the file lacks go without a filter.
constexpr std::size_t kTailFilterLinesMax = 1U << 20U;

std::size_t first_block_not(const Index& index, auto before) {
  const auto numbers = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(index.size()));
  return std::ranges::partition_point(numbers, [&](std::size_t number) { return before(index[number]); }) -
         numbers.begin();
}

}  // namespace

const Block& Index::operator[](std::size_t number) const {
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
  const auto& stored = stored_->blocks;
  if (number < stored.size()) {
    return read_filter_line(file_, stored[number], line_of(subject, stored[number].filter_lines));
  }
  const std::vector<FilterLine>& filter = tail_[number - stored.size()]->filter;
  if (filter.empty()) return std::nullopt;
  return filter[line_of(subject, filter.size())];
}

std::vector<MinuteCounts> Index::minutes(std::int64_t first, std::int64_t last) const {
  std::vector<MinuteCounts> found;
  const auto wanted = [&](const MinuteCounts& counts) { return first <= counts.minute && counts.minute <= last; };
  std::ranges::copy_if(stored_->minutes, std::back_inserter(found), wanted);
  for (const auto& built : tail_) std::ranges::copy_if(built->minutes, std::back_inserter(found), wanted);
  return found;
}

Result<Index> IndexCache::current() {
  const std::scoped_lock lock(mutex_);
  Index index;
  // Opened anew, since it may have been rebuilt. If it cannot be, it reads as empty.
  index.file_ = Fd(::open(index_file(journal_.folder()).c_str(), O_RDONLY | O_CLOEXEC));
  if (stored_->behind(index.file_)) load(index.file_);
  const Result<JournalHead> head = journal_.head();
  RETICK_TRY(head);
  RETICK_TRY(summarise_tail(head->seq));
  index.stored_ = stored_;
  index.tail_.assign(full_.begin(), full_.end());
  if (builder_.block().last >= builder_.block().first) {
    index.tail_.push_back(std::make_shared<BuiltBlock>(builder_.build()));
  }
  return index;
}

void IndexCache::load(const Fd& file) {
  auto grown = std::make_shared<StoredIndex>(*stored_);
  grown->load(file, journal_);
  stored_ = std::move(grown);
  const Block last = stored_->last_block();
  while (!full_.empty() && full_.front()->block.first <= last.last) {
    filter_lines_ -= full_.front()->filter.size();
    full_.pop_front();
  }
  if ((full_.empty() ? builder_.block() : full_.front()->block).first == last.last + 1) return;
  full_.clear();
  filter_lines_ = 0;
  builder_ = BlockBuilder(last);
}

Result<> IndexCache::summarise_tail(Seq last) {
  while (true) {
    const Result<bool> full = builder_.fill(journal_, last, kBlockWeight);
    RETICK_TRY(full);
    if (!*full) return {};
    BuiltBlock built = builder_.build();
    if (filter_lines_ > kTailFilterLinesMax) built.filter = std::vector<FilterLine>();
    filter_lines_ += built.filter.size();
    full_.push_back(std::make_shared<BuiltBlock>(std::move(built)));
    builder_ = BlockBuilder(builder_.block());
  }
}

}  // namespace retick::history
