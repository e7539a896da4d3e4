#include "executor/folder_storage.h"

#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "executor/listing.h"

namespace retick::executor {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kLogPrefix = "results.";

std::set<std::uint64_t> log_numbers(const fs::path& folder) {
  std::set<std::uint64_t> numbers;
  for (const fs::path& path : list_folder(folder)) {
    const std::string name = path.filename();
    if (!name.starts_with(kLogPrefix)) continue;
    if (const auto number = parse_number<std::uint64_t>(name.substr(kLogPrefix.size()))) numbers.insert(*number);
  }
  return numbers;
}

}  // namespace

FolderStorage::FolderStorage(Loop& loop, fs::path folder, Log log)
    : folder_(std::move(folder)),
      mark_path_(folder_ / "mark"),
      log_(log),
      syncer_(std::in_place, loop, /*threads=*/1, /*queued_max=*/1) {}

FolderStorage::~FolderStorage() {
  syncer_.reset();
  sync_or_warn();
}

fs::path FolderStorage::log_path(std::uint64_t number) const {
  return folder_ / fmt::format("{}{}", kLogPrefix, number);
}

Result<Storage::Contents> FolderStorage::load() {
  mark_ = Fd(open(mark_path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!mark_) return fail_errno("open", mark_path_);
  auto mark = read_file(mark_path_);
  RETICK_TRY(mark);

  Contents contents{.mark = std::move(*mark)};
  for (const std::uint64_t number : log_numbers(folder_)) {
    auto log = read_file(log_path(number));
    RETICK_TRY(log);
    contents.logs.push_back(std::move(*log));
    replaced_.push_back(log_path(number));
    last_number_ = number;
  }
  return contents;
}

// In place, so that it works on a full disk: the job that makes room there must still be able to start.
Result<> FolderStorage::write_mark(std::string_view bytes) {
  if (pwrite(mark_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) return fail_errno("write", mark_path_);
  return {};
}

Result<> FolderStorage::start_log(std::string_view bytes) {
  auto file = std::make_shared<LogFile>();
  file->path = log_path(last_number_ + 1);
  file->fd = Fd(open(file->path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file->fd) return fail_errno("create", file->path);
  RETICK_TRY(write_all(file->fd, bytes, file->path));
  ++last_number_;
  {
    const std::scoped_lock lock(mutex_);
    if (current_) replaced_.push_back(current_->path);
    current_ = std::move(file);
  }
  sync();
  return {};
}

Result<> FolderStorage::append(std::string_view bytes) { return write_all(current_->fd, bytes, current_->path); }

void FolderStorage::sync() {
  // If one is waiting already, it will cover these writes too.
  std::ignore = syncer_->submit([this] { sync_or_warn(); });
}

void FolderStorage::sync_or_warn() {
  if (const auto synced = sync_now(); !synced) log_.warn("{}", synced.error().message);
}

Result<> FolderStorage::sync_now() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const LogFile> file = current_;
  const std::vector<fs::path> replaced = replaced_;
  lock.unlock();

  if (!file) return {};
  if (fdatasync(file->fd.get()) != 0) return fail_errno("sync", file->path);
  if (listed_ == file) return {};
  // After power loss only the mark's journal counts, and a new journal always comes with a new log.
  if (fdatasync(mark_.get()) != 0) return fail_errno("sync", mark_path_);
  RETICK_TRY(sync_folder(folder_));
  listed_ = file;
  for (const fs::path& path : replaced) unlink(path.c_str());
  lock.lock();
  replaced_.erase(replaced_.begin(), replaced_.begin() + std::ssize(replaced));
  return {};
}

}  // namespace retick::executor
