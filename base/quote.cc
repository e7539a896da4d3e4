#include "base/quote.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/edit_distance.h"
#include "base/utf8.h"

namespace retick {

std::string quote(std::string_view text) {
  const std::string_view shown = cut_utf8(text, kQuoteSizeMax);
  return fmt::format("\"{}{}\"", printable(shown), shown.size() < text.size() ? "..." : "");
}

std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  if (choices.empty()) return "none is taken here";
  word = word.substr(0, kQuoteSizeMax);
  const auto gap = [&](std::string_view choice) { return edit_distance(word, choice); };
  const std::string_view nearest = std::ranges::min(choices, {}, gap);
  if (gap(nearest) <= std::min<std::size_t>(3, nearest.size() / 2)) return fmt::format("did you mean {}?", nearest);
  return fmt::format("use one of {}", fmt::join(choices, ", "));
}

}  // namespace retick
