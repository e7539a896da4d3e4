#include "journal/snapshots.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "journal/raw.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

static_assert(sizeof(SnapshotHeader) == 48);

// Precedes the header and each chunk. A checksum is seeded with the one before, so chunks cannot change places.
struct Frame {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

constexpr std::string_view kDraftName = "draft.tmp";

// The one whose loss leaves the smallest gap. The gap before the oldest is unknown, so that stays.
std::size_t least_needed(const std::vector<Seq>& seqs) {
  const auto loss = [&](std::size_t index) { return seqs[index + 1] - seqs[index - 1]; };
  std::size_t least = 1;
  for (std::size_t index = 2; index + 2 < seqs.size(); ++index) {
    if (loss(index) < loss(least)) least = index;
  }
  return least;
}

}  // namespace

fs::path snapshot_file(const fs::path& data, Seq seq) {
  return snapshot_folder(data) / fmt::format("{}.snapshot", seq);
}

Result<std::vector<Seq>> list_snapshots(const fs::path& data) {
  std::vector<Seq> seqs;
  std::error_code error;
  for (fs::directory_iterator entry(snapshot_folder(data), error); !error && entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    Seq seq = 0;
    std::from_chars(name.data(), name.data() + name.size(), seq);
    if (snapshot_file(data, seq).filename() == name) seqs.push_back(seq);
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return fail("cannot list {}: {}", snapshot_folder(data).string(), error.message());
  }
  std::ranges::sort(seqs);
  return seqs;
}

Result<> thin_snapshots(const fs::path& data) {
  Result<std::vector<Seq>> seqs = list_snapshots(data);
  RETICK_TRY(seqs);
  while (seqs->size() > kSnapshotsMax) {
    const auto unneeded = seqs->begin() + static_cast<std::ptrdiff_t>(least_needed(*seqs));
    const fs::path path = snapshot_file(data, *unneeded);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) return fail_errno("remove", path);
    seqs->erase(unneeded);
  }
  return {};
}

void remove_snapshot_draft(const fs::path& data) { unlink((snapshot_folder(data) / kDraftName).c_str()); }

Result<SnapshotWriter> SnapshotWriter::create(const fs::path& data, const SnapshotHeader& header) {
  return create_file(snapshot_file(data, header.head.seq), header);
}

Result<SnapshotWriter> SnapshotWriter::create_file(const fs::path& path, const SnapshotHeader& header) {
  const fs::path folder = path.parent_path();
  RETICK_TRY(make_private_folder(folder));
  Result<DraftFile> file = DraftFile::create(path, folder / kDraftName);
  RETICK_TRY(file);
  SnapshotWriter writer(std::move(*file), folder);
  RETICK_TRY(writer.write_chunk(raw_bytes(header)));
  return writer;
}

Result<> SnapshotWriter::write_chunk(ByteView chunk) {
  checksum_ = checksum_of(chunk, checksum_);
  RETICK_TRY(file_.write(raw_bytes(Frame{chunk.size(), checksum_})));
  return file_.write(chunk);
}

Result<> SnapshotWriter::add(ByteView chunk) {
  RETICK_CHECK(!chunk.empty());
  return write_chunk(chunk);
}

Result<std::uint64_t> SnapshotWriter::publish() {
  RETICK_TRY(write_chunk({}));
  RETICK_TRY(file_.publish());
  RETICK_TRY(sync_folder(folder_.parent_path()));  // The folder may be new.
  return file_.size();
}

Result<> write_snapshot(const fs::path& path, const SnapshotHeader& header, ChunkReader next_chunk) {
  Result<SnapshotWriter> file = SnapshotWriter::create_file(path, header);
  RETICK_TRY(file);
  while (true) {
    const Result<ByteView> chunk = next_chunk();
    RETICK_TRY(chunk);
    if (chunk->empty()) break;
    RETICK_TRY(file->add(*chunk));
  }
  RETICK_TRY(file->publish());
  return {};
}

Result<SnapshotReader> SnapshotReader::open(const fs::path& data, Seq seq) {
  Result<SnapshotReader> reader = open(snapshot_file(data, seq));
  if (reader && reader->header_.head.seq != seq) {
    return fail("{} is misnamed: it was taken at event {}", reader->path_.string(), reader->header_.head.seq);
  }
  return reader;
}

Result<SnapshotReader> SnapshotReader::open(const fs::path& path) {
  SnapshotReader reader;
  reader.path_ = path;
  reader.file_ = Fd(::open(reader.path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!reader.file_ || fstat(reader.file_.get(), &status) != 0) return fail_errno("read", reader.path_);
  reader.size_ = static_cast<std::uint64_t>(status.st_size);

  const Result<ByteView> bytes = reader.read_chunk();
  RETICK_TRY(bytes);
  if (bytes->size() >= sizeof(SnapshotHeader)) reader.header_ = from_raw<SnapshotHeader>(*bytes);
  if (bytes->size() < sizeof(SnapshotHeader) || reader.header_.magic != kSnapshotMagic) {
    return fail("{} is not a snapshot", reader.path_.string());
  }
  return reader;
}

Result<ByteView> SnapshotReader::read(std::uint64_t size) {
  if (size > size_ - offset_) return fail("{} is cut short, or is damaged before byte {}", path_.string(), offset_);
  if (words_.size() * 8 < size) words_.resize(size / 8 + 1);
  auto* const bytes = reinterpret_cast<std::uint8_t*>(words_.data());
  RETICK_TRY(read_at(file_, offset_, {bytes, size}, path_));
  offset_ += size;
  return ByteView(bytes, size);
}

Result<ByteView> SnapshotReader::read_chunk() {
  const std::uint64_t start = offset_;
  const Result<ByteView> frame_bytes = read(sizeof(Frame));
  RETICK_TRY(frame_bytes);
  const auto frame = from_raw<Frame>(*frame_bytes);
  const Result<ByteView> chunk = read(frame.size);
  RETICK_TRY(chunk);
  checksum_ = checksum_of(*chunk, checksum_);
  if (checksum_ != frame.checksum) {
    return fail("{} is damaged: the chunk at byte {} does not match its checksum", path_.string(), start);
  }
  return *chunk;
}

Result<ByteView> SnapshotReader::next() {
  if (header_.format != kSnapshotFormat) {
    return fail("{} is in format {}, and this retick reads format {}; use the retick that wrote it", path_.string(),
                header_.format, kSnapshotFormat);
  }
  Result<ByteView> chunk = read_chunk();
  if (chunk && chunk->empty() && offset_ != size_)
    return fail("{} is damaged: it goes on past its end", path_.string());
  return chunk;
}

ChunkReader SnapshotReader::chunks() && {
  return [reader = std::move(*this)]() mutable { return reader.next(); };
}

}  // namespace retick
