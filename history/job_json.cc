#include "history/job_json.h"

#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "base/utf8.h"
#include "schemas/flat.h"

namespace retick {
namespace {

namespace json = boost::json;

void put_text(JsonObject& out, std::string_view key, const flatbuffers::String* text) {
  if (!view(text).empty()) out[key] = to_utf8(view(text));
}

void put_duration(JsonObject& out, std::string_view key, std::int64_t ms) {
  if (ms != 0) out[key] = format_duration(Millis{ms});
}

void put_schedule(JsonObject& out, const JobSpec& spec) {
  const ScheduleKind kind = spec.schedule();
  if (kind == ScheduleKind::cron) put_text(out, "cron", spec.cron());
  if (kind == ScheduleKind::every) put_duration(out, "every", spec.period_ms());
  if (kind == ScheduleKind::delay) put_duration(out, "delay", spec.period_ms());
  if (kind == ScheduleKind::at) out["at"] = format_instant(instant(spec.anchor_ms()));
  put_text(out, "zone", spec.zone());
  put_text(out, "calendar", spec.calendar());
  if (spec.start_ms() != 0) out["start"] = format_instant(instant(spec.start_ms()));
  if (instant(spec.end_ms()) != kNever) out["end"] = format_instant(instant(spec.end_ms()));
  put_duration(out, "jitter", spec.jitter_ms());
  if (kind != ScheduleKind::none) out["misfire"] = EnumNameMisfire(spec.misfire());
  if (kind != ScheduleKind::none && spec.misfire() == Misfire::all) out["misfire_limit"] = spec.misfire_limit();
}

void put_parents(JsonObject& out, const JobSpec& spec, const Names& names) {
  json::array parents;
  for (const auto parent : view(spec.after())) parents.emplace_back(names.of(static_cast<JobId>(parent)));
  if (parents.empty()) return;
  out["after"] = std::move(parents);
  out["after_mode"] = EnumNameAfterMode(spec.after_mode());
}

// The URL alone if all else is as it would be by default.
json::value http_json(const HttpCall& call) {
  JsonObject out{{"url", to_utf8(view(call.url()))}};
  if (view(call.method()) != "GET" || !view(call.body()).empty()) put_text(out, "method", call.method());
  if (call.headers() != nullptr && call.headers()->size() > 0) {
    JsonObject& headers = out["headers"].emplace_object();
    for (const HttpHeader* header : *call.headers()) {
      headers[to_utf8(view(header->name()))] = to_utf8(view(header->value()));
    }
  }
  put_text(out, "body", call.body());
  if (const auto accept = view(call.accept()); !accept.empty()) {
    out["accept"] = json::array(accept.begin(), accept.end());
  }
  put_text(out, "ca_file", call.ca_file());
  if (call.insecure()) out["insecure"] = true;
  if (out.size() == 1) return out["url"];
  return out;
}

void put_action(JsonObject& out, const Action& action) {
  if (action.kind() != ActionKind::http) {
    put_text(out, EnumNameActionKind(action.kind()), action.source());
  } else if (action.http() != nullptr) {
    out["http"] = http_json(*action.http());
  }
  if (action.kind() == ActionKind::script) out["language"] = EnumNameLanguage(action.language());
  put_text(out, "remark", action.remark());
  put_text(out, "param", action.param());
  put_text(out, "description", action.description());
  put_text(out, "owner", action.owner());
  put_text(out, "alarm_email", action.alarm_email());
}

void put_placement(JsonObject& out, const JobSpec& spec) {
  out["route"] = spec.route() == Route::least_loaded ? "least-loaded" : EnumNameRoute(spec.route());
  if (spec.route() == Route::broadcast && spec.shards() != 0) out["shards"] = spec.shards();
  out["overlap"] = EnumNameOverlap(spec.overlap());
  if (spec.overlap() != Overlap::allow) out["overlap_scope"] = EnumNameOverlapScope(spec.overlap_scope());
  if (spec.overlap() == Overlap::queue || spec.overlap() == Overlap::allow) out["queue_depth"] = spec.queue_depth();
}

void put_retries(JsonObject& out, const JobSpec& spec) {
  out["retries"] = spec.retries();
  put_duration(out, "retry_delay", spec.retry_delay_ms());
  if (spec.retry_backoff() == Backoff::exponential) {
    out["retry_backoff"] = EnumNameBackoff(spec.retry_backoff());
    put_duration(out, "retry_delay_max", spec.retry_delay_max_ms());
  }
  if (spec.retry_lost()) out["retry_lost"] = true;
}

}  // namespace

JsonObject job_json(const JobSpec& spec, const Action* action, bool paused, const Names& names) {
  JsonObject out;
  put_text(out, "name", spec.name());
  out["group"] = names.of(spec.group());
  put_schedule(out, spec);
  put_parents(out, spec, names);
  if (action != nullptr) put_action(out, *action);
  put_placement(out, spec);
  put_duration(out, "timeout", spec.timeout_ms());
  put_retries(out, spec);
  if (spec.pause_scope() != PauseScope::all) out["pause_scope"] = EnumNamePauseScope(spec.pause_scope());
  out["paused"] = paused;
  if (spec.awaits_release()) out["awaits_release"] = true;
  return out;
}

}  // namespace retick
