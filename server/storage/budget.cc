#include "server/storage/budget.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "server/data_folder.h"

namespace retick {

namespace fs = std::filesystem;

std::string format_size(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kUnits[unit]);
}

std::uint64_t folder_bytes(const fs::path& data, const fs::path& archive) {
  std::uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(data, error); !error && entry != end(entry); entry.increment(error)) {
    std::error_code gone;  // Files come and go meanwhile.
    if (entry->is_symlink(gone)) continue;
    if (!entry->is_directory(gone)) {
      const std::uint64_t size = entry->file_size(gone);
      if (!gone) total += size;
    } else if (!entry->path().filename().string().starts_with(kDamagedPrefix) && !equivalent(*entry, archive, gone)) {
      total += folder_bytes(*entry, archive);
    }
  }
  return total;
}

std::uint64_t free_bytes(const fs::path& data) {
  std::error_code unknown;  // Which gives the largest number.
  return fs::space(data, unknown).available;
}

void keep_ballast(const fs::path& data, const Retention& retention) {
  const fs::path path = ballast_file(data);
  const std::uint64_t size = retention.ballast_bytes();
  std::error_code missing;
  if (fs::file_size(path, missing) == size || free_bytes(data) < 3 * size) return;
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file && posix_fallocate(file.get(), 0, static_cast<off_t>(size)) != 0) unlink(path.c_str());
}

bool is_low_on_space(const fs::path& data, const Retention& retention) {
  return free_bytes(data) < retention.ballast_bytes();
}

void use_ballast_if_needed(const fs::path& data, const Retention& retention) {
  if (is_low_on_space(data, retention)) unlink(ballast_file(data).c_str());
}

}  // namespace retick
