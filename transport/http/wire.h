// The text of HTTP outside the parser: request targets, encoded pairs and the head of an answer.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/result.h"
#include "transport/http/message.h"

namespace retick::http {

inline bool is_control(unsigned char c) { return c < 0x20 || c == 0x7F; }
inline bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

// Returns what comes before the first `separator`, or all of `text`, and leaves in `text` what comes after.
std::string_view take_until(std::string_view& text, std::string_view separator);

// Fails if one more would be more than kFormFieldsMax.
Result<> check_room(const Pairs& fields);

// Reads "a=1&b=x+y". Bytes that should have been escaped stand for themselves: clients send raw brackets and UTF-8.
Result<Pairs> decode_pairs(std::string_view text);

// Fills the request's path and query from "/path?query" or "http://host/path?query", with the same tolerance.
Result<> decode_target(std::string_view target, Request& request);

// Whether a response with this status has a body, even an empty one.
bool has_body(int status);

// The status line, the headers and the empty line. `connection` is the value of that header, or empty for none.
std::string format_head(const Response& response, std::string_view connection);

}  // namespace retick::http
