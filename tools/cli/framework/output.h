// What a command prints. Answers go to standard output; hints and progress go to standard error.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace retick::cli {

// Exactly these bytes, and at once unless a GatheredOutput exists.
void write_out(std::string_view bytes);

// Spares many lines a system call each. All have been written when it goes.
class GatheredOutput {
 public:
  GatheredOutput();
  GatheredOutput(const GatheredOutput&) = delete;
  GatheredOutput& operator=(const GatheredOutput&) = delete;
  ~GatheredOutput();
};

// One line each, made printable, so any argument may be outside text.
void say_line(std::string_view line);
void note_line(std::string_view line);

template <typename... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  say_line(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void note(fmt::format_string<Args...> format, Args&&... args) {
  note_line(fmt::format(format, std::forward<Args>(args)...));
}

// Text of many lines: unchanged to a pipe or a file; to a terminal, with no control character but newline and tab.
void write_text(std::string_view bytes);

using Row = std::vector<std::string>;

// Lines up the columns by their width on a terminal. Cells may be outside text; an empty one is shown as "-".
void print_table(const std::vector<Row>& rows);

// Cut, with "..." after it, if it has more bytes than that.
std::string shortened(std::string_view text, std::size_t size_max);

// "1 job", "2 jobs".
std::string count_of(std::uint64_t count, std::string_view noun);

// "2027-01-05 02:00:00", with milliseconds where there are any. Whoever shows it names the zone.
std::string local_time(Instant time, std::string_view zone);

// "in 5m3s", "2h10m ago": the two largest units.
std::string from_now(Instant time);

// As one word of a shell command, for a hint that the user can paste.
std::string shell_word(std::string_view text);

}  // namespace retick::cli
