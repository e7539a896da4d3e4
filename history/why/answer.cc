#include <boost/json/value.hpp>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"
#include "history/answers.h"
#include "history/record_json.h"
#include "history/runs/run_json.h"
#include "history/why/wording.h"

namespace retick::history {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;

// A broadcast to thousands has more than anyone reads; `runs` and `audit` page through them all.
constexpr std::size_t kRunsMax = 100;
constexpr std::size_t kEventsMax = 500;

// The job that had the name at that place; else the last to have had it before; else the first to have it after.
const JobStory& bearer_of(Catalog& catalog, const std::vector<JobId>& jobs, std::string_view name, Seq seq) {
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

std::string zone_of(const JobStory& job, Seq seq, const WhyQuery& query) {
  if (!query.zone.empty()) return query.zone;
  const Definition* definition = job.definition_at(seq);
  const std::string_view zone = view((definition != nullptr ? *definition : job.definitions.front()).spec().zone());
  return zone.empty() ? "UTC" : to_utf8(zone);
}

// A time given to the second stands for that whole second.
SlotRange read_range(const WhyQuery& query, std::string_view zone) {
  const Result<Instant> at = parse_instant(query.at, zone, std::chrono::floor<std::chrono::seconds>(query.now));
  if (!at) throw QueryFailed{{QueryError::Kind::bad_field, "at", at.error().message}};
  return {*at, at->time_since_epoch() % 1s == 0s ? *at + 999ms : *at};
}

struct Question {
  const JobStory* job;
  std::string zone;
  SlotRange range;
};

// The zone depends on the time and the time on the zone, so today's zone makes the first guess.
Question read_question(const Reading& reading, Catalog& catalog, const WhyQuery& query) {
  const std::vector<JobId> jobs = catalog.jobs_named(query.job);
  catalog.load_jobs(jobs);
  const std::string latest_zone = zone_of(bearer_of(catalog, jobs, query.job, kLastSeq), kLastSeq, query);
  const Seq seq = position_of(reading, read_range(query, latest_zone).last);
  const JobStory& job = bearer_of(catalog, jobs, query.job, seq);
  std::string zone = zone_of(job, seq, query);
  const SlotRange range = read_range(query, zone);
  return {&job, std::move(zone), range};
}

void gather_evidence(const Fate& fate, std::map<Seq, const Kept*>& evidence) {
  const auto add = [&](const Kept& kept) { evidence.emplace(kept.seq, &kept); };
  if (fate.event) add(*fate.event);
  if (fate.silence) add(*fate.silence);
  if (fate.edit) add(*fate.edit);
  if (fate.hold) add(fate.hold->command);
  if (fate.outage) add(fate.outage->gap);
  if (fate.outage && fate.outage->stop) add(*fate.outage->stop);
  if (fate.awaited_backfill) add(*fate.awaited_backfill);
  if (fate.kind == Fate::Kind::edited && fate.setting.job->removal) add(*fate.setting.job->removal);
  std::ranges::for_each(fate.departures, add);
  if (fate.trigger) std::ranges::for_each(fate.trigger->events, add);
  for (const TriggerStory& backfill : fate.backfills) std::ranges::for_each(backfill.events, add);
  if (fate.parent) gather_evidence(*fate.parent, evidence);
  // With nothing else to show, the definition is the evidence.
  if (evidence.empty()) add(*fate.setting.definition);
}

json::array events_json(const Fate& fate, Catalog& catalog) {
  std::map<Seq, const Kept*> evidence;
  gather_evidence(fate, evidence);
  json::array events;
  std::size_t place = 0;
  for (const auto& [seq, kept] : evidence) {
    // The beginning and the end say the most.
    const bool shown = place < kEventsMax / 2 || evidence.size() - place <= kEventsMax / 2;
    if (shown) events.emplace_back(record_json(*kept, catalog));
    ++place;
  }
  return events;
}

json::array runs_json(const Fate& fate, Catalog& catalog) {
  json::array runs;
  const auto add = [&](const TriggerStory& trigger) {
    for (const RunStory& run : trigger.runs) {
      if (runs.size() < kRunsMax) runs.emplace_back(run_json(trigger, run, catalog));
    }
  };
  if (fate.trigger) add(*fate.trigger);
  std::ranges::for_each(fate.backfills, add);
  return runs;
}

}  // namespace

JsonObject answer_why(const Reading& reading, const WhyQuery& query) {
  Catalog catalog(reading);
  const Question question = read_question(reading, catalog, query);
  Inquiry inquiry{reading, catalog, query.now};
  const Fate fate = find_fate(inquiry, question.job->id, question.range);
  const Verdict verdict = put_into_words(fate, catalog, [&](Instant time) {
    return format_instant(time, query.zone.empty() ? catalog.zone_at(question.zone, fate.setting.seq).offset_at(time)
                                                   : host_zone_offset(query.zone, time));
  });
  const bool only_backfilled = !fate.trigger && !fate.backfills.empty();
  return {{"job", to_utf8(query.job)},
          {"due", format_instant(only_backfilled ? fate.backfills.back().due : fate.due)},
          {"zone", question.zone},
          {"outcome", verdict.outcome},
          {"reason", verdict.reason},
          {"message", verdict.message},
          {"runs", runs_json(fate, catalog)},
          {"events", events_json(fate, catalog)}};
}

}  // namespace retick::history
