#include "server/storage/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "journal/draft_file.h"

namespace retick {
namespace {

constexpr int kChildFailed = 3;

[[noreturn]] void work_as_child(const std::function<Result<std::string>()>& work, const Fd& answer) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) std::signal(signal, SIG_DFL);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);  // LMDB's assertions print.
  const Result<std::string> result = work();
  if (!write_all(answer, result ? *result : result.error().message, "memory")) _exit(1);
  _exit(result ? 0 : kChildFailed);
}

}  // namespace

Result<std::string> run_in_child(const std::function<Result<std::string>()>& work) {
  const Fd answer(memfd_create("answer", MFD_CLOEXEC));
  const pid_t child = answer ? fork() : -1;
  if (child < 0) return fail_errno("start", "a process");
  if (child == 0) work_as_child(work, answer);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  const bool failed_cleanly = WIFEXITED(status) && WEXITSTATUS(status) == kChildFailed;
  if (status != 0 && !failed_cleanly) return fail("reading it crashed");

  std::string text(static_cast<std::size_t>(lseek(answer.get(), 0, SEEK_END)), '\0');
  RETICK_TRY(read_at(answer, 0, {reinterpret_cast<std::uint8_t*>(text.data()), text.size()}, "memory"));
  if (status != 0) return std::unexpected(Error{std::move(text)});
  return text;
}

}  // namespace retick
