#include "history/replay/what_if/comparison.h"

#include <algorithm>

#include "base/time_text.h"
#include "base/utf8.h"
#include "history/job_json.h"
#include "history/replay/inquiry.h"
#include "history/replay/views.h"

namespace retick::replaying {
namespace {

namespace json = boost::json;

constexpr Millis kShiftMin{1'000};

struct Difference {
  TriggerName name;
  const Fate* was = nullptr;  // Null if there was no such slot or trigger.
  const Fate* would_be = nullptr;
};

bool differ(const Fate& was, const Fate& would_be, bool by_executor) {
  const auto facts = [](const Fate& fate) {
    return std::tuple(fate.status, fate.reason, fate.attempts, fate.shards, fate.started == kNever);
  };
  if (facts(was) != facts(would_be) || (by_executor && was.executor != would_be.executor)) return true;
  return std::chrono::abs(was.started - would_be.started) >= kShiftMin;
}

// The changed job's first, and each job's by their due times.
std::vector<Difference> differences_in(const Findings& it, bool route_changed) {
  const auto& real = it.real.fates();
  const auto& changed = it.rerun.fates().fates();
  std::vector<Difference> found;
  for (const auto& [name, fate] : real) {
    const auto twin = changed.find(name);
    if (twin == changed.end()) {
      found.push_back({name, &fate});
    } else if (differ(fate, twin->second, route_changed && name.job == it.scope.job)) {
      found.push_back({name, &fate, &twin->second});
    }
  }
  for (const auto& [name, fate] : changed) {
    if (!real.contains(name)) found.push_back({name, nullptr, &fate});
  }
  std::ranges::sort(found, {},
                    [&](const Difference& one) { return std::pair(one.name.job != it.scope.job, one.name); });
  return found;
}

json::value fate_json(const Scope& scope, const Fate* fate) {
  if (fate == nullptr) return nullptr;
  JsonObject out{{"status", EnumNameStatus(fate->status)}};
  if (fate->reason != Reason::none) out["reason"] = EnumNameReason(fate->reason);
  if (fate->started != kNever) {
    out["started"] = time_json(fate->started);
    out["executor"] = to_utf8(scope.executors.at(fate->executor));
  }
  if (fate->attempts > 1) out["attempts"] = fate->attempts;
  if (fate->shards > 1) out["shards"] = fate->shards;
  return out;
}

JsonObject difference_json(const Findings& it, const Difference& difference) {
  const TriggerName& name = difference.name;
  const auto assumed = it.stand_ins.assumed().lower_bound({name, 0, 0});
  JsonObject out{{"job", it.scope.jobs.at(name.job)},
                 {"due", time_json(name.due)},
                 {"cause", EnumNameCause(name.cause)},
                 {"was", fate_json(it.scope, difference.was)},
                 {"would_be", fate_json(it.scope, difference.would_be)},
                 {"assumed", assumed != it.stand_ins.assumed().end() && assumed->trigger == name}};
  if (difference.was != nullptr && difference.was->trigger != RunId::none) {
    out["trigger"] = std::to_underlying(difference.was->trigger);
  }
  return out;
}

// How many of the job's slots and triggers have each status.
JsonObject tally(const Fates& fates, JobId job) {
  std::map<Status, std::uint64_t> counts;
  for (const auto& [name, fate] : fates.fates()) {
    if (name.job == job) ++counts[fate.status];
  }
  JsonObject out;
  for (const auto& [status, count] : counts) out[EnumNameStatus(status)] = count;
  return out;
}

json::array assumptions_json(const Findings& it) {
  const std::string own = format_duration(it.stand_ins.assumed_duration(it.scope.job));
  const std::string duration =
      it.assumption.duration ? own
                             : fmt::format("its job's median in this range, or {} if it has none ({} for this job)",
                                           format_duration(StandIns::kUnknownDuration), own);
  const std::uint64_t left_alone = it.rerun.edits_left_alone();
  return {
      fmt::format("A run that never happened, or never reported an end of its own, {} and takes {}; one that was cut "
                  "short takes at least as long as it did. Runs assumed so: {}.",
                  it.assumption.result == Status::succeeded ? "succeeds" : "fails", duration,
                  it.stand_ins.assumed().size()),
      fmt::format("A real run keeps its duration and result, even at another time or on another executor, where it "
                  "starts at once. Runs moved so: {}.",
                  it.stand_ins.played().size() - it.stand_ins.assumed().size()),
      "Outages, executors' comings and goings, pauses, manual runs, backfills and kills happen when they really did.",
      fmt::format("The change is made at the start of the range, or when the job is created, and again on top of each "
                  "later real edit of the job. Such edits: {}{}.",
                  it.rerun.later_edits(),
                  left_alone == 0 ? "" : fmt::format(", of which {} did not fit the change and stand", left_alone)),
      fmt::format("A start that moves by less than {} is not listed, nor is another executor unless the route changes.",
                  format_duration(kShiftMin))};
}

}  // namespace

JsonObject compare(const Findings& findings, std::size_t limit) {
  const Scope& scope = findings.scope;
  const auto settings = [](const Bytes& spec) {
    return job_json(*flatbuffers::GetRoot<JobSpec>(spec.data()), nullptr, false, {});
  };
  const JsonObject was = settings(findings.rerun.first_change().first);
  const JsonObject would_be = settings(findings.rerun.first_change().second);
  const std::vector<Difference> found = differences_in(findings, was.at("route") != would_be.at("route"));

  json::array items;
  std::map<JobId, std::uint64_t> counts;
  for (const Difference& difference : found) {
    if (items.size() < limit) items.push_back(difference_json(findings, difference));
    if (difference.name.job != scope.job) ++counts[difference.name.job];
  }
  json::array others;
  for (const auto& [job, count] : counts) {
    if (others.size() < limit) others.push_back(JsonObject{{"job", scope.jobs.at(job)}, {"total", count}});
  }
  return {{"job", scope.jobs.at(scope.job)},
          {"since", time_json(scope.since)},
          {"until", time_json(scope.until)},
          {"changes", changes_between(was, would_be)},
          {"was", tally(findings.real, scope.job)},
          {"would_be", tally(findings.rerun.fates(), scope.job)},
          {"total", found.size()},
          {"items", std::move(items)},
          {"other_jobs", JsonObject{{"total", counts.size()}, {"items", std::move(others)}}},
          {"assumed_runs", findings.stand_ins.assumed().size()},
          {"moved_runs", findings.stand_ins.played().size() - findings.stand_ins.assumed().size()},
          {"assumptions", assumptions_json(findings)}};
}

}  // namespace retick::replaying
