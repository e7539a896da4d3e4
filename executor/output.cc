#include "executor/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "executor/listing.h"

namespace retick::executor {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t kRunsPerFolder = 100'000;
constexpr std::size_t kTrailSizeMax = 3;

// How many bytes at the start of `text` finish a UTF-8 character that began before it.
std::size_t trail_size(std::string_view text) {
  std::size_t size = 0;
  while (size < std::min(text.size(), kTrailSizeMax) && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U)
    ++size;
  return size;
}

std::string_view tail_of(std::string_view text) {
  if (text.size() <= kTailSizeMax) return text;
  text.remove_prefix(text.size() - kTailSizeMax);
  return text.substr(trail_size(text));
}

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

FileTime written_at(const struct stat& status) {
  return FileTime{std::chrono::seconds{status.st_mtim.tv_sec} + std::chrono::nanoseconds{status.st_mtim.tv_nsec}};
}

// In whole blocks, because most output is a few bytes.
std::uint64_t space_for(std::uint64_t size) {
  constexpr std::uint64_t kBlockSize = 4096;
  return (size + kBlockSize - 1) / kBlockSize * kBlockSize;
}

// A folder is visited after its entries, with the status that it had before them.
void walk(const fs::path& folder, const std::stop_token& stop,
          const std::function<void(const fs::path&, const struct stat&)>& visit) {
  for (const fs::path& path : list_folder(folder)) {
    struct stat status{};
    if (stop.stop_requested() || lstat(path.c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) walk(path, stop, visit);
    visit(path, status);
  }
}

void remove_unless_open(const fs::path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::error_code ignored;  // A folder that is not empty stays.
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) fs::remove(path, ignored);
}

}  // namespace

fs::path OutputFolder::file_of(RunKey key) const {
  const std::uint64_t run = std::to_underlying(key.run);
  return root / fmt::format("{:016x}/{}/{}.log", key.journal, run / kRunsPerFolder, run);
}

std::optional<Runner::OutputPart> OutputFolder::read(RunKey key, std::uint64_t offset, std::size_t size_max) const {
  const Fd file(open(file_of(key).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return std::nullopt;
  Runner::OutputPart part{.size = static_cast<std::uint64_t>(status.st_size)};
  if (offset >= part.size) return part;
  part.bytes.resize(std::min(size_max, part.size - offset));
  const ssize_t size = pread(file.get(), part.bytes.data(), part.bytes.size(), static_cast<off_t>(offset));
  if (size < 0) return std::nullopt;
  part.bytes.resize(static_cast<std::size_t>(size));
  return part;
}

KeptOutput OutputFolder::recover(RunKey key) const {
  const std::uint64_t size = read(key, 0, 0).value_or(Runner::OutputPart()).size;
  const std::size_t wanted = std::min(size, kTailSizeMax + 1);
  const auto end = read(key, size - wanted, wanted);
  return end ? KeptOutput{std::string(tail_of(end->bytes)), size} : KeptOutput();
}

std::uint64_t OutputFolder::sweep(std::chrono::seconds age, std::uint64_t size_max, const std::stop_token& stop) const {
  FileTime expired = std::chrono::system_clock::now() - age;
  std::vector<std::pair<FileTime, std::uint64_t>> files;
  walk(root, stop, [&](const fs::path&, const struct stat& status) {
    if (S_ISDIR(status.st_mode) || written_at(status) <= expired) return;
    files.emplace_back(written_at(status), space_for(static_cast<std::uint64_t>(status.st_size)));
  });
  std::ranges::sort(files, std::greater());
  std::uint64_t kept = 0;
  for (const auto& [written, space] : files) {
    if (kept + space > size_max) {
      expired = written;
      break;
    }
    kept += space;
  }
  walk(root, stop, [&](const fs::path& path, const struct stat& status) {
    if (written_at(status) <= expired) remove_unless_open(path);
  });
  return kept;
}

RunOutput::RunOutput(const OutputFolder& folder, RunKey key)
    : folder_(folder), key_(key), head_size_max_(folder.limit - std::min(folder.limit, kTailSizeMax)) {}

Result<> RunOutput::open_file() {
  const fs::path path = folder_.file_of(key_);
  RETICK_TRY(make_private_folder(path.parent_path()));
  file_ = Fd(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file_) return fail_errno("create", path);
  flock(file_.get(), LOCK_SH | LOCK_NB);  // Keeps the sweep away, however long the run is silent.
  return {};
}

void RunOutput::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (recent_.empty()) {
    if (const auto opened = open_file(); !opened) failure_ = opened.error().message;
  }
  recent_ += bytes.substr(bytes.size() - std::min(bytes.size(), kTailSizeMax + 1));
  if (recent_.size() > 4 * kTailSizeMax) recent_.erase(0, recent_.size() - kTailSizeMax - 1);

  const std::uint64_t kept_before = kept_size_;
  if (held_back_size_ == 0 && failure_.empty()) write_head(bytes);
  const bool was_cut = held_back_size_ > kTailSizeMax;
  held_back_size_ += bytes.size() - (kept_size_ - kept_before);
  if (was_cut || held_back_size_ <= kTailSizeMax) return;
  const std::string cause = failure_.empty() ? fmt::format("the limit is {} bytes", folder_.limit) : failure_;
  write_rest(fmt::format("\n[retick: output cut here: {}. Its last 16 KiB follow when the run ends.]\n", cause));
}

void RunOutput::write_head(std::string_view bytes) {
  if (kept_size_ >= head_size_max_ + kTrailSizeMax) return;
  const std::size_t room = std::min(bytes.size(), head_size_max_ - std::min(head_size_max_, kept_size_));
  const std::string_view part = bytes.substr(0, room + trail_size(bytes.substr(room)));
  if (const auto written = write_all(file_, part, "the output file"); written) {
    kept_size_ += part.size();
  } else {
    failure_ = written.error().message;
    kept_size_ = static_cast<std::uint64_t>(std::max<off_t>(lseek(file_.get(), 0, SEEK_CUR), 0));
  }
}

// It counts even if the disk refuses it, because the report then has the only copy of the tail, and says where that is.
void RunOutput::write_rest(std::string_view bytes) {
  kept_size_ += bytes.size();
  if (file_ && !write_all(file_, bytes, {})) file_ = Fd();
}

KeptOutput RunOutput::close() {
  const std::string_view recent = recent_;
  const std::string_view tail = tail_of(recent);
  write_rest(held_back_size_ > kTailSizeMax ? tail : recent.substr(recent.size() - held_back_size_));
  file_ = Fd();
  if (kept_size_ > 0) *folder_.added += space_for(kept_size_);
  return {std::string(tail), kept_size_};
}

}  // namespace retick::executor
