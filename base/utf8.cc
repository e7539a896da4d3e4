#include "base/utf8.h"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace retick {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;
constexpr std::string_view kReplacement = "\uFFFD";

// Calls `each(code point, its bytes)`; a byte that starts no valid sequence comes as U+FFFD. A stretch of printable
// ASCII comes whole, under its first code point.
bool for_each_character(std::string_view text, auto each) {
  bool valid = true;
  for (const char* at = text.begin(); at != text.end();) {
    const char* start = at;
    at = std::find_if_not(at, text.end(), [](char letter) { return letter >= ' ' && letter <= '~'; });
    const auto point = at != start ? static_cast<std::uint32_t>(*start) : Utf8::decode(at, text.end());
    if (boost::locale::utf::is_valid_codepoint(point)) {
      each(point, std::string_view(start, at));
    } else {
      valid = false;
      at = start + 1;
      each(0xFFFDU, kReplacement);
    }
  }
  return valid;
}

bool is_control(std::uint32_t point) {
  const bool reorders = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
  return point < 0x20 || (point >= 0x7F && point < 0xA0) || point == 0x2028 || point == 0x2029 || reorders;
}

}  // namespace

bool is_utf8(std::string_view text) {
  return for_each_character(text, [](std::uint32_t, std::string_view) {});
}

std::string to_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for_each_character(bytes, [&](std::uint32_t, std::string_view character) { text += character; });
  return text;
}

std::string_view cut_utf8(std::string_view text, std::size_t size_max) {
  if (text.size() <= size_max) return text;
  while (size_max > 0 && Utf8::is_trail(text[size_max])) --size_max;
  return text.substr(0, size_max);
}

std::string printable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for_each_character(bytes, [&](std::uint32_t point, std::string_view character) {
    if (point == '\n') {
      text += "\\n";
    } else if (point == '\t') {
      text += "\\t";
    } else if (is_control(point)) {
      text += fmt::format("\\u{{{:x}}}", point);
    } else {
      text += character;
    }
  });
  return text;
}

}  // namespace retick
