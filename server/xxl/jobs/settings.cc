// From XXL-JOB's job to retick's settings.
#include <algorithm>
#include <set>

#include "base/utf8.h"
#include "engine/schedule/cron_field.h"
#include "server/commands/limits.h"
#include "server/commands/values.h"
#include "server/xxl/jobs/job.h"
#include "server/xxl/jobs/words.h"

namespace retick {
namespace {

constexpr std::string_view kFieldBlanks = " \t\r\n";
// XXL-JOB's own queue has no limit.
constexpr std::int64_t kSerialQueueDepth = 1000;

template <typename Choice, std::size_t kSize>
Admitted<Choice> meaning_of(std::string_view field, const std::array<XxlWord<Choice>, kSize>& words,
                            std::string_view word, std::vector<std::string_view> known = {}) {
  for (const auto& row : words) {
    if (row.word == word) return row.choice;
    if (known.empty() || known.back() != row.word) known.push_back(row.word);
  }
  return invalid(field, "{} is not known; {}", quote(word), suggest(word, known));
}

void add_text(JobSettings& settings, std::string_view key, std::string_view text) {
  settings.push_back(job_setting(key, std::string(text)));
}

// retick would read five fields as a Unix expression, whose first is the minute and whose Sunday is 0.
Admitted<> check_is_quartz(std::string_view expression) {
  if (const std::size_t fields = split_cron(expression, kFieldBlanks).size(); fields < 6) {
    return invalid("scheduleConf",
                   "{} is not a Quartz expression, which has 6 or 7 fields and the second first, as in \"0 0 2 * * ?\"",
                   quote(expression));
  }
  return {};
}

Admitted<std::string> fixed_rate(std::string_view conf) {
  const std::string_view seconds = trimmed_field(conf);
  if (seconds.find_first_not_of("0123456789") != std::string_view::npos ||
      seconds.find_first_not_of('0') == std::string_view::npos) {
    return invalid("scheduleConf", "{} is not a fixed rate, which is a whole number of seconds from 1", quote(conf));
  }
  return fmt::format("{}s", seconds);
}

Admitted<> add_misfire(JobSettings& settings, const XxlJob& job) {
  RETICK_LET(misfire, meaning_of("misfireStrategy", kXxlMisfires, job.misfire_strategy));
  if (job.schedule_type != kXxlNoSchedule) add_text(settings, "misfire", EnumNameMisfire(misfire));
  return {};
}

Admitted<> add_block(JobSettings& settings, const XxlJob& job) {
  RETICK_LET(overlap, meaning_of("executorBlockStrategy", kXxlBlocks, job.block_strategy));
  add_text(settings, "overlap", EnumNameOverlap(overlap));
  add_text(settings, "overlap_scope", EnumNameOverlapScope(OverlapScope::executor));
  if (overlap == Overlap::queue) settings.push_back(job_setting("queue_depth", kSerialQueueDepth));
  return {};
}

// Scripts create a GLUE job first and save its code later, but retick takes no empty script.
std::string_view empty_script(Language language) {
  if (language == Language::php) return "<?php // No code yet.\n";
  return language == Language::groovy || language == Language::node ? "// No code yet.\n" : "# No code yet.\n";
}

Admitted<> add_action(JobSettings& settings, const XxlJob& job) {
  if (job.glue_type == kXxlBean) {
    add_text(settings, "handler", trimmed_field(job.handler));
    return {};
  }
  RETICK_LET(language, meaning_of("glueType", kXxlGlues, job.glue_type, {kXxlBean}));
  add_text(settings, "script", trimmed_field(job.glue_source).empty() ? empty_script(language) : job.glue_source);
  add_text(settings, "language", EnumNameLanguage(language));
  add_text(settings, "remark", job.glue_remark);
  return {};
}

// All but the action. `shown` is null for a new job.
Admitted<JobSettings> settings_that_differ(const XxlJob* shown, const XxlJob& job) {
  const auto differs = [&](auto member) { return shown == nullptr || shown->*member != job.*member; };
  JobSettings settings;
  if (differs(&XxlJob::schedule_type) || differs(&XxlJob::schedule_conf)) {
    RETICK_LET(schedule, xxl_schedule_settings(job));
    settings = std::move(schedule);
  }
  // A job without a schedule has kept no misfire policy.
  if (differs(&XxlJob::misfire_strategy) || shown->schedule_type == kXxlNoSchedule) {
    RETICK_TRY(add_misfire(settings, job));
  }
  if (differs(&XxlJob::route_strategy)) {
    RETICK_LET(route, meaning_of("executorRouteStrategy", kXxlRoutes, job.route_strategy));
    add_text(settings, "route", EnumNameRoute(route));
  }
  if (differs(&XxlJob::block_strategy)) RETICK_TRY(add_block(settings, job));
  if (differs(&XxlJob::description)) add_text(settings, "description", job.description);
  if (differs(&XxlJob::author)) add_text(settings, "owner", job.author);
  if (differs(&XxlJob::alarm_email)) add_text(settings, "alarm_email", job.alarm_email);
  if (differs(&XxlJob::param)) add_text(settings, "param", job.param);
  constexpr std::int64_t kNone = 0;
  if (differs(&XxlJob::timeout_s)) add_text(settings, "timeout", fmt::format("{}s", std::max(job.timeout_s, kNone)));
  if (differs(&XxlJob::retries)) settings.push_back(job_setting("retries", std::max(job.retries, kNone)));
  return settings;
}

}  // namespace

JobSetting job_setting(std::string_view key, JobSetting::Value value) {
  const Admitted<const JobKey*> found = job_key(key);
  RETICK_CHECK(found.has_value());
  return {*found, std::move(value)};
}

Admitted<JobSettings> xxl_schedule_settings(const XxlJob& job) {
  RETICK_LET(kind, meaning_of("scheduleType", kXxlSchedules, job.schedule_type));
  JobSettings settings;
  if (kind == ScheduleKind::cron) {
    RETICK_TRY(check_is_quartz(job.schedule_conf));
    add_text(settings, "cron", job.schedule_conf);
  } else if (kind == ScheduleKind::every) {
    RETICK_LET(period, fixed_rate(job.schedule_conf));
    add_text(settings, "every", period);
  } else {
    for (const std::string_view key : {"cron", "every", "delay", "at"}) settings.push_back(job_setting(key, {}));
  }
  return settings;
}

Admitted<JobSettings> xxl_settings(const XxlJob& job) {
  RETICK_LET(settings, settings_that_differ(nullptr, job));
  RETICK_TRY(add_action(settings, job));
  add_text(settings, "pause_scope", EnumNamePauseScope(PauseScope::schedule));
  return std::move(settings);
}

Admitted<JobSettings> xxl_changes(const XxlJob& shown, const XxlJob& wanted) {
  RETICK_LET(settings, settings_that_differ(&shown, wanted));
  if (shown.glue_type == kXxlBean) add_text(settings, "handler", trimmed_field(wanted.handler));
  return std::move(settings);
}

std::string free_job_name(std::string_view description, JobId id, const std::function<bool(std::string_view)>& taken) {
  if (check_name("name", description) && !taken(description)) return std::string(description);
  constexpr std::size_t kSuffixSizeMax = 24;
  std::string_view stem = trimmed_field(cut_utf8(description, kNameSizeMax - kSuffixSizeMax));
  if (!check_name("name", stem)) stem = "job";
  std::string name = fmt::format("{}-{}", stem, std::to_underlying(id));
  for (int copy = 2; taken(name); ++copy) name = fmt::format("{}-{}-{}", stem, std::to_underlying(id), copy);
  return name;
}

Refusal in_xxl_words(Refusal refusal) {
  static constexpr auto kFields = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"group", "jobGroup"},
      {"description", "jobDesc"},
      {"owner", "author"},
      {"alarm_email", "alarmEmail"},
      {"cron", "scheduleConf"},
      {"every", "scheduleConf"},
      {"handler", "executorHandler"},
      {"param", "executorParam"},
      {"timeout", "executorTimeout"},
      {"retries", "executorFailRetryCount"},
      {"script", "glueSource"},
      {"shell", "glueSource"},
      {"remark", "glueRemark"},
      {"executor", "addressList"},
      {"addresses", "addressList"},
      {"app", "appname"},
  });
  for (const auto& [key, field] : kFields) {
    if (refusal.field == key) refusal.field = field;
  }
  return refusal;
}

std::string_view trimmed_field(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kFieldBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kFieldBlanks) + 1);
}

std::vector<std::string> split_field(std::string_view list) {
  std::vector<std::string> entries;
  std::set<std::string_view> seen;
  for (const std::string_view part : split_cron(list, ",")) {
    const std::string_view entry = trimmed_field(part);
    if (!entry.empty() && seen.insert(entry).second) entries.emplace_back(entry);
  }
  return entries;
}

}  // namespace retick
