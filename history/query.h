// The questions that History answers. Query strings and command-line flags reach them through the same parsers.
#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "schemas/model_generated.h"

namespace retick {

struct QueryError {
  enum class Kind { bad_field, not_found, not_kept, stopped, damaged };

  Kind kind = Kind::damaged;
  std::string field;    // Of bad_field.
  std::string message;  // Does not repeat the field's name.
};

template <typename T>
using Answer = std::expected<T, QueryError>;

// Keys and their values, as typed. An unknown key is an error; an empty value is the same as no key.
using QueryFields = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::size_t kPageSizeDefault = 100;
inline constexpr std::size_t kPageSizeMax = 10'000;

// The keys since, until, limit and cursor, which all lists take, and zone, in which times without one are read (UTC).
struct ListQuery {
  Instant since = Instant::min();  // Both ends are included.
  Instant until = kNever;
  std::size_t limit = kPageSizeDefault;
  std::uint64_t cursor = 0;  // 0 is the start of the list.

  bool operator==(const ListQuery&) const = default;
};

// Keys: job, status (one, or several with commas), trigger. Since and until bound the time when a run was opened.
struct RunsQuery : ListQuery {
  std::string job;
  std::vector<Status> statuses;
  RunId trigger{};

  static Answer<RunsQuery> parse(const QueryFields& fields, Instant now);
};

// Keys: job, run, executor, account, kind (one, or several with commas). A cursor of "end" skips all that has happened.
struct AuditQuery : ListQuery {
  std::string job;
  RunId run{};
  std::string executor;
  std::string account;
  std::vector<std::string> kinds;

  static Answer<AuditQuery> parse(const QueryFields& fields, Instant now);
};

// Keys: job, at, zone.
struct WhyQuery {
  std::string job;
  std::string at;    // It can be read only once the job's zone is known.
  std::string zone;  // Replaces the job's for reading `at`.
  Instant now;

  static Answer<WhyQuery> parse(const QueryFields& fields, Instant now);
};

// Keys: job, since, until, zone, limit, cursor, fold (true or false).
struct SlotsQuery {
  std::string job;
  std::string since;  // Both are read as `at` is. Empty is the start of the history.
  std::string until;  // Empty is now.
  std::string zone;
  Instant now;
  std::size_t limit = kPageSizeDefault;
  std::uint64_t cursor = 0;
  bool fold = true;  // Without it, each slot is an item of its own.

  static Answer<SlotsQuery> parse(const QueryFields& fields, Instant now);
};

// Keys: job, group, reason (one, or several with commas). Since and until bound the slots; until is now at the latest.
struct MissedQuery : ListQuery {
  std::string job;
  std::string group;
  std::vector<std::string> reasons;
  std::string zone;  // Of the times in the sentences. Empty is UTC.
  Instant now;

  bool operator==(const MissedQuery&) const = default;
  static Answer<MissedQuery> parse(const QueryFields& fields, Instant now);
};

// Keys: since, until and zone, or else check.
struct DigestQuery {
  Instant since = Instant::min();
  Instant until = kNever;
  std::string check;  // The line of an earlier digest, to compute again.

  static Answer<DigestQuery> parse(const QueryFields& fields, Instant now);
};

// A run's id as typed in `field`.
Answer<RunId> parse_run_id(std::string_view field, std::string_view text);

}  // namespace retick
