// Reads the server's answers for display. A key that is missing, or of another type, reads as empty.
#pragma once

#include <boost/json/value.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "tools/cli/framework/arguments.h"

namespace retick::cli {

namespace json = boost::json;
using Object = json::object;

// A list is joined with commas, and a flag is yes or no.
std::string text_of(const json::value& value);
std::string text_at(const Object& object, std::string_view key);
std::uint64_t number_at(const Object& object, std::string_view key);
bool flag_at(const Object& object, std::string_view key);
const json::array& list_at(const Object& object, std::string_view key);
const Object& object_at(const Object& object, std::string_view key);
std::optional<Instant> instant_at(const Object& object, std::string_view key);

// "2027-01-05 02:00:00".
std::string time_at(const Object& object, std::string_view key, std::string_view zone);
// "2027-01-05 02:00:00 Europe/Berlin (in 5m)".
std::string moment_at(const Object& object, std::string_view key, std::string_view zone);

void print_json(const Object& object);

// The item under --json; else one key a line, with times in `zone`, and without what is null or empty.
Outcome<> print_item(const Arguments& arguments, const Object& item, std::string_view zone);

// The answer under --json, else the sentence.
Outcome<> confirm(const Arguments& arguments, const Object& answer, std::string_view sentence);

}  // namespace retick::cli
