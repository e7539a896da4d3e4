// What the commands that read the history share.
#pragma once

#include <string>

#include "tools/cli/client/history_source.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"

namespace retick::cli {

inline constexpr std::string_view kWhere =
    "It reads the data folder, whether or not a server is running, unless --server is given. --data may also name a "
    "backup or an export file.";

Command runs_command();
Command why_command();
Command missed_command();
Command audit_command();

// --zone, else that of --job, else the host's.
std::string zone_for(const Arguments& arguments, HistorySource& source);

// The options with these names, and --since and --until. Those are read once, so "2h ago" is the same for every page.
Outcome<QueryFields> filter_of(const Arguments& arguments, std::initializer_list<const char*> keys,
                               const std::string& zone);

Pages pages_of(HistorySource& source, Outcome<Object> (HistorySource::*ask)(const QueryFields&), QueryFields filter);
// Keeps all of the first page but its items in `about`.
Pages noting_first(Pages pages, Object& about);

// As print_list, with a note if the list would reach back into what was pruned.
Outcome<> print_history(const Arguments& arguments, const Pages& pages, const std::string& zone,
                        const Listing& listing);
void note_kept_since(const Object& page, const std::string& zone);

Row event_headings(const std::string& zone);
Row event_row(const Object& event, const std::string& zone);
void print_events(const json::array& events, const std::string& zone);

}  // namespace retick::cli
