#include "server/commands/job_keys.h"

#include <algorithm>
#include <array>

#include "base/host_zones.h"
#include "engine/schedule/schedule.h"
#include "server/commands/http_call.h"
#include "server/commands/limits.h"
#include "server/commands/values.h"

namespace retick {
namespace {

const JobSpecT kDefaults;

std::string& text_of(JobSetting& setting) { return std::get<std::string>(setting.value); }

Admitted<> take_name(std::string& name, JobSetting& setting, std::string_view fallback) {
  if (!setting.resets()) RETICK_TRY(check_name(setting.key->name, text_of(setting)));
  name = setting.resets() ? std::string(fallback) : std::move(text_of(setting));
  return {};
}

// `names` is FlatBuffers' list for the enum. Its underscores are written as dashes.
template <typename Enum>
Admitted<> take_choice(Enum& choice, JobSetting& setting, const char* const* names) {
  choice = Enum{};
  if (setting.resets()) return {};
  std::vector<std::string> words;
  for (; *names != nullptr; ++names) std::ranges::replace(words.emplace_back(*names), '_', '-');
  const auto found = std::ranges::find(words, text_of(setting));
  if (found == words.end()) {
    const std::vector<std::string_view> choices(words.begin(), words.end());
    return invalid(setting.key->name, "{} is not known; {}", quote(text_of(setting)),
                   suggest(text_of(setting), choices));
  }
  choice = static_cast<Enum>(found - words.begin());
  return {};
}

bool is_on(const JobSetting& setting) { return !setting.resets() && std::get<bool>(setting.value); }

template <auto kMember, auto kNames>
Admitted<> set_choice(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  return take_choice(draft.spec.*kMember, setting, kNames());
}

template <auto kMember, int kMin, int kMax>
Admitted<> set_number(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  const std::int64_t number = setting.resets() ? kDefaults.*kMember : std::get<std::int64_t>(setting.value);
  RETICK_TRY(check_range(setting.key->name, number, kMin, kMax));
  draft.spec.*kMember = static_cast<std::remove_cvref_t<decltype(kDefaults.*kMember)>>(number);
  return {};
}

template <auto kMember>
Admitted<> set_duration(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.spec.*kMember = kDefaults.*kMember;
  if (setting.resets()) return {};
  RETICK_LET(duration, read_duration(setting.key->name, text_of(setting), Millis{0}));
  draft.spec.*kMember = duration.count();
  return {};
}

template <auto kMember>
Admitted<> set_instant(JobDraft& draft, JobSetting& setting, Instant now) {
  draft.spec.*kMember = kDefaults.*kMember;
  if (setting.resets()) return {};
  RETICK_LET(time, read_instant(setting.key->name, text_of(setting), draft.spec.zone, now));
  draft.spec.*kMember = to_ms(time);
  return {};
}

Admitted<> set_start(JobDraft& draft, JobSetting& setting, Instant now) {
  draft.start_given = !setting.resets();
  return set_instant<&JobSpecT::start_ms>(draft, setting, now);
}

Admitted<> set_cron(JobDraft& draft, std::string expression) {
  RETICK_LET(cron, as_field("cron", Cron::parse(expression)));
  draft.cron = std::make_shared<const Cron>(cron);
  draft.spec.cron = std::move(expression);
  return {};
}

template <ScheduleKind kKind>
Admitted<> set_schedule(JobDraft& draft, JobSetting& setting, Instant now) {
  JobSpecT& spec = draft.spec;
  if (setting.resets() && spec.schedule != kKind) return {};
  spec.schedule = setting.resets() ? ScheduleKind::none : kKind;
  spec.cron.clear();
  spec.period_ms = spec.anchor_ms = 0;
  draft.cron = nullptr;
  if (setting.resets()) return {};
  if (kKind == ScheduleKind::cron) return set_cron(draft, std::move(text_of(setting)));
  if (kKind == ScheduleKind::at) return set_instant<&JobSpecT::anchor_ms>(draft, setting, now);
  RETICK_LET(period, read_duration(setting.key->name, text_of(setting), kPeriodMin));
  spec.period_ms = period.count();
  return {};
}

Admitted<> check_source(ActionKind kind, std::string_view field, std::string_view source) {
  if (source.find_first_not_of(" \t\r\n") == std::string_view::npos) return invalid(field, "must not be empty");
  if (kind == ActionKind::handler) return check_name(field, source);
  // It would be one line, and if that began with a comment it would succeed at doing nothing.
  if (!source.contains('\n') && source.find('\r') < source.size() - 1) {
    return invalid(field, "its lines end in CR alone; save it with LF or CRLF line ends");
  }
  if (kind == ActionKind::shell) return check_argument(field, source);
  if (source.contains('\0')) return invalid(field, "must not hold a NUL character; if it is UTF-16, save it as UTF-8");
  return check_size(field, source, kScriptSizeMax);
}

template <ActionKind kKind>
Admitted<> set_action(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  ActionT& action = draft.action;
  if (setting.resets() && action.kind != kKind) return {};
  action.kind = kKind;
  const std::string source_before = std::exchange(action.source, {});
  action.http = nullptr;
  if (setting.resets()) return {};
  if (kKind == ActionKind::http) {
    action.http = std::move(std::get<std::unique_ptr<HttpCallT>>(setting.value));
    return complete_http_call(*action.http);
  }
  action.source = std::move(text_of(setting));
  if (action.source != source_before) action.remark.clear();
  return check_source(kKind, setting.key->name, action.source);
}

Admitted<> set_param(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.action.param = setting.resets() ? std::string() : std::move(text_of(setting));
  return check_argument("param", draft.action.param);
}

template <auto kMember>
Admitted<> set_note(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.action.*kMember = setting.resets() ? std::string() : std::move(text_of(setting));
  return check_size(setting.key->name, draft.action.*kMember, kNoteSizeMax);
}

Admitted<> set_after(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.after.clear();
  if (setting.resets()) return {};
  auto& names = std::get<std::vector<std::string>>(setting.value);
  if (names.size() > kParentsMax)
    return invalid("after", "has {} jobs, and the limit is {}", names.size(), kParentsMax);
  for (std::string& name : names) {
    if (std::ranges::find(draft.after, name) == draft.after.end()) draft.after.push_back(std::move(name));
  }
  return {};
}

Admitted<> set_name(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  return take_name(draft.spec.name, setting, {});
}
Admitted<> set_group(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  return take_name(draft.group, setting, kDefaultGroup);
}
Admitted<> set_zone(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  return take_name(draft.spec.zone, setting, default_zone());
}
Admitted<> set_calendar(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  return take_name(draft.spec.calendar, setting, {});
}
Admitted<> set_language(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  return take_choice(draft.action.language, setting, EnumNamesLanguage());
}
Admitted<> set_retry_lost(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.spec.retry_lost = is_on(setting);
  return {};
}
Admitted<> set_paused(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.paused = is_on(setting);
  draft.spec.awaits_release = false;
  return {};
}
Admitted<> set_awaits_release(JobDraft& draft, JobSetting& setting, Instant /*now*/) {
  draft.spec.awaits_release = is_on(setting);
  return draft.spec.awaits_release && !draft.paused ? invalid("awaits_release", "can be set only together with paused")
                                                    : Admitted<>();
}

using Type = JobKey::Type;
using Family = JobKey::Family;
using Spec = JobSpecT;

// The zone comes before the times that are read in it.
constexpr std::array kKeys{
    JobKey{"name", Type::text, set_name},
    JobKey{"group", Type::text, set_group},
    JobKey{"zone", Type::text, set_zone},
    JobKey{"cron", Type::text, set_schedule<ScheduleKind::cron>, Family::schedule},
    JobKey{"every", Type::duration, set_schedule<ScheduleKind::every>, Family::schedule},
    JobKey{"delay", Type::duration, set_schedule<ScheduleKind::delay>, Family::schedule},
    JobKey{"at", Type::time, set_schedule<ScheduleKind::at>, Family::schedule},
    JobKey{"start", Type::time, set_start},
    JobKey{"end", Type::time, set_instant<&Spec::end_ms>},
    JobKey{"calendar", Type::text, set_calendar},
    JobKey{"jitter", Type::duration, set_duration<&Spec::jitter_ms>},
    JobKey{"misfire", Type::text, set_choice<&Spec::misfire, EnumNamesMisfire>},
    JobKey{"misfire_limit", Type::number, set_number<&Spec::misfire_limit, 1, kMisfireLimitMax>},
    JobKey{"after", Type::names, set_after},
    JobKey{"after_mode", Type::text, set_choice<&Spec::after_mode, EnumNamesAfterMode>},
    JobKey{"handler", Type::text, set_action<ActionKind::handler>, Family::action},
    JobKey{"shell", Type::text, set_action<ActionKind::shell>, Family::action},
    JobKey{"script", Type::text, set_action<ActionKind::script>, Family::action},
    JobKey{"http", Type::http, set_action<ActionKind::http>, Family::action},
    JobKey{"language", Type::text, set_language},
    JobKey{"remark", Type::text, set_note<&ActionT::remark>},
    JobKey{"param", Type::text, set_param},
    JobKey{"description", Type::text, set_note<&ActionT::description>},
    JobKey{"owner", Type::text, set_note<&ActionT::owner>},
    JobKey{"alarm_email", Type::text, set_note<&ActionT::alarm_email>},
    JobKey{"route", Type::text, set_choice<&Spec::route, EnumNamesRoute>},
    JobKey{"shards", Type::number, set_number<&Spec::shards, 0, kShardsMax>},
    JobKey{"overlap", Type::text, set_choice<&Spec::overlap, EnumNamesOverlap>},
    JobKey{"overlap_scope", Type::text, set_choice<&Spec::overlap_scope, EnumNamesOverlapScope>},
    JobKey{"queue_depth", Type::number, set_number<&Spec::queue_depth, 1, kQueueDepthMax>},
    JobKey{"timeout", Type::duration, set_duration<&Spec::timeout_ms>},
    JobKey{"retries", Type::number, set_number<&Spec::retries, 0, kRetriesMax>},
    JobKey{"retry_delay", Type::duration, set_duration<&Spec::retry_delay_ms>},
    JobKey{"retry_backoff", Type::text, set_choice<&Spec::retry_backoff, EnumNamesBackoff>},
    JobKey{"retry_delay_max", Type::duration, set_duration<&Spec::retry_delay_max_ms>},
    JobKey{"retry_lost", Type::flag, set_retry_lost},
    JobKey{"pause_scope", Type::text, set_choice<&Spec::pause_scope, EnumNamesPauseScope>},
    JobKey{"paused", Type::flag, set_paused},
    JobKey{"awaits_release", Type::flag, set_awaits_release},
};

}  // namespace

const std::string& default_zone() {
  static const std::string kZone = host_zone_name();
  return kZone;
}

Admitted<const JobKey*> job_key(std::string_view name) {
  if (const auto* found = std::ranges::find(kKeys, name, &JobKey::name); found != kKeys.end()) return found;
  std::array<std::string_view, kKeys.size()> known;
  std::ranges::transform(kKeys, known.begin(), &JobKey::name);
  return unknown_key(name, known);
}

}  // namespace retick
