#include "server/replay/spec_change.h"

#include <algorithm>
#include <array>

#include "engine/state/state.h"
#include "server/api/job_input.h"

namespace retick {
namespace {

constexpr auto kWhatIfKeys =
    std::to_array<std::string_view>({"cron",          "every",           "delay",         "at",
                                     "zone",          "start",           "end",           "calendar",
                                     "jitter",        "misfire",         "misfire_limit", "after_mode",
                                     "route",         "shards",          "overlap",       "overlap_scope",
                                     "queue_depth",   "timeout",         "retries",       "retry_delay",
                                     "retry_backoff", "retry_delay_max", "retry_lost"});

Admitted<JobSpecT> changed_spec(const State& state, const JobSpec& real, const boost::json::value& keys, Instant now) {
  JobDraft draft;
  real.UnPackTo(&draft.spec);
  // The checks ask only whether it has an action and parents. The real action may be redacted.
  draft.action.source = "true";
  draft.after.resize(draft.spec.after.size());
  RETICK_LET(settings, api::read_job_settings(keys));
  RETICK_TRY(apply_settings(draft, std::move(settings), now));

  JobSpecT& spec = draft.spec;
  if (spec.calendar != view(real.calendar()) && !spec.calendar.empty() && !state.calendars.contains(spec.calendar)) {
    return invalid("calendar", "there was no calendar named {} at the start of the range", quote(spec.calendar));
  }
  if (spec.schedule == ScheduleKind::every) {
    const bool keeps_phase = real.schedule() == ScheduleKind::every && spec.start_ms == real.start_ms();
    spec.anchor_ms = keeps_phase ? real.anchor_ms() : spec.start_ms;
  }
  return std::move(spec);
}

}  // namespace

bool is_what_if_key(std::string_view key) { return std::ranges::count(kWhatIfKeys, key) > 0; }

Admitted<SpecChange> read_spec_change(const boost::json::value& keys, Instant now) {
  RETICK_LET(settings, api::read_job_settings(keys));
  for (const JobSetting& setting : settings) {
    if (is_what_if_key(setting.key->name)) continue;
    return invalid(setting.key->name,
                   "a what-if changes a job's schedule, misfire, route, overlap, time-out and retries, not this");
  }
  return SpecChange([keys, now](const State& state, const JobSpec& real) -> Answer<JobSpecT> {
    Admitted<JobSpecT> spec = changed_spec(state, real, keys, now);
    if (spec) return std::move(*spec);
    return std::unexpected(QueryError{QueryError::Kind::bad_field, spec.error().field, spec.error().message});
  });
}

}  // namespace retick
