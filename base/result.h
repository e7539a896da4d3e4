// How failures travel. What a user or the machine can cause is a Result; a bug is a failed RETICK_CHECK.
#pragma once

#include <fmt/core.h>

#include <expected>
#include <stdexcept>
#include <string>
#include <utility>

namespace retick {

struct Error {
  std::string message;  // For a person: names the cause and, where there is one, the remedy.
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// Thrown, not aborted on, so that replay can name the event that broke the invariant.
class BrokenInvariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void break_invariant(const char* condition, const char* file, int line);

}  // namespace retick

// An assertion that stays on in release builds.
#define RETICK_CHECK(condition) ((condition) ? void() : ::retick::break_invariant(#condition, __FILE_NAME__, __LINE__))

// Returns the error of a failed std::expected from the enclosing function.
#define RETICK_TRY(result)                                                                           \
  do {                                                                                               \
    if (auto&& retick_tried = (result); !retick_tried) return std::unexpected(retick_tried.error()); \
  } while (false)

// Declares `name` as the value of a std::expected, or returns its error from the enclosing function.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
#define RETICK_LET(name, result) \
  auto name##_tried = (result);  \
  RETICK_TRY(name##_tried);      \
  auto& name = *name##_tried
// NOLINTEND(bugprone-macro-parentheses)
