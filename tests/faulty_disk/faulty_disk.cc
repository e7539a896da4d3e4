// For LD_PRELOAD. While the folder $FAULTY_DISK holds a file `stall`, fdatasync waits; while it holds `fail`, it fails.
// Each call also takes $FAULTY_DISK_DELAY_MS longer.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace {

bool is_switched_on(const char* name) {
  const char* path = std::getenv("FAULTY_DISK");
  const int folder = path != nullptr ? open(path, O_PATH | O_CLOEXEC) : -1;
  if (folder < 0) return false;
  const bool found = faccessat(folder, name, F_OK, 0) == 0;
  close(folder);
  return found;
}

}  // namespace

extern "C" int fdatasync(int fildes) {
  if (const char* delay = std::getenv("FAULTY_DISK_DELAY_MS")) usleep(std::strtoul(delay, nullptr, 10) * 1000);
  while (is_switched_on("stall")) usleep(10'000);
  if (!is_switched_on("fail")) return static_cast<int>(syscall(SYS_fdatasync, fildes));
  errno = EIO;
  return -1;
}

// AddressSanitizer otherwise insists on being the first library.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "verify_asan_link_order=0"; }
