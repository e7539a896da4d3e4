#include "history/index/index_file.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <type_traits>

namespace retick::history {
namespace {

// Seeds each record's checksum, so a file of another format is a damaged one. New kinds of event move the traits.
constexpr std::uint64_t kFormat = (2ULL << 32U) | (kKindCount << 16U) | kFirstStatusBit;

// The runs of one earlier block that close in this one.
struct Closings {
  std::uint32_t blocks_back = 0;
  std::uint32_t runs = 0;
  Traits outcomes = 0;
};

// The minutes, the closings, the filter and the excerpts follow it.
struct RecordHeader {
  std::uint64_t checksum = 0;  // Of itself, the minutes and the closings.
  Block block;
  std::uint32_t minutes = 0;
  std::uint32_t closings = 0;
  std::uint64_t filter_lines = 0;
  std::array<StoredExcerpt, 2> excerpts;
};
static_assert(std::has_unique_object_representations_v<RecordHeader>);

std::uint64_t excerpt_at(const StoredBlock& block, std::size_t number) {
  std::uint64_t at = block.filter_at + block.filter_lines * sizeof(FilterLine);
  for (const StoredExcerpt& earlier : std::span(block.excerpts).first(number)) at += 8 * earlier.words;
  return at;
}

struct IndexRecord {
  StoredBlock block;
  std::vector<MinuteCounts> minutes;
  std::vector<Closings> closings;

