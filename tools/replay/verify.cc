// Runs the checks in a child process, which sends its report so far through a pipe again and again.
#include "tools/replay/verify.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/files.h"
#include "journal/journal.h"
#include "tools/replay/checks.h"

namespace retick {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
// For narrowing a failure down, in which the engine runs on damaged inputs.
constexpr unsigned kDiagnosisSecondsMax = 60;

struct Message {
  VerifyReport report;
  Seq total = 0;
  bool last = false;
};

// Both ends are this same program, so plain values travel as they lie in memory. `move(data, size)` reads or writes.
void transfer(Message& message, const std::function<void(void*, std::size_t)>& move) {
  const auto plain = [&]<typename T>(T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    move(&value, sizeof value);
  };
  const auto sized = [&](auto& items) {
    std::size_t size = items.size();
    plain(size);
    items.resize(size);
  };
  const auto text = [&](std::string& value) {
    sized(value);
    move(value.data(), value.size());
  };

  VerifyReport& report = message.report;
  plain(static_cast<VerifyCounts&>(report));
  plain(message.total);
  plain(message.last);
  sized(report.notes);
  for (std::string& note : report.notes) text(note);
  bool failed = report.failure.has_value();
  plain(failed);
  if (!failed) return;
  auto& [what, seq, first, last, recorded, decided] = report.failure ? *report.failure : report.failure.emplace();
  for (Seq* number : {&seq, &first, &last}) plain(*number);
  for (std::string* line : {&what, &recorded, &decided}) text(*line);
}

void send(const Fd& pipe, Message message) {
  std::string bytes;
  transfer(message, [&](void* data, std::size_t size) { bytes.append(static_cast<const char*>(data), size); });
  if (!write_all(pipe, bytes, "a pipe")) _exit(1);
}

// None once the child has gone.
std::optional<Message> receive(const Fd& pipe) {
  Message message;
  bool whole = true;
  transfer(message, [&](void* data, std::size_t size) {
    for (std::size_t done = 0; whole && done < size;) {
      const ssize_t got = read(pipe.get(), static_cast<char*>(data) + done, size - done);
      if (got > 0) done += static_cast<std::size_t>(got);
      whole = got > 0 || (got < 0 && errno == EINTR);
    }
    if (!whole) std::memset(data, 0, size);
  });
  return whole ? std::optional(std::move(message)) : std::nullopt;
}

[[noreturn]] void run_child(const std::filesystem::path& data, const Range& range, const Fd& pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A crash is an answer here: no handler, and no core file.
  for (const int signal : kCrashSignals) std::signal(signal, SIG_DFL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  Message latest;
  try {
    latest.report = run_checks(data, range, [&](const VerifyReport& report, Seq total) {
      latest = {report, total};
      send(pipe, latest);
      if (report.failure) alarm(kDiagnosisSecondsMax);
    });
  } catch (const std::exception& error) {
    if (!latest.report.failure) {
      latest.report.failure = {fmt::format("the check of {} broke off: {}", data.string(), error.what())};
    }
  }
  latest.last = true;
  send(pipe, latest);
  _exit(0);
}

VerifyFailure death(const std::filesystem::path& data, Seq reached, int status) {
  const std::string file = (std::filesystem::is_directory(data) ? journal_file(data) : data).string();
  const std::string after = reached > 0 ? fmt::format(" somewhere after event {}", reached) : "";
  if (!WIFSIGNALED(status)) return {fmt::format("the check of {} ended without a result{}", file, after)};
  const int signal = WTERMSIG(status);
  if (std::ranges::find(kCrashSignals, signal) == kCrashSignals.end()) {
    return {fmt::format("the check of {} was ended by signal {}{}", file, signal, after)};
  }
  return {fmt::format("{} is damaged{}: reading it crashed with SIG{}", file, after, sigabbrev_np(signal))};
}

VerifyReport cannot_start(const std::filesystem::path& data) {
  VerifyReport report;
  report.failure = {fail_errno("start a process to check", data).error().message};
  return report;
}

}  // namespace

VerifyReport verify(const std::filesystem::path& data, const VerifyProgress& progress, const Range& range) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return cannot_start(data);
  const Fd from_child(ends[0]);
  Fd to_parent(ends[1]);
  const pid_t child = fork();
  if (child < 0) return cannot_start(data);
  if (child == 0) run_child(data, range, to_parent);
  to_parent = Fd();

  Message latest;
  while (!latest.last) {
    std::optional<Message> message = receive(from_child);
    if (!message) break;
    latest = std::move(*message);
    const VerifyReport& report = latest.report;
    const Seq total = std::max(latest.total, report.head.seq);
    if (progress) progress(report.head.seq - report.trusted_seq, total - report.trusted_seq);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (!latest.last && !latest.report.failure) latest.report.failure = death(data, latest.report.head.seq, status);
  return std::move(latest.report);
}

}  // namespace retick
