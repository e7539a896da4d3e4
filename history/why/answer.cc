#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "base/utf8.h"
#include "history/answers.h"
#include "history/record_json.h"
#include "history/runs/run_json.h"
#include "history/why/asking.h"
#include "history/why/phrases.h"
#include "history/why/wording.h"

namespace retick::history {
namespace {

namespace json = boost::json;

// A broadcast to thousands has more than anyone reads; `runs` and `audit` page through them all.
constexpr std::size_t kRunsMax = 100;
constexpr std::size_t kEventsMax = 500;

// A time given to the second stands for that whole second.
SlotRange read_range(const WhyQuery& query, std::string_view zone) {
  const Instant at = read_time("at", query.at, zone, query.now);
  return {at, end_of_second(at)};
}

struct Question {
  const JobStory* job;
  std::string zone;
  SlotRange range;
};

// The zone depends on the time and the time on the zone, so today's zone makes the first guess.
Question read_question(const Reading& reading, Catalog& catalog, const std::vector<JobId>& jobs,
                       const WhyQuery& query) {
  const std::string latest_zone = zone_of(bearer_of(catalog, jobs, query.job, kLastSeq), kLastSeq, query.zone);
  const Seq seq = position_of(reading, read_range(query, latest_zone).last);
  const JobStory& job = bearer_of(catalog, jobs, query.job, seq);
  std::string zone = zone_of(job, seq, query.zone);
  const SlotRange range = read_range(query, zone);
  return {&job, std::move(zone), range};
}

void gather_evidence(const Fate& fate, std::map<Seq, const Kept*>& evidence) {
  const auto add = [&](const Kept& kept) {
    if (!kept.from_base) evidence.emplace(kept.seq, &kept);
  };
  if (fate.event) add(*fate.event);
  if (fate.silence) add(*fate.silence);
  if (fate.edit) add(*fate.edit);
  if (fate.hold) add(*fate.hold->command);
  if (fate.hold && fate.hold->release != nullptr) add(*fate.hold->release);
  if (fate.outage) add(*fate.outage->gap);
  if (fate.outage && fate.outage->stop != nullptr) add(*fate.outage->stop);
  if (fate.awaited_backfill) add(*fate.awaited_backfill);
  if (fate.kind == Fate::Kind::edited && fate.setting.job->removal) add(*fate.setting.job->removal);
  std::ranges::for_each(fate.departures, add);
  if (fate.trigger) std::ranges::for_each(fate.trigger->events, add);
  for (const TriggerStory& backfill : fate.backfills) std::ranges::for_each(backfill.events, add);
  if (fate.parent) gather_evidence(*fate.parent, evidence);
  // With nothing else to show, the definition is the evidence.
  if (evidence.empty() && fate.kind != Fate::Kind::pruned) add(*fate.setting.definition);
}

json::array events_json(const Fate& fate, Catalog& catalog) {
  std::map<Seq, const Kept*> evidence;
  gather_evidence(fate, evidence);
  std::erase_if(evidence, [&](const auto& entry) {
    const Ids ids = ids_of(entry.second->event);
    // Outages, zones and calendars are everyone's.
    const bool is_owned = ids.job != JobId::none || ids.executor != ExecutorId::none || ids.group != GroupId::none;
    return is_owned && !catalog.sight().has(*entry.second);
  });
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

// Of the run that tells how the trigger went, as far as it has got.
json::array stages_json(const TriggerStory& trigger) {
  const RunStory& run = telling_run(trigger);
  const std::array<std::pair<const char*, Instant>, 5> ends{
      {{run.attempt > 1 ? "earlier_attempts" : "trigger", run.opened},
       {"queue", run.dispatch != 0 ? run.dispatched : run.ended},
       {"journal", run.sent},
       {"start", run.acknowledged},
       {"run", run.dispatch != 0 ? run.ended : kNever}}};
  json::array stages;
  Instant from = run.opened != kNever ? trigger.due : kNever;
  for (const auto& [stage, end] : ends) {
    if (end == kNever) continue;
    // Events have the time of their tick, which can be a little before that of a send.
    const Instant to = from != kNever ? std::max(from, end) : end;
    if (from != kNever) {
      stages.emplace_back(JsonObject{
          {"stage", stage}, {"from", format_instant(from)}, {"to", format_instant(to)}, {"ms", (to - from).count()}});
    }
    from = to;
  }
  return stages;
}

JsonObject verdict_json(const WhyQuery& query, Instant due, std::string_view zone, const Verdict& verdict) {
  JsonObject answer{{"job", to_utf8(query.job)}, {"due", format_instant(due)}, {"zone", zone}};
  put_verdict(answer, verdict);
  for (const char* list : {"stages", "runs", "events"}) answer[list] = json::array();
  return answer;
}

// A job that was removed before the base has left not even its name.
std::optional<JsonObject> answer_for_forgotten(const Reading& reading, Catalog& catalog, const WhyQuery& query) {
  const Base& base = reading.base();
  if (!base.exists() || reading.find_first({.kinds = kTraits<command::SaveJob>, .name = query.job}))
    return std::nullopt;
  const std::string zone = query.zone.empty() ? "UTC" : query.zone;
  const Instant at = read_range(query, zone).first;
  if (!base.hides(at)) return std::nullopt;
  const auto show = time_writer(catalog, zone, true, kLastSeq);
  return verdict_json(query, at, zone, verdict_on_pruned(query.job, show(at), show(base.state.now())));
}

}  // namespace

JsonObject answer_why(const Reading& reading, const WhyQuery& query) {
  Catalog catalog(reading);
  if (std::optional<JsonObject> answer = answer_for_forgotten(reading, catalog, query)) return std::move(*answer);
  const std::vector<JobId> jobs = catalog.jobs_named(query.job);
  const Question question = read_question(reading, catalog, jobs, query);
  Inquiry inquiry{reading, catalog, query.now};
  const Fate fate = find_fate(inquiry, question.job->id, question.range);
  if (!catalog.sight().has(question.job->id, fate.trigger ? fate.trigger->seq : fate.setting.seq)) {
    throw QueryFailed{
        {.kind = QueryError::Kind::not_found, .message = "at that time the job was in a group that you cannot see"}};
  }
  const Verdict verdict =
      put_into_words(fate, catalog, time_writer(catalog, question.zone, !query.zone.empty(), fate.setting.seq));
  const bool only_backfilled = !fate.trigger && !fate.backfills.empty();
  JsonObject answer =
      verdict_json(query, only_backfilled ? fate.backfills.back().due : fate.due, question.zone, verdict);
  if (fate.trigger || only_backfilled)
    answer["stages"] = stages_json(fate.trigger ? *fate.trigger : fate.backfills.back());
  answer["runs"] = runs_json(fate, catalog);
  answer["events"] = events_json(fate, catalog);
  return answer;
}

}  // namespace retick::history
