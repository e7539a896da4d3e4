// What tests do to the files of a data folder, and to the processes that write them.
#pragma once

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/files.h"
#include "tests/support/must.h"

namespace retick {

inline void flip(const std::filesystem::path& path, std::size_t offset, std::uint8_t mask = 1) {
  const Fd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  std::uint8_t byte = 0;
  RETICK_CHECK(pread(file.get(), &byte, 1, static_cast<off_t>(offset)) == 1);
  byte ^= mask;
  RETICK_CHECK(pwrite(file.get(), &byte, 1, static_cast<off_t>(offset)) == 1);
}

// Flips that byte in every copy of `bytes`, since LMDB leaves old copies of a page behind.
inline void flip_within(const std::filesystem::path& path, ByteView bytes, std::size_t offset, std::uint8_t mask = 1) {
  const std::string contents = must(read_file(path));
  std::size_t at = contents.find(as_chars(bytes));
  RETICK_CHECK(at != std::string::npos);
  for (; at != std::string::npos; at = contents.find(as_chars(bytes), at + 1)) flip(path, at + offset, mask);
}

// Runs `work(tell)` in a child process, which is killed at the latest when this is destroyed.
class Forked {
 public:
  template <typename Work>
  explicit Forked(Work work) {
    int ends[2];
    RETICK_CHECK(pipe(ends) == 0);
    told_ = Fd(ends[0]);
    const Fd teller(ends[1]);
    pid_ = fork();
    RETICK_CHECK(pid_ >= 0);
    if (pid_ > 0) return;
    alarm(300);
    try {
      work([&](std::uint64_t number) { RETICK_CHECK(write(teller.get(), &number, sizeof number) == sizeof number); });
    } catch (const std::exception& error) {
      fmt::print(stderr, "in a child process: {}\n", error.what());
    }
    _exit(0);
  }
  Forked(const Forked&) = delete;
  ~Forked() { kill(); }

  // The next number that it tells; none once it has ended.
  std::optional<std::uint64_t> hear() const {
    std::uint64_t number = 0;
    return read(told_.get(), &number, sizeof number) == sizeof number ? std::optional(number) : std::nullopt;
  }

  void kill() {
    if (pid_ == 0) return;
    ::kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  }

 private:
  pid_t pid_ = 0;
  Fd told_;
};

}  // namespace retick
