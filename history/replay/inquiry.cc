#include "history/replay/inquiry.h"

#include <charconv>

#include "base/host_zones.h"
#include "base/quote.h"
#include "base/time_text.h"
#include "engine/state/apply.h"

namespace retick {
namespace replaying {
namespace {

// None unless it is all digits, and from 1.
std::optional<std::uint64_t> count_in(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && value > 0 ? std::optional(value) : std::nullopt;
}

}  // namespace

void refuse_key(std::string_view key, std::string message) {
  throw QueryFailed{{QueryError::Kind::bad_field, std::string(key), std::move(message)}};
}

void give_up(QueryError::Kind kind, std::string message) { throw QueryFailed{{kind, {}, std::move(message)}}; }

QueryError as_query_error(const Error& error) {
  if (is_not_kept(error)) return {QueryError::Kind::not_kept, {}, "that part of the history is " + error.message};
  return {QueryError::Kind::damaged, {}, error.message};
}

std::string Keys::text(std::string_view key) const {
  const auto found = std::ranges::find(fields_, key, &QueryFields::value_type::first);
  return found != fields_.end() ? found->second : std::string();
}

std::optional<Place> Keys::place(std::string_view key, std::string_view synonym) const {
  if (!text(synonym).empty()) {
    if (!text(key).empty()) refuse_key(key, fmt::format("give this or {}, not both", synonym));
    key = synonym;
  }
  const std::string typed = text(key);
  if (typed.empty()) return std::nullopt;
  if (const std::optional<Seq> seq = count_in(typed)) return Place{.seq = *seq};
  const std::string zone = text("zone").empty() ? "UTC" : text("zone");
  if (const Result<> known = check_zone_name(zone); !known) refuse_key("zone", known.error().message);
  const Result<Instant> time = parse_instant(typed, zone, now_);
  if (!time) refuse_key(key, time.error().message + "; or give an event's number, from 1");
  return Place{.time = *time};
}

Range Keys::range() const {
  const Range range{place("since", "from"), place("until", "to")};
  if (!range.first || !range.last || (range.first->seq == 0) != (range.last->seq == 0)) return range;
  if (range.last->seq < range.first->seq || range.last->time < range.first->time) {
    refuse_key(text("to").empty() ? "until" : "to", "is before the start of the range");
  }
  return range;
}

std::size_t Keys::limit() const {
  const std::string typed = text("limit");
  const std::uint64_t limit = typed.empty() ? kPageSizeDefault : count_in(typed).value_or(0);
  if (limit == 0 || limit > kPageSizeMax) {
    refuse_key("limit", fmt::format("{} is not a number from 1 to {}", quote(typed), kPageSizeMax));
  }
  return limit;
}

Inquiry::Inquiry(const ReplayQuery& query)
    : Keys(query.fields, query.now), query_(query), end_(or_give_up(query.journal.head()).seq) {}

State Inquiry::state_at(const Until& until) const {
  if (until.seq != kLastSeq && until.seq > end_) {
    give_up(QueryError::Kind::not_found,
            fmt::format("there is no event {}: the journal ends with {}", until.seq, end_));
  }
  State state = latest_state(until);
  require_kept(until);
  if (state.seq == 0) give_up(QueryError::Kind::not_found, "the journal had not begun by then");
  return state;
}

State Inquiry::state_before(const Range& range) const {
  require_kept(through(range.last));
  return latest_state(range.first ? before(*range.first) : Until{.seq = 0});
}

void Inquiry::require_kept(const Until& until) const {
  const JournalStart start = or_give_up(journal().start());
  if (is_before_start(until, start)) or_give_up<void>(fail_not_kept(start));
}

State Inquiry::latest_state(const Until& until) const {
  State state = or_give_up(nearest_start(journal(), {std::min(until.seq, end_), until.time})).state;
  walk(state.seq, until, [&](Seq, const Event& event, std::uint32_t) {
    apply(state, event);
    return true;
  });
  return state;
}

void Inquiry::walk(Seq seq, const Until& until, const Each& each) const {
  const Seq last = std::min(until.seq, end_);
  bool goes_on = seq < last;
  for (BatchCursor cursor = journal().forwards(seq + 1, last); goes_on;) {
    const Batch* batch = or_give_up(cursor.next());
    if (batch == nullptr) return;
    Seq at = batch->header.first - 1;
    batch->events.for_each([&](const Event& event) {
      if (!goes_on || ++at <= seq) return;
      const auto* tick = event.as<event::Tick>();
      goes_on = (tick == nullptr || wall_of(*tick) <= until.time) && each(at, event, batch->events.rules) && at < last;
    });
    report_progress(at - seq, last - seq);
  }
}

void Inquiry::report_progress(Seq done, Seq total) const {
  const Result<> goes_on = query_.progress ? query_.progress(done, total) : Result<>();
  if (!goes_on) give_up(QueryError::Kind::stopped, goes_on.error().message);
}

Answer<JsonObject> inquire(const ReplayQuery& query, const std::function<JsonObject(const Inquiry&)>& answer) {
  try {
    return answer(Inquiry(query));
  } catch (const QueryFailed& failed) {
    return std::unexpected(failed.error);
  } catch (const std::logic_error& broken) {
    return std::unexpected(
        as_query_error({fmt::format("the journal cannot be replayed: {}; see `retick replay verify`", broken.what())}));
  }
}

Names names_in(const State& state) {
  const auto name_in = [](const auto& table) {
    return [&table](auto id) { return table.find(id) != nullptr ? table[id].name : std::string(); };
  };
  const auto job_name = [&state](JobId id) {
    const Job* job = state.jobs.find(id);
    return job != nullptr ? std::string(job->name()) : std::string();
  };
  return {job_name, name_in(state.groups), name_in(state.executors)};
}

boost::json::value time_json(Instant time) {
  return time != kNever ? boost::json::value(format_instant(time)) : boost::json::value();
}

}  // namespace replaying

Answer<Range> Range::parse(const QueryFields& fields, Instant now) {
  try {
    return replaying::Keys(fields, now).range();
  } catch (const replaying::QueryFailed& failed) {
    return std::unexpected(failed.error);
  }
}

}  // namespace retick
