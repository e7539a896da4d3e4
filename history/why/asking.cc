#include "history/why/asking.h"

#include <boost/json/value.hpp>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"

namespace retick::history {

const JobStory& bearer_of(Catalog& catalog, const std::vector<JobId>& jobs, std::string_view name, Seq seq) {
  catalog.load_jobs(jobs);
  const auto rank = [&](JobId id) {
    const JobStory& job = catalog.job(id);
    const Definition* definition = job.definition_at(seq);
    const bool named = definition != nullptr && definition->name() == name;
    const bool alive = definition != nullptr && !job.removed_at(seq);
    const auto order = static_cast<std::int64_t>(std::to_underlying(id));
    return std::tuple(named && alive, alive, definition != nullptr, definition != nullptr ? order : -order);
  };
  return catalog.job(std::ranges::max(jobs, {}, rank));
}

std::string zone_of(const JobStory& job, Seq seq, const std::string& asked) {
  if (!asked.empty()) return asked;
  const Definition* definition = job.definition_at(seq);
  const std::string_view zone = view((definition != nullptr ? *definition : job.definitions.front()).spec().zone());
  return zone.empty() ? "UTC" : to_utf8(zone);
}

Instant read_time(const char* field, std::string_view text, std::string_view zone, Instant now) {
  const Result<Instant> time = parse_instant(text, zone, std::chrono::floor<std::chrono::seconds>(now));
  if (!time) throw QueryFailed{{QueryError::Kind::bad_field, field, time.error().message}};
  return *time;
}

Instant end_of_second(Instant time) { return to_ms(time) % 1000 == 0 ? time + Millis{999} : time; }

std::function<std::string(Instant)> time_writer(Catalog& catalog, std::string zone, bool was_asked, Seq seq) {
  return [&catalog, zone = std::move(zone), was_asked, seq](Instant time) {
    return format_instant(time, was_asked ? host_zone_offset(zone, time) : catalog.zone_at(zone, seq)->offset_at(time));
  };
}

void put_verdict(JsonObject& out, const Verdict& verdict) {
  out["outcome"] = verdict.outcome;
  out["reason"] = verdict.reason;
  out["message"] = verdict.message;
  out["advice"] = verdict.advice.empty() ? boost::json::value() : boost::json::value(verdict.advice);
}

}  // namespace retick::history