  std::uint64_t end() const { return excerpt_at(block, block.excerpts.size()); }
};

template <typename T>
std::string_view raw(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

std::uint64_t checksum_of(RecordHeader header, std::string_view minutes, std::string_view closings) {
  header.checksum = 0;
  std::uint64_t hash = XXH3_64bits_withSeed(&header, sizeof header, kFormat);
  for (const std::string_view part : {minutes, closings}) hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  return hash;
}

StoredExcerpt summary_of(const ExcerptWords& words) {
  return {words.size(), XXH3_64bits(words.data(), 8 * words.size())};
}

std::uint64_t size_of(const Fd& file) {
  struct stat status{};
  return file && ::fstat(file.get(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

template <typename T>
bool read_at(const Fd& file, std::uint64_t offset, T* items, std::size_t count) {
  const std::size_t size = count * sizeof(T);
  return size == 0 || ::pread(file.get(), items, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

std::optional<IndexRecord> read_record(const Fd& file, std::uint64_t offset, std::uint64_t file_size) {
  // No block has more of anything than its batches have events, and a damaged count must not claim gigabytes.
  constexpr std::uint64_t kCountMax = 1U << 22U;
  RecordHeader header;
  if (!read_at(file, offset, &header, 1)) return std::nullopt;
  if (std::max<std::uint64_t>({header.minutes, header.closings, header.filter_lines}) > kCountMax) return std::nullopt;
  const std::uint64_t minutes_at = offset + sizeof header;
  const std::uint64_t closings_at = minutes_at + header.minutes * sizeof(MinuteCounts);
  const std::uint64_t filter_at = closings_at + header.closings * sizeof(Closings);
  IndexRecord record{
      .block = {header.block, offset, filter_at, static_cast<std::uint32_t>(header.filter_lines), header.excerpts}};
  if (record.end() > file_size) return std::nullopt;
  record.minutes.resize(header.minutes);
  record.closings.resize(header.closings);
  const bool intact = read_at(file, minutes_at, record.minutes.data(), record.minutes.size()) &&
                      read_at(file, closings_at, record.closings.data(), record.closings.size()) &&
                      header.checksum == checksum_of(header, raw(record.minutes), raw(record.closings));
  if (!intact) return std::nullopt;
  return record;
}

// A chain hash covers all before it, so if this holds for a block it holds for those that lead up to it.
bool is_of(const Journal& journal, const Block& block) {
  BatchCursor cursor = journal.forwards(block.last, block.last);
  const Result<const Batch*> batch = cursor.next();
  return batch && *batch != nullptr && (*batch)->header.last() == block.last && (*batch)->header.chain == block.chain;
}

}  // namespace

bool StoredIndex::behind(const Fd& file) const { return size_of(file) > size; }

void StoredIndex::load(const Fd& file, const Journal& journal) {
  const std::uint64_t file_size = size_of(file);
  std::vector<IndexRecord> records;
  Block before = last_block();
  while (auto record = read_record(file, records.empty() ? size : records.back().end(), file_size)) {
    const bool is_first = blocks.empty() && records.empty();
    if (is_first && record->block.last <= origin.last) {
      size = record->end();
      continue;
    }
    const bool follows = record->block.first == before.last + 1 && record->block.previous == before.chain;
    const bool reaches_origin = is_first && record->block.first <= origin.last;
    if (!follows && !reaches_origin) break;
    before = record->block;
    records.push_back(std::move(*record));
  }
  const auto trusted = [&](const IndexRecord& record) { return is_of(journal, record.block); };
  if (!records.empty() && !trusted(records.back())) {
    records.erase(std::ranges::partition_point(records, trusted), records.end());
  }
  for (const IndexRecord& record : records) {
    for (const Closings& closings : record.closings) {
      if (closings.blocks_back > blocks.size()) continue;
      Block& opener = blocks.at(blocks.size() - closings.blocks_back);
      opener.open_runs -= closings.runs;
      opener.outcomes |= closings.outcomes;
      opener.closing_blocks = closings.blocks_back;
    }
    blocks.push_back(record.block);
    minutes.insert(minutes.end(), record.minutes.begin(), record.minutes.end());
    size = record.end();
  }
}

std::string StoredIndex::encode(const BlockBuilder& builder) const {
  std::map<std::size_t, Closings> by_block;
  for (const event::Closed& closed : builder.earlier_closed()) {
    if (blocks.empty() || closed.run() <= blocks.front().run_before) continue;
    const auto back = blocks.end() - std::ranges::lower_bound(blocks, closed.run(), {}, &Block::last_run);
    Closings& closings = by_block[back];
    closings = {static_cast<std::uint32_t>(back), closings.runs + 1, closings.outcomes | trait(closed.status())};
  }
  std::vector<Closings> closings;
  closings.reserve(by_block.size());
  for (const auto& [opener, of_opener] : by_block) closings.push_back(of_opener);

  const BuiltBlock built = builder.build();
  RecordHeader header{.block = built.block,
                      .minutes = static_cast<std::uint32_t>(built.minutes.size()),
                      .closings = static_cast<std::uint32_t>(closings.size()),
                      .filter_lines = built.filter.size(),
                      .excerpts = {summary_of((*built.excerpts)[0]), summary_of((*built.excerpts)[1])}};
  header.checksum = checksum_of(header, raw(built.minutes), raw(closings));
  std::string record(reinterpret_cast<const char*>(&header), sizeof header);
  record.append(raw(built.minutes)).append(raw(closings)).append(raw(built.filter));
  for (const ExcerptWords& words : *built.excerpts) record.append(raw(words));
  return record;
}

std::optional<FilterLine> read_filter_line(const Fd& file, const StoredBlock& block, std::size_t line) {
  FilterLine read;
  if (!read_at(file, block.filter_at + line * sizeof read, &read, 1)) return std::nullopt;
  return read.intact(block.filter_seed() + line) ? std::optional(read) : std::nullopt;
}

std::optional<ExcerptWords> read_excerpt(const Fd& file, const StoredBlock& block, Excerpt which) {
  const std::size_t number = std::to_underlying(which);
  ExcerptWords words(block.excerpts[number].words);
  if (!read_at(file, excerpt_at(block, number), words.data(), words.size())) return std::nullopt;
  if (summary_of(words).checksum != block.excerpts[number].checksum) return std::nullopt;
  return words;
}

bool is_intact(const Fd& file, const StoredBlock& block) {
  std::vector<FilterLine> lines(block.filter_lines);
  std::uint64_t seed = block.filter_seed();
  return read_at(file, block.filter_at, lines.data(), lines.size()) &&
         std::ranges::all_of(lines, [&](const FilterLine& line) { return line.intact(seed++); }) &&
         read_excerpt(file, block, Excerpt::rare) && read_excerpt(file, block, Excerpt::troubles);
}

}  // namespace retick::history
