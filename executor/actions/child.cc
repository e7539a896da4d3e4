#include "executor/actions/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace retick::executor {
namespace {

constexpr const char* kShell = "/bin/sh";
constexpr const char* kGate =
    R"(read -r RETICK_GATE || exit; command -v "$1" >/dev/null && exec "$@" </dev/null; )"
    R"(echo "$1 is not installed on the executor's host, or is not in its PATH" >&2; exit 127)";

bool open_pipe(Pipe& pipe) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  pipe = {Fd(ends[0]), Fd(ends[1])};
  return true;
}

std::vector<char*> c_strings(std::vector<const char*> first, const std::vector<std::string>& rest) {
  for (const std::string& text : rest) first.push_back(text.c_str());
  first.push_back(nullptr);
  std::vector<char*> pointers;
  pointers.reserve(first.size());
  for (const char* text : first) pointers.push_back(const_cast<char*>(text));
  return pointers;
}

// The process's id, or -1 with errno set.
pid_t spawn_shell(const Command& command, const Fd& in, const Fd& out, const Fd& err) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, in.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, out.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err.get(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  std::memset(&signals, 0xFF, sizeof signals);  // sigfillset() leaves out glibc's own two, which would start ignored.
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t id = -1;
  const int error = posix_spawn(&id, kShell, &files, &attributes,
                                c_strings({kShell, "-c", kGate, "retick"}, command.arguments).data(),
                                c_strings({}, command.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  return error == 0 ? id : -1;
}

}  // namespace

void Child::release() {
  // The pipe is empty and we hold its other end, so this can neither fail nor block.
  RETICK_CHECK(write(gate.writer.get(), "\n", 1) == 1);
  gate = {};
}

Result<Child> spawn(const Command& command) {
  Child child;
  Pipe out;
  Pipe err;
  if (!open_pipe(child.gate) || !open_pipe(out) || !open_pipe(err)) return fail_errno("open", "a pipe");
  child.id = spawn_shell(command, child.gate.reader, out.writer, err.writer);
  if (child.id < 0) return fail_errno("start", kShell);
  child.out = std::move(out.reader);
  child.err = std::move(err.reader);

  child.ended = Fd(static_cast<int>(syscall(SYS_pidfd_open, child.id, 0)));
  if (child.ended) return child;
  auto error = fail_errno("watch", "the process");
  kill(child.id, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child.id, nullptr, 0));
  return error;
}

}  // namespace retick::executor
