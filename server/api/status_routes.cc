#include "base/time_text.h"
#include "base/utf8.h"
#include "base/version.h"
#include "server/api/handlers.h"
#include "server/commands/job_keys.h"
#include "server/storage/status.h"

namespace retick::api {
namespace {

json::object pool_json(const State& state, Pool pool) {
  const auto index = static_cast<std::size_t>(pool);
  return {{"used", state.pool_use[index]}, {"size", state.settings.pool_sizes[index]}};
}

json::value text_or_null(std::string_view text) { return text.empty() ? json::value() : json::value(to_utf8(text)); }

json::object storage_json() {
  const StorageStatus status = storage_status();
  return {{"since", text_or_null(status.since ? format_instant(*status.since) : "")},
          {"first_seq", status.first},
          {"bytes", status.bytes},
          {"free_bytes", status.free_bytes},
          {"retention_size", status.retention.size},
          {"retention_age", format_duration(status.retention.age)},
          {"archive", text_or_null(status.retention.archive.native())},
          {"problem", text_or_null(status.problem)}};
}

struct Counts {
  std::size_t groups = 0;
  std::size_t jobs = 0;
  std::size_t executors = 0;
  std::size_t connected = 0;
  std::size_t open_runs = 0;
};

Counts count_seen(const State& state, const Roles& roles) {
  Counts counts;
  for (const auto& [name, group] : state.group_names) {
    if (!roles.sees(group)) continue;
    ++counts.groups;
    counts.jobs += state.groups[group].jobs;
    for_each_executor(state, group, [&](const Executor&) { ++counts.executors; });
    counts.connected += count_connected(state, group);
  }
  const auto is_seen = [&](const Run& run) { return roles.sees(state.jobs[run.job].spec().group()); };
  counts.open_runs = roles.sees(GroupId::none) ? state.runs.size() : state.runs.ids(is_seen).size();
  return counts;
}

Millis commit_lag(const Call& call) { return std::chrono::floor<Millis>(call.services.scheduler.commit_lag()); }

}  // namespace

Admitted<> get_status(Call& call) {
  const State& state = call.state();
  const Counts counts = count_seen(state, call.caller.roles);
  const JournalHead& head = call.services.scheduler.durable_head();
  return call.reply(
      200,
      shown({{"version", version()},
             {"started", format_instant(call.services.started)},
             {"now", format_instant(wall_instant(system_clock()))},
             {"zone", default_zone()},
             {"held", state.held},
             {"jobs", counts.jobs},
             {"groups", counts.groups},
             {"executors", {{"connected", counts.connected}, {"known", counts.executors}}},
             {"open_runs", counts.open_runs},
             {"pools", {{"fast", pool_json(state, Pool::fast)}, {"slow", pool_json(state, Pool::slow)}}},
             {"storage", storage_json()},
             {"journal", {{"seq", head.seq}, {"epoch", head.epoch}, {"commit_lag_ms", commit_lag(call).count()}}}}));
}

Admitted<> post_release(Call& call) {
  const bool was_held = call.state().held;
  if (was_held) call.admission->submit([](auto& builder) { return command::CreateRelease(builder); });
  return call.reply(200, shown({{"released", was_held}}));
}

// Answers at once: it is most needed when nothing becomes durable.
Admitted<> get_health(Call& call) {
  if (const Millis lag = commit_lag(call); lag > Scheduler::kCommitLagMax) {
    return call.refuse(503, fmt::format("the journal has stalled: a commit has waited {}", format_duration(lag)));
  }
  if (!call.services.scheduler.accepting()) return call.refuse(503, "the server is stopping, or its journal is behind");
  call.responder.respond(json_response(200, "{\"status\":\"ok\"}\n"));
  return {};
}

}  // namespace retick::api
