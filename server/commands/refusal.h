// Why a request was not admitted. A refused request has changed nothing.
#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace retick {

struct Refusal {
  enum class Kind { invalid, not_found, conflict };

  Kind kind = Kind::invalid;
  std::string field;  // Empty if no one field is to blame.
  std::string message;
  std::optional<std::size_t> index;  // Of the element, if the request was a list.

  // For a person: "item 3: cron: ...".
  std::string text() const;
};

template <typename T = void>
using Admitted = std::expected<T, Refusal>;

template <typename... Args>
std::unexpected<Refusal> invalid(std::string_view field, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Refusal{Refusal::Kind::invalid, std::string(field), fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Refusal> conflict(std::string_view field, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Refusal{Refusal::Kind::conflict, std::string(field), fmt::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Refusal> not_found(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Refusal{Refusal::Kind::not_found, {}, fmt::format(format, std::forward<Args>(args)...)});
}

// Blames `field` for a failure.
template <typename T>
Admitted<T> as_field(std::string_view field, Result<T> result) {
  if (!result) return invalid(field, "{}", result.error().message);
  return std::move(*result);
}

inline std::unexpected<Refusal> at_index(std::size_t index, Refusal refusal) {
  refusal.index = index;
  return std::unexpected(std::move(refusal));
}

// A user's text inside a message: in quotes, on one line, and cut if it is long.
std::string quote(std::string_view text);

// What to say to someone who wrote `word`: the nearest of `choices` if one is near, or else all of them.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

std::unexpected<Refusal> unknown_key(std::string_view key, std::span<const std::string_view> known);

}  // namespace retick

// Declares `name` as the value of a std::expected, or returns its error from the enclosing function.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
#define RETICK_LET(name, result) \
  auto name##_tried = (result);  \
  RETICK_TRY(name##_tried);      \
  auto& name = *name##_tried
// NOLINTEND(bugprone-macro-parentheses)
