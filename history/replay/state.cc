// The state at one place in the journal, and what differs between two.
#include <algorithm>
#include <map>

#include "engine/agenda/lanes.h"
#include "engine/agenda/times.h"
#include "engine/limits.h"
#include "engine/rules/outcome.h"
#include "history/replay/inquiry.h"
#include "history/replay/views.h"

namespace retick {
namespace replaying {
namespace {

// {"total", "items"}: the first `limit` of the wanted rows, in the order of `rank` and then of their ids.
template <typename Row>
JsonObject section(const Table<Row>& table, std::size_t limit, auto wanted, auto rank, auto show) {
  std::vector<std::pair<decltype(rank(Row())), decltype(Row::id)>> ranked;
  table.for_each([&](const Row& row) {
    if (wanted(row)) ranked.emplace_back(rank(row), row.id);
  });
  const std::span first = std::span(ranked).first(std::min(limit, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(first));
  boost::json::array items;
  for (const auto& [place, id] : first) items.push_back(show(table[id]));
  return {{"total", ranked.size()}, {"items", std::move(items)}};
}

JsonObject ring_json(const State& state, const Focus& focus, Instant time, std::size_t limit) {
  const Instant horizon = time + kPreRead;
  const auto fires = [&](const Job& job) { return fire_time(state, job, job.next_due); };
  return section(
      state.jobs, limit,
      [&](const Job& job) { return job.next_due <= horizon && focus.has(job) && fires(job) <= horizon; }, fires,
      [&](const Job& job) {
        return JsonObject{{"job", job.name()}, {"due", time_json(job.next_due)}, {"fires", time_json(fires(job))}};
      });
}

boost::json::array pools_json(const State& state, const Focus& focus) {
  std::array<std::map<Reason, std::uint64_t>, 2> waiting;
  state.runs.for_each([&](const Run& run) {
    if (!run.sent() && waits_in_lane(run) && focus.has(run)) ++waiting[std::to_underlying(run.pool)][run.wait];
  });
  boost::json::array pools;
  for (const Pool pool : {Pool::fast, Pool::slow}) {
    const auto index = std::to_underlying(pool);
    JsonObject reasons;
    for (const auto& [reason, count] : waiting[index]) reasons[EnumNameReason(reason)] = count;
    pools.push_back(JsonObject{{"name", EnumNamePool(pool)},
                               {"size", state.settings.pool_sizes[index]},
                               {"unanswered", state.pool_use[index]},
                               {"waiting", std::move(reasons)}});
  }
  return pools;
}

JsonObject answer_state(const Inquiry& inquiry, Instant now) {
  const std::size_t limit = inquiry.limit();
  const std::optional<Place> at = inquiry.place("at", "seq");
  const Until until = through(at);
  const State state = inquiry.state_at(until);
  const Focus focus(inquiry, state);
  focus.require_found();

  const auto wanted = [&](const auto& row) { return focus.has(row); };
  const auto show = [&](const auto& row) { return row_json(state, row); };
  JsonObject out = moment_json(inquiry, state, at ? until.time : now);
  // A server that has stopped deciding has stopped reading ahead too.
  const bool moves_on = until.time != kNever && out["server"] == "running";
  out["held"] = state.held;
  out["jobs"] = section(state.jobs, limit, wanted, [](const Job& job) { return job.next_due; }, show);
  out["executors"] = section(state.executors, limit, wanted, [](const Executor& row) { return row.presence; }, show);
  out["ring"] = ring_json(state, focus, moves_on ? until.time : state.now(), limit);
  out["pools"] = pools_json(state, focus);
  out["runs"] = section(state.runs, limit, wanted, [](const Run& run) { return run.id; }, show);
  return out;
}

struct Side {
  Side(const Inquiry& inquiry, const std::optional<Place>& place)
      : state(inquiry.state_at(through(place))),
        focus(inquiry, state),
        moment(moment_json(inquiry, state, through(place).time)) {}

  State state;
  Focus focus;
  JsonObject moment;
};

template <typename Row>
JsonObject compared_json(const State& state, const Row& row) {
  if constexpr (std::is_same_v<Row, Job>) return whole_job_json(state, row);
  return row_json(state, row);
}

template <typename Row>
bool is_same(const Side& was, const Row& before, const Side& now, const Row& after) {
  return row_json(was.state, before) == row_json(now.state, after);
}

// There may be a million, so most are told without being written out.
bool is_same(const Side& was, const Job& before, const Side& now, const Job& after) {
  const auto standing = [](const State& state, const Job& job) {
    const Reason hold = job.removed ? Reason::removed : rules::held_by(state, job);
    return std::tuple(job.version, job.next_due, hold, job.triggers.size(), job.pool_at(state.elapsed_now()));
  };
  if (standing(was.state, before) != standing(now.state, after)) return false;
  return (!before.own_extras && !after.own_extras) || is_same<Job>(was, before, now, after);
}

// {"total", "items"}, with an item for each row that was added, removed or changed.
template <typename Row>
JsonObject differences(const Side& was, const Side& now, Table<Row> State::* member, std::size_t limit) {
  const Table<Row>& old_rows = was.state.*member;
  const Table<Row>& new_rows = now.state.*member;
  auto ids = old_rows.ids([&](const Row& before) {
    const Row* after = new_rows.find(before.id);
    if (after == nullptr) return was.focus.has(before);
    return (was.focus.has(before) || now.focus.has(*after)) && !is_same(was, before, now, *after);
  });
  const auto added =
      new_rows.ids([&](const Row& row) { return old_rows.find(row.id) == nullptr && now.focus.has(row); });
  ids.insert(ids.end(), added.begin(), added.end());

  boost::json::array items;
  for (const auto id : std::span(ids).first(std::min(limit, ids.size()))) {
    const Row* before = old_rows.find(id);
    const Row* after = new_rows.find(id);
    JsonObject item = after != nullptr ? row_json(now.state, *after) : row_json(was.state, *before);
    item["change"] = before == nullptr ? "added" : after == nullptr ? "removed" : "changed";
    if (before != nullptr && after != nullptr) {
      item["changes"] = changes_between(compared_json(was.state, *before), compared_json(now.state, *after));
    }
    items.push_back(std::move(item));
  }
  return {{"total", ids.size()}, {"items", std::move(items)}};
}

JsonObject answer_diff(const Inquiry& inquiry) {
  const std::size_t limit = inquiry.limit();
  const std::optional<Place> from = inquiry.place("from");
  const std::optional<Place> to = inquiry.place("to");
  if (!from) refuse_key("from", "is required: a time, or an event's number");
  const Side was(inquiry, from);
  const Side now(inquiry, to);
  if (!was.focus.found()) now.focus.require_found();
  return {{"from", was.moment},
          {"to", now.moment},
          {"groups", differences(was, now, &State::groups, limit)},
          {"jobs", differences(was, now, &State::jobs, limit)},
          {"executors", differences(was, now, &State::executors, limit)},
          {"runs", differences(was, now, &State::runs, limit)}};
}

}  // namespace
}  // namespace replaying

Answer<JsonObject> replay_state(const ReplayQuery& query) {
  return replaying::inquire(query, [&](const auto& inquiry) { return replaying::answer_state(inquiry, query.now); });
}

Answer<JsonObject> replay_diff(const ReplayQuery& query) { return replaying::inquire(query, replaying::answer_diff); }

}  // namespace retick
