#include "server/xxl/admin/reading.h"

#include "server/commands/xxl_groups.h"
#include "server/xxl/import/desk.h"
#include "server/xxl/jobs/children.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

std::unexpected<Refusal> twins_differ(std::string_view name, std::string_view twin) {
  return invalid(name, "and {} are two names for one thing, and have different new values; send only one", twin);
}

}  // namespace

std::string text_in(const Call& call, std::initializer_list<std::string_view> names) {
  return std::string(field(call, names).value_or(""));
}

Admitted<std::string> twin_in(const Call& call, std::string_view name, std::string_view twin, std::string_view stored) {
  const std::optional<std::string_view> first = field(call, name);
  const std::string_view second = field(call, twin).value_or("");
  if (!first) return std::string(second);
  // Some libraries send an empty value for each name that they do not use.
  if (second.empty() || second == stored || second == *first) return std::string(*first);
  if (first->empty() || *first == stored) return std::string(second);
  return twins_differ(name, twin);
}

const std::string& centre_zone(const Call& call) {
  const std::string& imported = call.services.imports.standing().zone();
  return imported.empty() ? default_zone() : imported;
}

Admitted<> check_length(std::string_view name, std::string_view text, std::ptrdiff_t min, std::ptrdiff_t max) {
  const auto length = std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
  return min <= length && length <= max ? Admitted<>() : invalid(name, "must have {} to {} characters", min, max);
}

Admitted<const Job*> job_in_id(const Call& call) {
  RETICK_LET(asked, id(call));
  const Job* job = std::in_range<std::uint32_t>(asked)
                       ? find_xxl_job(call.state(), JobId{static_cast<std::uint32_t>(asked)})
                       : nullptr;
  if (job == nullptr) return not_found("there is no job {}", asked);
  return job;
}

Admitted<const Job*> job_of_open_run(const Call& call) {
  RETICK_LET(asked, id(call));
  const State& state = call.state();
  if (const Run* run = state.runs.find(RunId{static_cast<std::uint64_t>(asked)})) {
    const Job& job = state.jobs[run->job];
    const Group* group = state.groups.find(job.spec().group());
    if (group != nullptr && group->xxl) return &job;
  }
  return not_found("there is no run {} in progress; it may have ended already", asked);
}

const Group* group_numbered(const State& state, std::int64_t group_number) {
  return std::in_range<std::uint32_t>(group_number)
             ? xxl_group_numbered(state, static_cast<std::uint32_t>(group_number))
             : nullptr;
}

Admitted<const Group*> seen_group(const Call& call, std::int64_t group_number) {
  const Group* group = group_numbered(call.state(), group_number);
  if (group == nullptr || !call.caller.roles.sees(group->id)) {
    return not_found("there is no group {} that this account may see", group_number);
  }
  return group;
}

Admitted<const Group*> group_in(const Call& call, std::string_view name) {
  RETICK_LET(asked, number(call, name));
  return seen_group(call, asked);
}

Admitted<GroupNumbers> groups_asked(const Call& call) {
  RETICK_LET(asked, number(call, "jobGroup", 0));
  GroupNumbers groups;
  for (const Group* group : xxl_groups(call.state())) {
    if (call.caller.roles.sees(group->id) && (asked <= 0 || asked == group->xxl->number)) {
      groups.emplace(group->id, group->xxl->number);
    }
  }
  return groups;
}

GroupRuns runs_of(const GroupNumbers& groups) {
  GroupRuns runs;
  runs.groups.reserve(groups.size());
  for (const auto& [group, group_number] : groups) runs.groups.push_back(group);
  return runs;
}

Admitted<bool> read_schedule(const Call& call, const XxlJob* before, XxlJob& job) {
  constexpr std::string_view kCron = "CRON";
  job.schedule_type = text_in(call, {"scheduleType"});
  job.schedule_conf = text_in(call, {"scheduleConf"});
  if (!field(call, {"jobCron", "cron"})) return false;
  const std::string stored = before != nullptr && before->schedule_type == kCron ? before->schedule_conf : "";
  RETICK_LET(cron, twin_in(call, "jobCron", "cron", stored));
  if (!job.schedule_type.empty()) {
    if (cron.empty() || cron == stored || cron == job.schedule_conf) return false;
    const bool as_stored =
        before != nullptr && before->schedule_type == job.schedule_type && before->schedule_conf == job.schedule_conf;
    const bool left_to_cron = job.schedule_type == kCron && job.schedule_conf.empty();
    if (!as_stored && !left_to_cron) return twins_differ("scheduleConf", "jobCron");
  }
  job.schedule_type = kCron;
  job.schedule_conf = std::move(cron);
  return true;
}

}  // namespace retick::api::xxl
