// Values as XXL-JOB's replies have them.
#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "server/api/json_input.h"

namespace retick::api::xxl {

// "2027-01-02T03:04:05.000+00:00", or null for kNever.
json::value date_json(Instant time);
// "2027-01-02 03:04:05".
std::string local_time(Instant time, std::string_view zone);

json::value null_if_empty(std::string_view text);
// Valid UTF-8 that an HTML page shows as the text that it is.
std::string escape_html(std::string_view bytes);

}  // namespace retick::api::xxl
