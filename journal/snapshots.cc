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

// The journal's own syncs queue behind whatever is being flushed, so little may be dirty at a time.
constexpr std::uint64_t kUnsyncedBytesMax = 1 << 20;

// Precedes the header and each chunk. A checksum is seeded with the one before, so chunks cannot change places.
struct Frame {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

fs::path draft_file(const fs::path& data) { return snapshot_folder(data) / "draft.tmp"; }

// The one whose loss leaves the smallest gap for its age.
std::size_t least_needed(const std::vector<Seq>& seqs) {
  const auto loss = [&](std::size_t index) {
    const Seq gap = seqs[index + 1] - (index == 0 ? 0 : seqs[index - 1]);
    return static_cast<double>(gap) / static_cast<double>(seqs.back() - seqs[index]);
  };
  std::size_t least = 0;
  for (std::size_t index = 1; index + 2 < seqs.size(); ++index) {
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
    if (unlink(path.c_str()) != 0) return fail_errno("remove", path);
    seqs->erase(unneeded);
  }
  return {};
}

void remove_snapshot_draft(const fs::path& data) { unlink(draft_file(data).c_str()); }

Result<SnapshotWriter> SnapshotWriter::create(const fs::path& data, const SnapshotHeader& header) {
  RETICK_TRY(make_private_folder(snapshot_folder(data)));
  SnapshotWriter writer;
  writer.data_ = data;
  writer.seq_ = header.head.seq;
  writer.file_ = Fd(open(draft_file(data).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!writer.file_) return fail_errno("create", draft_file(data));
  RETICK_TRY(writer.write_chunk(raw_bytes(header)));
  return writer;
}

SnapshotWriter::~SnapshotWriter() {
  if (file_) remove_snapshot_draft(data_);
}

Result<> SnapshotWriter::write_chunk(ByteView chunk) {
  const fs::path path = draft_file(data_);
  checksum_ = checksum_of(chunk, checksum_);
  const Frame frame{chunk.size(), checksum_};
  RETICK_TRY(write_all(file_, as_chars(raw_bytes(frame)), path));
  RETICK_TRY(write_all(file_, as_chars(chunk), path));
  size_ += sizeof frame + chunk.size();
  if (size_ - synced_ < kUnsyncedBytesMax && !chunk.empty()) return {};
  if (fdatasync(file_.get()) != 0) return fail_errno("sync", path);
  synced_ = size_;
  return {};
}

Result<> SnapshotWriter::add(ByteView chunk) {
  RETICK_CHECK(!chunk.empty());
  return write_chunk(chunk);
}

Result<std::uint64_t> SnapshotWriter::publish() {
  RETICK_TRY(write_chunk({}));
  const fs::path path = snapshot_file(data_, seq_);
  if (rename(draft_file(data_).c_str(), path.c_str()) != 0) return fail_errno("create", path);
  file_ = Fd();
  RETICK_TRY(sync_folder(snapshot_folder(data_)));
  RETICK_TRY(sync_folder(data_));
  return size_;
}

Result<SnapshotReader> SnapshotReader::open(const fs::path& data, Seq seq) {
  SnapshotReader reader;
  reader.path_ = snapshot_file(data, seq);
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
  if (reader.header_.head.seq != seq) {
    return fail("{} is misnamed: it was taken at event {}", reader.path_.string(), reader.header_.head.seq);
  }
  return reader;
}

Result<ByteView> SnapshotReader::read(std::uint64_t size) {
  if (size > size_ - offset_) return fail("{} is cut short, or is damaged before byte {}", path_.string(), offset_);
  if (words_.size() * 8 < size) words_.resize(size / 8 + 1);
  auto* const bytes = reinterpret_cast<std::uint8_t*>(words_.data());
  for (std::uint64_t done = 0; done < size;) {
    const ssize_t got = ::read(file_.get(), bytes + done, size - done);
    if (got == 0) return fail("{} is cut short", path_.string());
    if (got < 0 && errno != EINTR) return fail_errno("read", path_);
    if (got > 0) done += static_cast<std::uint64_t>(got);
  }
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
    return fail("{} is in format {}, and this retick reads format {}", path_.string(), header_.format, kSnapshotFormat);
  }
  Result<ByteView> chunk = read_chunk();
  if (chunk && chunk->empty() && offset_ != size_)
    return fail("{} is damaged: it goes on past its end", path_.string());
  return chunk;
}

}  // namespace retick
