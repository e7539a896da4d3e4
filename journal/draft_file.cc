#include "journal/draft_file.h"

#include <fcntl.h>
#include <unistd.h>

namespace retick {
namespace {

// The journal's own syncs queue behind whatever is being flushed, so little may be dirty at a time.
constexpr std::uint64_t kUnsyncedBytesMax = 1 << 20;

}  // namespace

Result<DraftFile> DraftFile::create(std::filesystem::path path, std::filesystem::path draft) {
  DraftFile made;
  made.path_ = std::move(path);
  made.draft_ = std::move(draft);
  made.file_ = Fd(open(made.draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!made.file_) return fail_errno("create", made.path_);
  return made;
}

DraftFile::~DraftFile() {
  if (file_) unlink(draft_.c_str());
}

Result<> DraftFile::write(ByteView bytes) {
  RETICK_TRY(write_all(file_, as_chars(bytes), path_));
  size_ += bytes.size();
  if (size_ - synced_ < kUnsyncedBytesMax) return {};
  if (fdatasync(file_.get()) != 0) return fail_errno("sync", path_);
  synced_ = size_;
  return {};
}

Result<> DraftFile::publish() {
  if (fdatasync(file_.get()) != 0) return fail_errno("sync", path_);
  if (rename(draft_.c_str(), path_.c_str()) != 0) return fail_errno("create", path_);
  file_ = Fd();
  return sync_folder(path_.parent_path());
}

Result<> read_at(const Fd& file, std::uint64_t offset, std::span<std::uint8_t> bytes,
                 const std::filesystem::path& path) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = pread(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) return fail("{} is cut short", path.string());
    if (got < 0 && errno != EINTR) return fail_errno("read", path);
    if (got > 0) done += static_cast<std::size_t>(got);
  }
  return {};
}

}  // namespace retick
