// From retick's job to XXL-JOB's.
#include "schemas/flat.h"
#include "server/commands/admission.h"
#include "server/xxl/jobs/children.h"
#include "server/xxl/jobs/job.h"
#include "server/xxl/jobs/words.h"

namespace retick {
namespace {

std::int64_t seconds_up(std::int64_t ms) { return std::chrono::ceil<std::chrono::seconds>(Millis{ms}).count(); }

std::string cron_of_instant(Instant time, const Zone& zone) {
  using namespace std::chrono;
  const sys_seconds local{floor<seconds>(time.time_since_epoch()) + zone.offset_at(time)};
  const year_month_day date{floor<days>(local)};
  const hh_mm_ss clock{local - floor<days>(local)};
  return fmt::format("{} {} {} {} {} ? {}", clock.seconds().count(), clock.minutes().count(), clock.hours().count(),
                     unsigned{date.day()}, unsigned{date.month()}, int{date.year()});
}

std::string schedule_conf_of(const Basics& state, const JobSpec& spec) {
  switch (spec.schedule()) {
    case ScheduleKind::none:
      return {};
    case ScheduleKind::cron:
      return std::string(view(spec.cron()));
    case ScheduleKind::at:
      return cron_of_instant(instant(spec.anchor_ms()), *state.zones.find(view(spec.zone()))->second);
    default:
      return std::to_string(seconds_up(spec.period_ms()));
  }
}

}  // namespace

std::string_view xxl_description_of(const Job& job) {
  const std::string_view description = view(action_in(job.action).description());
  return description.empty() ? job.name() : description;
}

std::string_view xxl_handler_of(const Action& action) {
  return action.kind() == ActionKind::handler ? view(action.source()) : std::string_view();
}

XxlJob xxl_job_of(const Basics& state, const Job& job) {
  const JobSpec& spec = job.spec();
  const Action& action = action_in(job.action);
  const Misfire misfire = spec.schedule() == ScheduleKind::none ? Misfire::skip : spec.misfire();
  XxlJob shown{.id = job.id};
  shown.description = xxl_description_of(job);
  shown.author = view(action.owner());
  shown.alarm_email = view(action.alarm_email());
  shown.schedule_type = xxl_word(kXxlSchedules, spec.schedule());
  shown.schedule_conf = schedule_conf_of(state, spec);
  shown.misfire_strategy = xxl_word(kXxlMisfires, misfire);
  shown.route_strategy = xxl_word(kXxlRoutes, spec.route());
  shown.block_strategy = xxl_word(kXxlBlocks, spec.overlap());
  shown.handler = xxl_handler_of(action);
  shown.param = view(action.param());
  shown.timeout_s = seconds_up(spec.timeout_ms());
  shown.retries = spec.retries();
  shown.glue_type = xxl_glue_type(action);
  if (action.kind() != ActionKind::handler) shown.glue_source = view(action.source());
  shown.glue_remark = view(action.remark());
  shown.glue_updated_ms = action.script_stamp_ms();
  shown.running = !job.paused;
  return shown;
}

XxlJob whole_xxl_job_of(const State& state, const Job& job) {
  XxlJob whole = xxl_job_of(state, job);
  whole.group = state.groups[job.spec().group()].xxl->number;
  whole.children = xxl_children(state, job.id);
  return whole;
}

}  // namespace retick
