// What a server does to its journal before it takes requests.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace retick {

class Scheduler;

inline constexpr std::string_view kDefaultGroup = "default";

using ZoneNames = std::set<std::string, std::less<>>;

// Adds the default group if it is missing, and journals each zone whose table on this host has changed.
// Logs and returns the journal's zones that this host lacks: they go on working from the journal's table.
// Call it after Scheduler::start().
ZoneNames prepare_journal(Scheduler& scheduler);

}  // namespace retick
