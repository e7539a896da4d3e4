#pragma once

#include <stdexcept>
#include <string>

#include "base/result.h"

namespace retick {

// The value of a Result that a test relies on.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename T>
std::string error_message(const Result<T>& result) {
  return result ? "(no error)" : result.error().message;
}

}  // namespace retick
