// One event, as programs and people read it. Any bytes that passed EventList::decode can be described.
#pragma once

#include <string>
#include <string_view>

#include "history/json_fwd.h"
#include "history/names.h"
#include "schemas/event.h"

namespace retick {

// "triggered", or for a command its own name, such as "save_job".
std::string_view kind_name(const Event& event);

// `kind`, `account` (of a command that has one), every field that is set, and a one-line `message`.
JsonObject describe_event(const Event& event, const Names& names = {});

// The kind and the same fields on one line: triggered run=7 job=backup due=2027-01-05T02:00:00Z cause=slot.
std::string event_line(const Event& event, const Names& names = {});

// A value as a message shows it: on one line, and cut if it is long.
std::string shown_in_line(const boost::json::value& value);

}  // namespace retick
