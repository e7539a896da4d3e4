// Reading folders whose entries are named by numbers.
#pragma once

#include <charconv>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace retick::executor {

// As much as can be listed. It never throws, since entries come and go meanwhile.
inline std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    paths.push_back(at->path());
  }
  return paths;
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace retick::executor
