// How a command ends.
#pragma once

#include <expected>
#include <string>
#include <utility>

#include "base/quote.h"
#include "base/result.h"

namespace retick::cli {

struct Failure {
  enum class Kind { failed, usage, unreachable };

  // Implicit, so that RETICK_TRY and fail() work in a command.
  Failure(Error error) : message(std::move(error.message)) {}  // NOLINT(google-explicit-constructor)
  Failure(Kind how, std::string blamed, std::string why)
      : kind(how), field(std::move(blamed)), message(std::move(why)) {}

  int exit_code() const { return kind == Kind::usage ? 2 : 1; }

  Kind kind = Kind::failed;
  std::string field;  // An option, or a field of the API, which is shown as the option that fills it.
  std::string message;
};

template <typename T = void>
using Outcome = std::expected<T, Failure>;

// Wrong usage. `field` is empty if no one option is to blame.
template <typename... Args>
std::unexpected<Failure> misuse(std::string_view field, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Failure(Failure::Kind::usage, std::string(field), fmt::format(format, std::forward<Args>(args)...)));
}

// Blames an option for a failure.
template <typename T>
Outcome<T> as_option(std::string_view option, Result<T> result) {
  if (!result) return misuse(option, "{}", result.error().message);
  return result;
}

}  // namespace retick::cli
