#include "history/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <ranges>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"
#include "history/kinds.h"

namespace retick {

using namespace history;

namespace {

constexpr std::uint64_t kNumberMax = std::numeric_limits<std::uint64_t>::max();

constexpr std::array kMissedReasons{
    Reason::server_down, Reason::server_stalled, Reason::journal_stalled, Reason::journal_failed, Reason::restored,
    Reason::held,        Reason::clock_step,     Reason::overloaded,      Reason::no_executor,    Reason::overlap,
    Reason::queue_full,  Reason::replaced,       Reason::killed,          Reason::paused,         Reason::group_paused,
    Reason::edited,      Reason::removed};

std::string shown(std::string_view text) { return printable(cut_utf8(text, 80)); }

// Reads keys one by one, and keeps the first error.
class FieldReader {
 public:
  explicit FieldReader(const QueryFields& fields) : fields_(fields) {}

  std::string text(std::string_view key) {
    keys_.push_back(key);
    std::string found;
    for (const auto& [name, value] : fields_) {
      if (name != key || value.empty()) continue;
      if (!found.empty()) refuse(key, "is given more than once");
      found = value;
    }
    return found;
  }

  std::string required(std::string_view key, std::string_view example) {
    std::string found = text(key);
    if (found.empty()) refuse(key, fmt::format("is required: {}", example));
    return found;
  }

  std::vector<std::string> list(std::string_view key) {
    const std::string all = text(key);
    std::vector<std::string> items;
    for (const auto item : std::views::split(all, ',')) items.emplace_back(item.begin(), item.end());
    return items;
  }

  // From 1 to `most`; `otherwise` if the text is empty.
  std::uint64_t number(std::string_view key, std::string_view text, std::uint64_t otherwise, std::uint64_t most,
                       std::string_view wanted) {
    if (text.empty()) return otherwise;
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value == 0 || value > most) {
      refuse(key, fmt::format("\"{}\" is not {}", shown(text), wanted));
    }
    return value;
  }

  RunId run_id(std::string_view key) {
    return RunId{number(key, text(key), 0, kNumberMax, "a run id, which is a whole number from 1")};
  }

  std::string zone() {
    std::string name = text("zone");
    if (name.empty()) return name;
    if (const Result<> known = check_zone_name(name); !known) refuse("zone", known.error().message);
    return name;
  }

  Instant time(std::string_view key, Instant otherwise, std::string_view zone, Instant now) {
    const std::string typed = text(key);
    if (typed.empty()) return otherwise;
    const Result<Instant> parsed = parse_instant(typed, zone.empty() ? "UTC" : zone, now);
    if (!parsed) refuse(key, parsed.error().message);
    return parsed.value_or(otherwise);
  }

  void refuse(std::string_view key, std::string message) {
    if (!error_) error_ = QueryError{QueryError::Kind::bad_field, shown(key), std::move(message)};
  }

  template <typename Query>
  Answer<Query> finish(Query query) {
    for (const auto& [name, value] : fields_) {
      if (std::ranges::count(keys_, name) > 0) continue;
      refuse(name, fmt::format("is not a known key; use {}", fmt::join(keys_, ", ")));
    }
    if (error_) return std::unexpected(*error_);
    return query;
  }

 private:
  const QueryFields& fields_;
  std::vector<std::string_view> keys_;
  std::optional<QueryError> error_;
};

// Returns the zone.
std::string read_period(FieldReader& reader, auto& query, Instant now) {
  std::string zone = reader.zone();
  query.since = reader.time("since", query.since, zone, now);
  query.until = reader.time("until", query.until, zone, now);
  if (query.until < query.since) reader.refuse("until", "is before since");
  return zone;
}

std::size_t read_limit(FieldReader& reader) {
  return reader.number("limit", reader.text("limit"), kPageSizeDefault, kPageSizeMax,
                       fmt::format("a number from 1 to {}", kPageSizeMax));
}

void read_list(FieldReader& reader, ListQuery& query, Instant now) {
  read_period(reader, query, now);
  query.limit = read_limit(reader);
}

std::uint64_t read_cursor(FieldReader& reader, std::string_view text) {
  return reader.number("cursor", text, 0, kNumberMax, "a cursor; pass back the `next` of the page before");
}

Status read_status(FieldReader& reader, std::string_view name) {
  const auto names = std::span(EnumNamesStatus(), std::to_underlying(Status::MAX) + 1).subspan(1);
  const auto found = std::ranges::find(names, name, [](std::string_view known) { return known; });
  if (found != names.end()) return static_cast<Status>(found - names.begin() + 1);
  reader.refuse("status", fmt::format("\"{}\" is not a status; use {}", shown(name), fmt::join(names, ", ")));
  return Status::none;
}

}  // namespace

