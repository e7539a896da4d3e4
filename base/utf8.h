// Users' text stays text: these make outside bytes safe for JSON, a terminal or a log.
#pragma once

#include <string>
#include <string_view>

namespace retick {

bool is_utf8(std::string_view text);

// Replaces each invalid sequence with U+FFFD.
std::string to_utf8(std::string_view bytes);

// At most `size_max` bytes from the start, never ending inside a character.
std::string_view cut_utf8(std::string_view text, std::size_t size_max);

// One line with no control characters: they are written as \n, \t or \u{1b}.
std::string printable(std::string_view bytes);

}  // namespace retick
