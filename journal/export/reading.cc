#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <algorithm>
#include <mutex>

#include "journal/export/export_file.h"
#include "journal/source.h"
#include "journal/way_back.h"

namespace retick {
namespace {

using namespace export_format;

struct Unpacked {
  std::size_t block = 0;
  std::vector<std::uint64_t> words;
  ByteView bytes;
  std::vector<KeyedBatch> batches;
};

class ExportSource final : public BatchSource, public std::enable_shared_from_this<ExportSource> {
 public:
  explicit ExportSource(const std::filesystem::path& path) : BatchSource({}, path) {}

  Result<> open() {
    fd_ = Fd(::open(file().c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!fd_ || fstat(fd_.get(), &status) != 0) return fail_errno("read", file());
    const auto size = static_cast<std::uint64_t>(status.st_size);
    RETICK_TRY(check_preamble(size));
    RETICK_TRY(read_table(size));
    if (trailer_.snapshot_format != kSnapshotFormat) return fail_format(trailer_.snapshot_format, kSnapshotFormat);
    return {};
  }

  Result<JournalStart> walk(Seq from, bool forwards, const Visit& visit) const override {
    const auto first = static_cast<std::ptrdiff_t>(base_blocks_);
    auto place =
        std::ranges::lower_bound(table_.begin() + first, table_.end(), from, {}, &Block::last) - table_.begin();
    if (!forwards) place = std::min(place, std::ssize(table_) - 1);
    for (; place >= first && place < std::ssize(table_); place += forwards ? 1 : -1) {
      const auto block = cached(static_cast<std::size_t>(place));
      RETICK_TRY(block);
      if (!walk_batches((*block)->batches, from, forwards, visit)) break;
    }
    return trailer_.start;
  }

  Result<JournalBase> open_base() const override {
    if (!trailer_.start.has_base()) return {};
    auto next_chunk = [self = shared_from_this(), next = std::size_t{0},
                       chunk = Unpacked()]() mutable -> Result<ByteView> {
      if (next == self->base_blocks_) return {};
      RETICK_TRY(self->unpack(next++, chunk));
      return chunk.bytes;
    };
    return JournalBase{trailer_.start, std::move(next_chunk)};
  }

  bool is_redacted() const override { return trailer_.redacted != 0; }

 private:
  template <typename T>
  Result<> read_into(std::uint64_t offset, std::span<T> items) const {
    return read_at(fd_, offset, {reinterpret_cast<std::uint8_t*>(items.data()), items.size_bytes()}, file());
  }

  std::unexpected<Error> fail_format(std::uint32_t found, std::uint32_t known) const {
    return fail_file(fmt::format("it is in format {}, and this retick reads format {}; {}", found, known, kUseNewer));
  }

  Result<> check_preamble(std::uint64_t size) const {
    Preamble preamble{.magic = 0};
    if (size >= sizeof preamble) RETICK_TRY(read_into(0, std::span(&preamble, 1)));
    if (preamble.magic != kMagic) return fail_file("it is neither a data folder nor an export, or it is damaged");
    if (preamble.checksum != checksum_before_end(preamble)) return fail_damaged("its first bytes are damaged");
    if (preamble.format != kFormat) return fail_format(preamble.format, kFormat);
    return {};
  }

  Result<> read_table(std::uint64_t size) {
    const auto broken = [&] { return fail_damaged("it is cut short, or its end is damaged"); };
    if (size < sizeof(Preamble) + sizeof(Trailer)) return broken();
    const std::uint64_t table_end = size - sizeof(Trailer);
    RETICK_TRY(read_into(table_end, std::span(&trailer_, 1)));
    if (trailer_.blocks > table_end / sizeof(Block)) return broken();
    table_.resize(trailer_.blocks);
    const std::uint64_t table_start = table_end - table_bytes(table_).size();
    RETICK_TRY(read_into(table_start, std::span(table_)));
    if (trailer_.checksum != checksum_before_end(trailer_, checksum_of(table_bytes(table_)))) return broken();

    std::uint64_t offset = sizeof(Preamble);
    for (const Block& block : table_) {
      if (block.offset != offset || block.size == 0 || block.size > kBlockBytesMax) return broken();
      offset += block.stored_size;
    }
    if (offset != table_start || !std::ranges::is_sorted(table_, {}, &Block::last)) return broken();
    base_blocks_ = static_cast<std::size_t>(std::ranges::count(table_, Seq{0}, &Block::last));
    return {};
  }

  std::unexpected<Error> fail_block(std::size_t place) const {
    if (place < base_blocks_) return fail_damaged("its base is damaged");
    const Seq before = place == base_blocks_ ? trailer_.start.head.seq : table_[place - 1].last;
    return fail_damaged(fmt::format("the block of events {} to {} is damaged", before + 1, table_[place].last));
  }

  Result<> unpack(std::size_t place, Unpacked& into) const {
    const Block& block = table_[place];
    std::vector<std::uint8_t> stored(block.stored_size);
    RETICK_TRY(read_into(block.offset, std::span(stored)));
    if (checksum_of(stored) != block.checksum) return fail_block(place);
    into.block = place;
    into.words.resize(block.size / 8 + 1);
    into.bytes = {reinterpret_cast<const std::uint8_t*>(into.words.data()), block.size};
    if (ZSTD_decompress(into.words.data(), block.size, stored.data(), stored.size()) != block.size) {
      return fail_block(place);
    }
    return {};
  }

  Result<> split(Unpacked& block) const {
    for (ByteView rest = block.bytes; !rest.empty(); rest = rest.subspan(block.batches.back().bytes.size())) {
      const std::optional<ByteView> stored = batch_at(rest);
      if (!stored) return fail_block(block.block);
      block.batches.push_back({BatchHeader::of(*stored).last(), *stored});
    }
    if (block.batches.back().key != table_[block.block].last) return fail_block(block.block);
    return {};
  }

  // A cursor comes back for the same block many times.
  Result<std::shared_ptr<const Unpacked>> cached(std::size_t place) const {
    const std::scoped_lock lock(mutex_);
    if (latest_ && latest_->block == place) return latest_;
    auto block = std::make_shared<Unpacked>();
    RETICK_TRY(unpack(place, *block));
    RETICK_TRY(split(*block));
    return latest_ = std::move(block);
  }

  Fd fd_;
  Trailer trailer_;
  std::vector<Block> table_;
  std::size_t base_blocks_ = 0;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Unpacked> latest_;
};

}  // namespace

Result<std::shared_ptr<const BatchSource>> open_export(const std::filesystem::path& file) {
  auto source = std::make_shared<ExportSource>(file);
  RETICK_TRY(source->open());
  return source;
}

}  // namespace retick
