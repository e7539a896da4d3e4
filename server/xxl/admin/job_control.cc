#include "server/commands/job_control.h"

#include "base/clock.h"
#include "base/host_zones.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/admin/writing.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

constexpr std::size_t kNextTimes = 5;

// An executor calls itself http://host:port/, and people often leave out the last slash.
Admitted<const Executor*> executor_at(const State& state, const Group& group, const std::string& address) {
  const std::string twin = address.ends_with('/') ? address.substr(0, address.size() - 1) : address + '/';
  for (const std::string& name : {address, twin}) {
    if (const Executor* executor = state.find_executor(group.id, name)) return executor;
  }
  return invalid(
      "addressList",
      "{} is not an executor of the job's group; only those that have registered or are typed in can be named",
      quote(address));
}

// A trigger is either routed as usual or pinned to one executor.
Admitted<std::optional<std::string>> executor_to_pin(const Call& call, const Job& job) {
  const Group& group = call.state().groups[job.spec().group()];
  std::set<ExecutorId> named;
  const Executor* chosen = nullptr;
  for (const std::string& address : split_field(text_in(call, {"addressList"}))) {
    RETICK_LET(executor, executor_at(call.state(), group, address));
    named.insert(executor->id);
    if (chosen == nullptr || (!chosen->reachable() && executor->reachable())) chosen = executor;
  }
  if (named.empty() || (named.size() > 1 && named == std::set(group.listed.begin(), group.listed.end()))) {
    return std::nullopt;
  }
  if (named.size() > 1 && job.spec().route() == retick::Route::broadcast) {
    return invalid("addressList", "a broadcast goes to all executors of its group or to one, but not to some");
  }
  return chosen->name;
}

}  // namespace

Admitted<> start_job(Call& call) {
  RETICK_LET(job, job_in_id(call));
  if (job->spec().schedule() == ScheduleKind::none) {
    return conflict("", "a job with the scheduleType NONE cannot be started; trigger it, or give it a schedule");
  }
  if (call.state().schedule_of(*job).next(call.admission->now()) == kNever) {
    return conflict("", "the job cannot be started: its schedule has no time in the future");
  }
  pause_job(*call.admission, *job, false);
  return reply(call);
}

Admitted<> stop_job(Call& call) {
  RETICK_LET(job, job_in_id(call));
  pause_job(*call.admission, *job, true);
  return reply(call);
}

Admitted<> trigger_job(Call& call) {
  RETICK_LET(job, job_in_id(call));
  RETICK_LET(executor, executor_to_pin(call, *job));
  RETICK_TRY(run_job(*call.admission, *job, {.param = text_in(call, {"executorParam"}), .executor = executor}));
  return reply(call);
}

Admitted<> list_next_times(Call& call) {
  XxlJob asked;
  RETICK_TRY(read_schedule(call, nullptr, asked));
  RETICK_LET(settings, xxl_schedule_settings(asked));
  const Instant now = wall_instant(system_clock());
  JobDraft draft;
  for (JobSetting& setting : settings) RETICK_TRY(setting.key->set(draft, setting, now));
  RETICK_LET(changes, as_field("", load_host_zone(centre_zone(call))));
  const Zone zone(std::move(changes));
  const Schedule schedule{.kind = draft.spec.schedule,
                          .cron = draft.cron.get(),
                          .period = Millis{draft.spec.period_ms},
                          .anchor = now,
                          .zone = &zone};
  json::array times;
  for (Instant time = schedule.next(now); time != kNever && times.size() < kNextTimes; time = schedule.next(time)) {
    times.emplace_back(local_time(time, centre_zone(call)));
  }
  return reply(call, times);
}

}  // namespace retick::api::xxl
