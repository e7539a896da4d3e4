#include "history/answers.h"

#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "history/page_memory.h"
#include "history/runs/run_json.h"
#include "history/runs/select.h"

namespace retick::history {

namespace json = boost::json;

json::value kept_since_json(const Reading& reading) {
  return reading.base().exists() ? json::value(format_instant(reading.base().state.now())) : json::value();
}

JsonObject answer_runs(const Reading& reading, const RunsQuery& query) {
  Catalog catalog(reading);
  const std::vector<Opening> openings = select_runs(reading, catalog, query, query.limit + 1);
  const auto page = std::span(openings).first(std::min(openings.size(), query.limit));
  std::vector<JobId> jobs;
  for (const Opening& opening : page) jobs.push_back(opening.job);
  catalog.load_jobs(std::move(jobs));
  const std::map<RunId, TriggerStory> stories = follow_triggers(reading, page, Detail::results);

  const json::storage_ptr memory = page_memory();
  json::array items(memory);
  items.reserve(page.size());
  for (std::size_t text = 0; items.size() < page.size() && text < kPageTextMax;) {
    const Opening& opening = page[items.size()];
    const TriggerStory& trigger = stories.at(opening.trigger);
    const json::value& item = items.emplace_back(run_json(trigger, trigger.run(opening.run), catalog, memory));
    text += item.at("param").as_string().size() + item.at("message").as_string().size();
  }
  json::value next;
  if (items.size() < openings.size()) next = std::to_string(std::to_underlying(page[items.size() - 1].run));
  return {{{"items", std::move(items)}, {"next", std::move(next)}, {"kept_since", kept_since_json(reading)}}, memory};
}

JsonObject answer_run(const Reading& reading, RunId id) {
  Catalog catalog(reading);
  const TriggerStory trigger = follow_run(reading, id, Detail::results);
  return run_json(trigger, trigger.run(id), catalog);
}

RunOutput answer_output(const Reading& reading, RunId id) {
  const TriggerStory trigger = follow_run(reading, id, Detail::state);
  const RunStory& run = trigger.run(id);
  RunOutput output{.executor = run.executor, .closed = run.closing != 0};
  if (const std::optional<RunResult>& result = run.result ? run.result : run.late_result) {
    reading.find({.first = result->seq, .last = result->seq}, [&](const Record& record) {
      if (const Report* report = text_as<Report>(record.event.text)) {
        output.tail = as_chars(view(report->output_tail()));
        output.size = std::max<std::uint64_t>(report->output_size(), output.tail.size());
      }
      return false;
    });
  }
  return output;
}

std::vector<SentRun> answer_sent_runs(const Reading& reading, std::span<const RunId> ids) {
  std::vector<SentRun> sent;
  for (const auto& [id, trigger] : follow_triggers(reading, find_openings(reading, ids), Detail::results)) {
    for (const RunStory& run : trigger.runs) {
      if (run.dispatch == 0 || !std::ranges::binary_search(ids, run.id)) continue;
      const std::optional<RunResult>& first = run.result ? run.result : run.late_result;
      sent.push_back({run.id, trigger.job, run.executor, trigger.planned,
                      first ? std::optional(first->reported.exit_code()) : std::nullopt, run.contradiction.has_value(),
                      run.reason});
    }
  }
  std::ranges::sort(sent, {}, &SentRun::id);
  return sent;
}

JsonObject answer_activity(const Reading& reading, Instant since, Instant until) {
  std::map<std::int64_t, MinuteCounts> sums;
  for (const MinuteCounts& part : reading.index().minutes(minute_of(since), minute_of(until))) {
    MinuteCounts& sum = sums[part.minute];
    sum.opened += part.opened;
    sum.succeeded += part.succeeded;
    sum.unsuccessful += part.unsuccessful;
    sum.skipped += part.skipped;
  }
  json::array items;
  for (const auto& [minute, sum] : sums) {
    items.emplace_back(JsonObject{{"minute", format_instant(Instant{std::chrono::minutes{minute}})},
                                  {"opened", sum.opened},
                                  {"succeeded", sum.succeeded},
                                  {"unsuccessful", sum.unsuccessful},
                                  {"skipped", sum.skipped}});
  }
  return {{"items", std::move(items)}};
}

}  // namespace retick::history
