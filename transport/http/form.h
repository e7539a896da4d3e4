// What browsers and scripts put in a request besides JSON: forms and cookies.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "transport/http/message.h"

namespace retick::http {

inline constexpr std::size_t kFormFieldsMax = 10'000;

// The fields in the body of `request`, which is application/x-www-form-urlencoded or multipart/form-data. An empty body
// has none, whatever its type. The query is not included. Names and values are the bytes sent, and need not be UTF-8.
// Fails on another type, a broken %-escape or part, an uploaded file, or more than kFormFieldsMax fields.
Result<Pairs> read_form(const Request& request);

// The value of the first cookie of exactly this name, without any quotes around it. It points into `request`.
std::optional<std::string_view> read_cookie(const Request& request, std::string_view name);

}  // namespace retick::http
