#include "server/commands/job_draft.h"

#include <algorithm>
#include <tuple>

#include "base/time_text.h"
#include "schemas/flat.h"
#include "server/commands/http_call.h"

namespace retick {
namespace {

Admitted<> check_at_most_one(const JobSettings& settings, JobKey::Family family, std::string_view noun) {
  const JobKey* first = nullptr;
  for (const JobSetting& setting : settings) {
    if (setting.key->family != family || setting.resets()) continue;
    if (first != nullptr) return invalid(setting.key->name, "a job has one {}, and {} is given too", noun, first->name);
    first = setting.key;
  }
  return {};
}

template <typename T>
Admitted<> drop(std::string_view key, T& value, const T& before, const T& fallback, std::string_view need) {
  if (value != fallback && value != before) return invalid(key, "can be set only together with {}", need);
  value = fallback;
  return {};
}

// A key comes after any that it depends on, so that one reset leads to the next.
Admitted<> drop_unused(JobDraft& draft, const JobSpecT& before) {
  static const JobSpecT kDefaults;
  JobSpecT& spec = draft.spec;
  const auto needs = [&](std::string_view key, auto member, bool met, std::string_view need) {
    return met ? Admitted<>() : drop(key, spec.*member, before.*member, kDefaults.*member, need);
  };
  const bool scheduled = spec.schedule != ScheduleKind::none;
  constexpr std::string_view kSchedule = "cron, every, delay or at";
  RETICK_TRY(needs("start", &JobSpecT::start_ms, scheduled, kSchedule));
  RETICK_TRY(needs("end", &JobSpecT::end_ms, scheduled, kSchedule));
  RETICK_TRY(needs("calendar", &JobSpecT::calendar, scheduled, kSchedule));
  RETICK_TRY(needs("jitter", &JobSpecT::jitter_ms, scheduled, kSchedule));
  RETICK_TRY(needs("misfire", &JobSpecT::misfire, scheduled, kSchedule));
  RETICK_TRY(needs("misfire_limit", &JobSpecT::misfire_limit, spec.misfire == Misfire::all, "misfire all"));
  RETICK_TRY(needs("after_mode", &JobSpecT::after_mode, !draft.after.empty(), "after"));
  RETICK_TRY(needs("shards", &JobSpecT::shards, spec.route == Route::broadcast, "route broadcast"));
  RETICK_TRY(needs("overlap_scope", &JobSpecT::overlap_scope, spec.overlap != Overlap::allow,
                   "overlap queue, skip or replace"));
  RETICK_TRY(needs("queue_depth", &JobSpecT::queue_depth,
                   spec.overlap == Overlap::queue || spec.overlap == Overlap::allow, "overlap queue or allow"));
  RETICK_TRY(needs("retry_lost", &JobSpecT::retry_lost, spec.retries > 0, "retries"));
  RETICK_TRY(needs("retry_delay", &JobSpecT::retry_delay_ms, spec.retries > 0, "retries"));
  RETICK_TRY(needs("retry_backoff", &JobSpecT::retry_backoff, spec.retry_delay_ms > 0, "retry_delay"));
  return needs("retry_delay_max", &JobSpecT::retry_delay_max_ms, spec.retry_backoff == Backoff::exponential,
               "retry_backoff exponential");
}

Admitted<> check_whole(const JobDraft& draft) {
  const JobSpecT& spec = draft.spec;
  if (spec.name.empty()) return invalid("name", "is required");
  if (draft.action.source.empty() && !draft.action.http) {
    return invalid("shell", "a job needs an action: one of shell, script, http or handler");
  }
  if (const auto& http = draft.action.http) RETICK_TRY(check_sends_param(http->method, http->body, draft.action.param));
  if (spec.end_ms < spec.start_ms) return invalid("end", "is before start, {}", format_instant(instant(spec.start_ms)));
  if (spec.retry_backoff == Backoff::exponential && spec.retry_delay_max_ms < spec.retry_delay_ms) {
    return invalid("retry_delay_max", "is {}, and must be at least retry_delay",
                   format_duration(Millis{spec.retry_delay_max_ms}));
  }
  return {};
}

}  // namespace

void stamp_script(ActionT& action, Instant now) {
  if (action.kind != ActionKind::script && action.kind != ActionKind::shell) return;
  action.script_stamp_ms = std::max(to_ms(now), action.script_stamp_ms + 1);
}

Admitted<> apply_settings(JobDraft& draft, JobSettings settings, Instant now) {
  std::ranges::sort(settings, {}, &JobSetting::key);
  RETICK_TRY(check_at_most_one(settings, JobKey::Family::schedule, "schedule"));
  RETICK_TRY(check_at_most_one(settings, JobKey::Family::action, "action"));

  const JobSpecT before = draft.spec;
  const Language language_before = draft.action.language;
  const std::string remark_before = draft.action.remark;
  const auto script_before = std::tuple(draft.action.kind, language_before, draft.action.source);
  for (JobSetting& setting : settings) RETICK_TRY(setting.key->set(draft, setting, now));

  if (draft.action.kind != ActionKind::script) {
    RETICK_TRY(drop("language", draft.action.language, language_before, Language{}, "script"));
    RETICK_TRY(drop("remark", draft.action.remark, remark_before, std::string(), "script"));
  }
  if (script_before != std::tie(draft.action.kind, draft.action.language, draft.action.source))
    stamp_script(draft.action, now);
  RETICK_TRY(drop_unused(draft, before));
  return check_whole(draft);
}

Admitted<NewJob> prepare_job(JobSettings settings, Instant now) {
  NewJob job;
  job.draft.spec.zone = default_zone();
  RETICK_TRY(apply_settings(job.draft, std::move(settings), now));
  job.action = Text::seal(pack(job.draft.action).view());
  return job;
}

}  // namespace retick
