#include "tests/harness/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <stdexcept>

#include "base/files.h"
#include "tests/harness/wait.h"

namespace retick {
namespace {

constexpr int kSignalled = 128;
constexpr int kNotStarted = 127;

std::string_view variable_name(std::string_view entry) { return entry.substr(0, entry.find('=')); }

Words child_environment(const std::filesystem::path& home, const Words& given) {
  // A sanitizer's usual exit code, 1, would pass for an ordinary failure.
  Words offered{"HOME=" + home.string(), "TZ=UTC", "ASAN_OPTIONS=exitcode=99", "UBSAN_OPTIONS=exitcode=99"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = variable_name(*entry);
    const bool hidden =
        name.starts_with("RETICK_") || name.starts_with("XDG_") || name.ends_with("_proxy") || name.ends_with("_PROXY");
    if (!hidden) offered.emplace_back(*entry);
  }
  Words entries = given;
  for (const std::string& entry : offered) {
    if (std::ranges::find(entries, variable_name(entry), variable_name) == entries.end()) entries.push_back(entry);
  }
  return entries;
}

std::vector<char*> c_strings(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Fd open_or_throw(const std::filesystem::path& path, int flags) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw std::runtime_error(fail_errno("open", path).error().message);
  return file;
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::filesystem::path built_program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

Words Finished::lines() const {
  Words result;
  std::istringstream stream(out);
  for (std::string line; std::getline(stream, line);) result.push_back(line);
  return result;
}

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  return stream << "exit code " << finished.code << "\nstdout:\n" << finished.out << "\nstderr:\n" << finished.err;
}

Process::Process(const Words& command, const Words& environment) {
  const Words entries = child_environment(home_.path(), environment);
  const std::vector<char*> argv = c_strings(command);
  const std::vector<char*> envp = c_strings(entries);
  const Fd input = open_or_throw("/dev/null", O_RDONLY);
  const Fd output = open_or_throw(home_.path() / "stdout", O_WRONLY | O_CREAT | O_APPEND);
  const Fd errors = open_or_throw(home_.path() / "stderr", O_WRONLY | O_CREAT | O_APPEND);
  const pid_t parent = ::getpid();

  pid_ = ::fork();
  if (pid_ < 0) throw std::runtime_error(fail_errno("start", command.at(0)).error().message);
  if (pid_ > 0) return;

  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(kNotStarted);
  ::dup2(input.get(), STDIN_FILENO);
  ::dup2(output.get(), STDOUT_FILENO);
  ::dup2(errors.get(), STDERR_FILENO);
  ::execvpe(argv[0], argv.data(), envp.data());
  ::_exit(kNotStarted);
}

Process::~Process() {
  if (!running()) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Process::running() {
  int status = 0;
  if (!code_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    code_ = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalled + WTERMSIG(status);
  }
  return !code_;
}

void Process::signal(int number) {
  if (running()) ::kill(pid_, number);
}

Finished Process::wait() {
  if (!wait_until([this] { return !running(); })) throw std::runtime_error("a process did not end:\n" + out() + err());
  return {*code_, out(), err()};
}

Finished Process::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

std::string Process::out() const { return read_file(home_.path() / "stdout").value(); }
std::string Process::err() const { return read_file(home_.path() / "stderr").value(); }

Words retick_command(const Words& arguments) { return Words{built_program("retick")} + arguments; }

Finished run_retick(const Words& arguments, const Words& environment) {
  return Process(retick_command(arguments), environment).wait();
}

}  // namespace retick
