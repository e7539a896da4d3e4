// Checks of single values, which every kind of request shares. An error says what would be right.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "server/commands/refusal.h"

namespace retick {

// Of a job, group, calendar, handler or token.
Admitted<> check_name(std::string_view field, std::string_view name);
Admitted<> check_size(std::string_view field, std::string_view text, std::size_t size_max);
// Text that becomes an argument of a program.
Admitted<> check_argument(std::string_view field, std::string_view text);
Admitted<> check_range(std::string_view field, std::int64_t number, std::int64_t min, std::int64_t max);

Admitted<Millis> read_duration(std::string_view field, std::string_view text, Millis min);
Admitted<Instant> read_instant(std::string_view field, std::string_view text, std::string_view zone, Instant now);
Admitted<std::int32_t> read_date(std::string_view field, std::string_view text);

}  // namespace retick
