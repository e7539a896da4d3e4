// The questions that are answered by going through the journal's events again. docs/replay.md has their keys and
// answers.
//
// Each blocks on the disk, may take long, and is of the journal as it stood when the call began.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "history/json_fwd.h"
#include "history/query.h"
#include "journal/journal.h"
#include "schemas/job_generated.h"

namespace retick {

struct State;

// Called often, on the caller's thread. An error ends the work, and becomes its answer.
using ReplayProgress = std::function<Result<>(Seq done, Seq total)>;

// A key that names a place in the journal takes an event's number, or a time that is read in the key `zone`.
struct ReplayQuery {
  Journal journal;
  QueryFields fields;
  Instant now;
  ReplayProgress progress;
};

// Keys: at or seq, job, group, limit.
Answer<JsonObject> replay_state(const ReplayQuery& query);
// Keys: from, to, job, group, limit.
Answer<JsonObject> replay_diff(const ReplayQuery& query);
// Keys: job, from, to, limit.
Answer<JsonObject> replay_steps(const ReplayQuery& query);

// What a job's settings would have been, given what they really were.
using SpecChange = std::function<Answer<JobSpecT>(const State& state, const JobSpec& real)>;

// Keys: job, since, until, assume_duration, assume_result, limit.
Answer<JsonObject> replay_what_if(const ReplayQuery& query, const SpecChange& change);

// Replaces `file`, and describes it. Keys: those of a Range, and redact.
Answer<JsonObject> replay_export(const ReplayQuery& query, const std::filesystem::path& file);
// {"first", "last", "redacted", "bytes"}.
Result<JsonObject> describe_export(const std::filesystem::path& file);

// Where a range begins or ends.
struct Place {
  Seq seq = 0;  // 0 if it is a time.
  Instant time;
};

// Both ends are included. An absent one is the journal's own.
struct Range {
  std::optional<Place> first;
  std::optional<Place> last;

  // Keys: since or from, until or to, zone.
  static Answer<Range> parse(const QueryFields& fields, Instant now);
};

}  // namespace retick
