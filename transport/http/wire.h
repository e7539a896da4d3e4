// What the server reads from a request line, and how it writes an answer.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "transport/http/message.h"

namespace retick::http {

// Fills the request's path and query from "/path?query" or "http://host/path?query".
Result<> decode_target(std::string_view target, Request& request);

// Whether a response with this status has a body, even an empty one.
bool has_body(int status);

// The status line, the headers and the empty line. `connection` is the value of that header, or empty for none.
std::string format_head(const Response& response, std::string_view connection);

}  // namespace retick::http
