// Why a request was not admitted. A refused request has changed nothing.
#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/quote.h"
#include "base/result.h"

namespace retick {

struct Refusal {
  enum class Kind { invalid, not_found, conflict, forbidden };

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

template <typename... Args>
std::unexpected<Refusal> forbidden(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Refusal{Refusal::Kind::forbidden, {}, fmt::format(format, std::forward<Args>(args)...)});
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

std::unexpected<Refusal> unknown_key(std::string_view key, std::span<const std::string_view> known);

}  // namespace retick
