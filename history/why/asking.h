// What the questions about slots share: which job and zone are meant, how times are read, and how a verdict is written.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/catalog.h"
#include "history/json_fwd.h"
#include "history/why/wording.h"

namespace retick::history {

// The job that had the name at that place; else the last to have had it before; else the first to have it after.
const JobStory& bearer_of(Catalog& catalog, const std::vector<JobId>& jobs, std::string_view name, Seq seq);

// The one that was asked for, else the job's.
std::string zone_of(const JobStory& job, Seq seq, const std::string& asked);

// Throws QueryFailed, blaming the field.
Instant read_time(const char* field, std::string_view text, std::string_view zone, Instant now);

// The last instant of its second, unless it has milliseconds.
Instant end_of_second(Instant time);

// Writes instants in the zone: by the host's table if it was asked for, else by the one that the journal had at `seq`.
std::function<std::string(Instant)> time_writer(Catalog& catalog, std::string zone, bool was_asked, Seq seq);

// "outcome", "reason", "message" and "advice".
void put_verdict(JsonObject& out, const Verdict& verdict);

}  // namespace retick::history
