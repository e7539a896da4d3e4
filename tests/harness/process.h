// Real processes for tests. None outlives its owner, or the thread that started it, even if the test crashes.
//
// A child sees none of the caller's RETICK_*, XDG_* or proxy variables, and has an empty home of its own, so it
// cannot find a developer's server. The harness reports its own failures by throwing, which fails the test.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"

namespace retick {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

// A program that was built beside the running test.
std::filesystem::path built_program(const std::string& name);

struct Finished {
  int code = 0;  // The exit code, or 128 plus the signal.
  std::string out;
  std::string err;

  Words lines() const;  // Of `out`.
};

std::ostream& operator<<(std::ostream& stream, const Finished& finished);

class Process {
 public:
  // `command[0]` is a path, or a name on PATH. `environment` holds NAME=VALUE entries.
  explicit Process(const Words& command, const Words& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);
  Finished wait();
  Finished stop(int signal_number);  // Signals, then waits.

  // What it has written so far.
  std::string out() const;
  std::string err() const;

 private:
  TempFolder home_;
  pid_t pid_ = 0;
  std::optional<int> code_;
};

// `retick ARGUMENTS`, as a command for a Process.
Words retick_command(const Words& arguments);

// Runs `retick ARGUMENTS` to its end.
Finished run_retick(const Words& arguments, const Words& environment = {});

}  // namespace retick