Answer<RunsQuery> RunsQuery::parse(const QueryFields& fields, Instant now) {
  FieldReader reader(fields);
  RunsQuery query;
  query.job = reader.text("job");
  for (const std::string& name : reader.list("status")) query.statuses.push_back(read_status(reader, name));
  query.trigger = reader.run_id("trigger");
  read_list(reader, query, now);
  query.cursor = read_cursor(reader, reader.text("cursor"));
  return reader.finish(std::move(query));
}

Answer<AuditQuery> AuditQuery::parse(const QueryFields& fields, Instant now) {
  FieldReader reader(fields);
  AuditQuery query;
  query.job = reader.text("job");
  query.run = reader.run_id("run");
  query.executor = reader.text("executor");
  query.account = reader.text("account");
  query.kinds = reader.list("kind");
  if (const auto unknown = std::ranges::find(query.kinds, Traits{0}, kinds_named); unknown != query.kinds.end()) {
    reader.refuse("kind", fmt::format("\"{}\" is not a kind of event; use command, {}", shown(*unknown),
                                      fmt::join(named_kinds() | std::views::transform(&NamedKind::name), ", ")));
  }
  read_list(reader, query, now);
  // The `follow` of an empty journal is 0.
  const std::string cursor = reader.text("cursor");
  query.cursor = cursor == "end" ? kNumberMax : read_cursor(reader, cursor == "0" ? "" : cursor);
  return reader.finish(std::move(query));
}

Answer<WhyQuery> WhyQuery::parse(const QueryFields& fields, Instant now) {
  FieldReader reader(fields);
  return reader.finish(WhyQuery{.job = reader.required("job", "the name of a job"),
                                .at = reader.required("at", "a time such as \"2027-01-05 02:00\""),
                                .zone = reader.zone(),
                                .now = now});
}

Answer<SlotsQuery> SlotsQuery::parse(const QueryFields& fields, Instant now) {
  FieldReader reader(fields);
  SlotsQuery query{.job = reader.required("job", "the name of a job"),
                   .since = reader.text("since"),
                   .until = reader.text("until"),
                   .zone = reader.zone(),
                   .now = now,
                   .limit = read_limit(reader),
                   .cursor = read_cursor(reader, reader.text("cursor"))};
  const std::string fold = reader.text("fold");
  query.fold = fold != "false";
  if (query.fold && !fold.empty() && fold != "true") {
    reader.refuse("fold", fmt::format("\"{}\" is neither true nor false", shown(fold)));
  }
  return reader.finish(std::move(query));
}

Answer<MissedQuery> MissedQuery::parse(const QueryFields& fields, Instant now) {
  FieldReader reader(fields);
  MissedQuery query;
  query.job = reader.text("job");
  query.group = reader.text("group");
  query.reasons = reader.list("reason");
  for (const std::string& reason : query.reasons) {
    if (std::ranges::count(kMissedReasons, reason, EnumNameReason) > 0) continue;
    reader.refuse("reason", fmt::format("\"{}\" is not a reason for missing a slot; use {}", shown(reason),
                                        fmt::join(kMissedReasons | std::views::transform(EnumNameReason), ", ")));
  }
  query.zone = read_period(reader, query, now);
  query.now = now;
  query.limit = read_limit(reader);
  query.cursor = read_cursor(reader, reader.text("cursor"));
  return reader.finish(std::move(query));
}

Answer<DigestQuery> DigestQuery::parse(const QueryFields& fields, Instant now) {
  FieldReader reader(fields);
  DigestQuery query;
  read_period(reader, query, now);
  query.check = reader.text("check");
  if (!query.check.empty() && (query.since != Instant::min() || query.until != kNever)) {
    reader.refuse("check", "the line has its own range; leave out since and until");
  }
  return reader.finish(std::move(query));
}

Answer<RunId> parse_run_id(std::string_view field, std::string_view text) {
  const QueryFields fields{{std::string(field), std::string(text)}};
  FieldReader reader(fields);
  if (text.empty()) reader.refuse(field, "is required: a run id");
  return reader.finish(reader.run_id(field));
}

}  // namespace retick
