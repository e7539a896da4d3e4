// Puts a replay question to the journal itself, with a progress bar, unless a server is named.
#pragma once

#include <functional>
#include <initializer_list>

#include "history/replay/replay.h"
#include "tools/cli/client/client.h"

namespace retick::cli {

// A --data that was typed outweighs RETICK_SERVER.
bool asks_server(const Arguments& arguments);

// --zone, else the job's own, as for `why`, else the host's.
std::string zone_for_replay(const Arguments& arguments, const std::string& job);

// The options that were given, under the API's names for them, and the zone.
QueryFields fields_of(const Arguments& arguments, std::initializer_list<std::string_view> options,
                      const std::string& zone);

Failure failure_of(const QueryError& error);

using LocalQuestion = std::function<Answer<Object>(const ReplayQuery&)>;
Outcome<Object> ask_journal(const Arguments& arguments, const QueryFields& fields, const LocalQuestion& question);

// For a question that a server answers at GET replay/`route`.
Outcome<Object> ask_replay(const Arguments& arguments, std::string_view route, const QueryFields& fields,
                           const LocalQuestion& question);

// Shows each RFC 3339 time in the text as a local one.
std::string with_local_times(std::string_view text, const std::string& zone);

// "route: round -> first".
std::vector<std::string> change_lines(const json::array& changes, const std::string& zone);

// A line for the items of {"total", "items"} that were left out, if any were.
void say_rest(const Object& section);

}  // namespace retick::cli
