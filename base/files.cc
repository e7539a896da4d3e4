#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace retick {

namespace fs = std::filesystem;

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

std::unexpected<Error> fail_errno(std::string_view verb, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return fail("cannot {} {}: {}", verb, path.string(), cause);
}

Result<std::string> read_file(const fs::path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno("read", path);
  std::string contents;
  std::array<char, 65536> block;
  while (const ssize_t size = read(file.get(), block.data(), block.size())) {
    if (size < 0 && errno != EINTR) return fail_errno("read", path);
    if (size > 0) contents.append(block.data(), static_cast<std::size_t>(size));
  }
  return contents;
}

Result<> write_all(const Fd& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t size = write(file.get(), bytes.data(), bytes.size());
    if (size < 0 && errno != EINTR) return fail_errno("write", path);
    if (size > 0) bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  return {};
}

Result<> sync_folder(const fs::path& folder) {
  const Fd file(open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0) return fail_errno("sync", folder);
  return {};
}

Result<> replace_file(const fs::path& path, std::string_view contents) {
  const fs::path draft = path.string() + ".tmp";
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return fail_errno("create", draft);
  RETICK_TRY(write_all(file, contents, draft));
  if (fsync(file.get()) != 0) return fail_errno("sync", draft);
  if (rename(draft.c_str(), path.c_str()) != 0) return fail_errno("replace", path);
  return sync_folder(path.parent_path());
}

Result<> make_private_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) return fail("cannot create {}: {}", folder.string(), error.message());
  return {};
}

Result<Fd> try_lock_folder(const fs::path& folder) {
  const fs::path path = folder / "lock";
  Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file) return fail_errno("open", path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return Fd();
  return fail_errno("lock", path);
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65'536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace retick
