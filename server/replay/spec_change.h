#pragma once

#include <string_view>

#include "history/replay/replay.h"
#include "server/commands/refusal.h"

namespace retick {

// Whether a what-if can change that key of a job: it must bear on decisions, and leave the job where it is among
// others.
bool is_what_if_key(std::string_view key);

// `keys` are those of an edit, and get the same checks. Any thread may call this, and the change.
Admitted<SpecChange> read_spec_change(const boost::json::value& keys, Instant now);

}  // namespace retick
