// What an error message says about a user's own words.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace retick {

inline constexpr std::size_t kQuoteSizeMax = 200;

// A user's text inside a message: in quotes, on one line, and cut if it is long.
std::string quote(std::string_view text);

// What to say to someone who wrote `word`: the nearest of `choices` if one is near, or else all of them.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

}  // namespace retick
