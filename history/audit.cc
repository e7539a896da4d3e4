#include <boost/json/value.hpp>

#include "history/answers.h"
#include "history/kinds.h"
#include "history/record_json.h"
#include "history/runs/story.h"

namespace retick::history {
namespace {

namespace json = boost::json;

// An audit query with its names resolved.
class Filter {
 public:
  Filter(const AuditQuery& query, const Catalog& catalog) : query_(query) {
    for (const std::string& name : query.kinds) kinds_ |= kinds_named(name);
    if (query.kinds.empty()) kinds_ = kAllKinds & ~kTraits<event::Tick, event::Heartbeat>;
    if (!query.account.empty()) kinds_ &= kinds_named("command");
    if (!query.job.empty()) jobs_ = catalog.jobs_named(query.job);
    if (!query.executor.empty()) executors_ = catalog.executors_named(query.executor);
  }

  Traits kinds() const { return kinds_; }

  bool may_be_in(const Index& index, std::size_t number) const {
    const auto holds_any = [&](const auto& ids) {
      std::vector<Subject> subjects;
      subjects.reserve(ids.size());
      for (const auto id : ids) subjects.push_back(subject(id));
      return ids.empty() || index.may_hold(number, subjects, kinds_);
    };
    const Subject account = account_subject(query_.account);
    return index[number].time.overlaps(to_ms(query_.since), to_ms(query_.until)) && holds_any(jobs_) &&
           holds_any(executors_) && (query_.account.empty() || index.may_hold(number, std::span(&account, 1), kinds_));
  }

  bool matches(const Record& record) const {
    const Ids ids = ids_of(record.event);
    return (jobs_.empty() || std::ranges::binary_search(jobs_, ids.job)) &&
           (executors_.empty() || std::ranges::binary_search(executors_, ids.executor)) &&
           (trait(record.event) & kinds_) != 0 && query_.since <= record.time && record.time <= query_.until &&
           (query_.account.empty() || account_of(record.event) == query_.account);
  }

 private:
  const AuditQuery& query_;
  Traits kinds_ = 0;
  std::vector<JobId> jobs_;
  std::vector<ExecutorId> executors_;
};

// A trigger's id also stands for the request behind it and the opening of its other runs.
std::vector<Kept> events_of_run(const Reading& reading, RunId id) {
  TriggerStory trigger = follow_run(reading, id, Detail::events);
  std::vector<Kept> events;
  const Kept* dispatch = nullptr;
  for (const Kept& kept : trigger.events) {
    const Ids ids = ids_of(kept.event);
    const auto* sent = kept.event.as<event::Sent>();
    const bool sends_it = sent != nullptr && dispatch != nullptr && sent->first() <= dispatch->seq &&
                          dispatch->seq <= sent->last() && ids.executor == ids_of(dispatch->event).executor;
    const bool requests_it = id == trigger.id && kept.event.as<command::RunJob>() != nullptr;
    if (ids.run == id && kept.event.kind == event::Kind::dispatched) dispatch = &kept;
    if (ids.run == id || ids.trigger == id || sends_it || requests_it) events.push_back(kept);
  }
  return events;
}

struct Page {
  std::vector<Kept> events;
  bool more = false;
};

Page find_page(const Reading& reading, const AuditQuery& query, const Filter& filter) {
  const Seq first = std::min(query.cursor, reading.index().last()) + 1;
  Page page;
  std::size_t bytes = 0;
  const auto take = [&](const Record& record) {
    if (record.seq < first || !filter.matches(record)) return true;
    page.more = page.events.size() >= query.limit || bytes >= kPageTextMax;
    if (page.more) return false;
    page.events.emplace_back(record);
    bytes += record.event.body.size() + record.event.text.stored().size();
    return true;
  };
  if (query.run != RunId::none) {
    std::ranges::all_of(events_of_run(reading, query.run), take);
  } else {
    const auto may_be_in = [&](std::size_t number) { return filter.may_be_in(reading.index(), number); };
    reading.find({.kinds = filter.kinds(), .first = first, .may_be_in = may_be_in}, take);
  }
  return page;
}

}  // namespace

JsonObject answer_audit(const Reading& reading, const AuditQuery& query) {
  Catalog catalog(reading);
  const Page page = find_page(reading, query, Filter(query, catalog));
  std::vector<JobId> jobs;
  for (const Kept& kept : page.events) {
    if (const JobId job = ids_of(kept.event).job; job != JobId::none) jobs.push_back(job);
  }
  catalog.load_jobs(std::move(jobs));

  json::array items;
  for (const Kept& kept : page.events) items.emplace_back(record_json(kept, catalog));
  const std::string follow = std::to_string(page.more ? page.events.back().seq : reading.index().last());
  return {{"items", std::move(items)}, {"next", page.more ? json::value(follow) : json::value()}, {"follow", follow}};
}

}  // namespace retick::history
