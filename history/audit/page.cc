#include <boost/json/value.hpp>

#include "history/answers.h"
#include "history/kinds.h"
#include "history/page_memory.h"
#include "history/record_json.h"
#include "history/runs/story.h"

namespace retick::history {
namespace {

namespace json = boost::json;

constexpr Traits kAboutJobs =
    kinds_where([]<typename Body>(std::type_identity<Body>) { return requires(Body& body) { body.job(); }; });
constexpr Traits kAboutExecutors =
    kinds_where([]<typename Body>(std::type_identity<Body>) { return requires(Body& body) { body.executor(); }; });

// An audit query with its names resolved.
class Filter {
 public:
  Filter(const AuditQuery& query, const Catalog& catalog) : query_(query) {
    for (const std::string& name : query.kinds) kinds_ |= kinds_named(name);
    if (query.kinds.empty()) kinds_ = kAllKinds & ~kTraits<event::Tick, event::Heartbeat>;
    if (!query.account.empty()) kinds_ &= kCommands;
    if (!query.job.empty()) jobs_ = catalog.jobs_named(query.job);
    if (!query.executor.empty()) executors_ = catalog.executors_named(query.executor);
    if (!jobs_.empty()) kinds_ &= kAboutJobs;
    if (!executors_.empty()) kinds_ &= kAboutExecutors;
    for (const JobId job : jobs_) {
      if (executors_.empty()) subjects_.push_back(subject(job));
      for (const ExecutorId executor : executors_) subjects_.push_back(subject(job, executor));
    }
    if (!jobs_.empty()) return;
    for (const ExecutorId executor : executors_) subjects_.push_back(subject(executor));
  }

  Traits kinds() const { return kinds_; }

  bool may_be_in(const Index& index, std::size_t number) const {
    const Subject account = account_subject(query_.account);
    return index[number].time.overlaps(to_ms(query_.since), to_ms(query_.until)) &&
           (subjects_.empty() || index.may_hold(number, subjects_, kinds_)) &&
           (query_.account.empty() || index.may_hold(number, std::span(&account, 1), kinds_));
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
  std::vector<Subject> subjects_;  // An event that matches is about one of them.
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
  const Base& base = reading.base();
  if (query.cursor != 0 && query.cursor < base.seq()) throw base.not_kept(fmt::format("event {}", query.cursor + 1));
  const Seq first = std::clamp(query.cursor, base.seq(), reading.index().last()) + 1;
  Page page;
  std::size_t bytes = 0;
  const auto take = [&](const Record& record) {
    if (record.seq < first || !filter.matches(record) || !reading.sight().has(record)) return true;
    page.more = page.events.size() >= query.limit || bytes >= kPageTextMax;
    if (page.more) return false;
    page.events.emplace_back(record);
    bytes += record.event.body.size() + record.event.text.stored().size();
    return true;
  };
  if (query.run != RunId::none) {
    std::ranges::all_of(events_of_run(reading, query.run), take);
  } else {
    if (query.job.empty() && !reading.sight().is_whole()) reading.sight().all_jobs();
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

  const json::storage_ptr memory = page_memory();
  json::array items(memory);
  items.reserve(page.events.size());
  for (const Kept& kept : page.events) items.emplace_back(record_json(kept, catalog, memory));
  const std::string follow = std::to_string(page.more ? page.events.back().seq : reading.index().last());
  return {{{"items", std::move(items)},
           {"next", page.more ? json::value(follow) : json::value()},
           {"follow", follow},
           {"kept_since", kept_since_json(reading)}},
          memory};
}

}  // namespace retick::history
