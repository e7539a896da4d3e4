#include "history/group_runs.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <ranges>
#include <set>

#include "base/utf8.h"
#include "history/answers.h"
#include "history/runs/run_json.h"
#include "history/runs/select.h"

namespace retick::history {
namespace {

RunPhase phase_of(Status status) {
  if (status < Status::succeeded) return RunPhase::open;
  return status == Status::succeeded ? RunPhase::succeeded : RunPhase::unsuccessful;
}

RunsQuery runs_query(const GroupRuns& runs, const std::function<bool(RunPhase)>& wanted) {
  RunsQuery query;
  query.since = runs.since;
  query.until = runs.until;
  for (const Status status : EnumValuesStatus()) {
    if (status != Status::none && wanted(phase_of(status))) query.statuses.push_back(status);
  }
  return query;
}

// A job is in the group from `seq` on.
struct Stay {
  Seq seq = 0;
  GroupId group{};
};

// Of one job, or of all if it is none.
boost::unordered_flat_map<JobId, std::vector<Stay>> stays_of(const Reading& reading, JobId job) {
  boost::unordered_flat_map<JobId, std::vector<Stay>> all;
  reading.find({.kinds = kTraits<command::SaveJob>, .job = job}, [&](const Record& record) {
    const auto* save = record.event.as<command::SaveJob>();
    const GroupId group = flatbuffers::GetRoot<JobSpec>(save->spec()->data())->group();
    std::vector<Stay>& stays = all[save->job()];
    if (stays.empty() || stays.back().group != group) stays.push_back({record.seq, group});
    return true;
  });
  return all;
}

const Definition& definition_of(Catalog& catalog, JobId job, Seq seq) {
  const JobStory& story = catalog.job(job);
  const Definition* definition = story.definition_at(seq);
  return definition != nullptr ? *definition : story.definitions.at(0);
}

// The jobs that a question is about.
class Members {
 public:
  Members(const Reading& reading, const GroupRuns& runs)
      : reading_(reading), runs_(runs), groups_(runs.groups.begin(), runs.groups.end()) {
    for (auto& [job, stays] : stays_of(reading, runs.job)) {
      const std::size_t inside =
          std::ranges::count_if(stays, [&](const Stay& stay) { return groups_.contains(stay.group); });
      if (inside > 0) jobs_.push_back(job);
      if (inside < stays.size()) others_.push_back(subject(job));
      if (inside > 0 && inside < stays.size()) moved_[job] = std::move(stays);
    }
    std::ranges::sort(jobs_);
  }

  // Newest first. Past `blocks_max` blocks, it stops once it `has_enough()`. Says whether it gave all runs.
  bool scan(const RunsQuery& query, std::size_t blocks_max, const std::function<bool()>& has_enough,
            const std::function<void(const Candidate&)>& each) const {
    std::size_t blocks = 0;
    return jobs_.empty() || scan_runs(reading_, query, jobs_, [&](std::span<const Candidate> found) {
             for (const Candidate& run : std::views::reverse(found)) {
               if (has(run)) each(run);
             }
             return ++blocks <= blocks_max || !has_enough();
           });
  }

  // Whether the index's counts for that time are of these jobs alone.
  bool ran_alone() const {
    if (runs_.job != JobId::none) return false;
    const Index& index = reading_.index();
    for (std::size_t number = 0; number < index.size(); ++number) {
      if (index[number].time.overlaps(to_ms(runs_.since), to_ms(runs_.until)) &&
          index.may_hold(number, others_, kOpenings | kTraits<event::Closed>)) {
        return false;
      }
    }
    return true;
  }

  std::vector<MinuteCounts> index_counts() const {
    return reading_.index().minutes(minute_of(runs_.since), minute_of(runs_.until));
  }

 private:
  bool has(const Opening& run) const {
    const auto moved = moved_.find(run.job);
    if (moved == moved_.end()) return true;
    const Stay* stay = last_until(moved->second, run.seq);
    return groups_.contains((stay != nullptr ? *stay : moved->second.front()).group);
  }

  const Reading& reading_;
  const GroupRuns& runs_;
  std::set<GroupId> groups_;
  boost::unordered_flat_map<JobId, std::vector<Stay>> moved_;  // Into the groups or out of them.
  std::vector<JobId> jobs_;
  std::vector<Subject> others_;
};

std::uint64_t index_total(const Members& members, RunPhase phase) {
  std::uint64_t total = 0;
  for (const MinuteCounts& counts : members.index_counts()) {
    if (phase == RunPhase::any) total += counts.opened;
    if (phase == RunPhase::succeeded) total += counts.succeeded;
    if (phase == RunPhase::unsuccessful) total += counts.unsuccessful;
  }
  return total;
}

ListedRun listed_run(const Opening& opening, const TriggerStory& trigger, Catalog& catalog) {
  const RunStory& run = trigger.run(opening.run);
  const Definition& definition = definition_of(catalog, trigger.job, definition_seq(run));
  const Action* action = definition.action();
  const bool has_handler = action != nullptr && action->kind() == ActionKind::handler;
  return {.id = run.id,
          .job = trigger.job,
          .group = definition_of(catalog, trigger.job, opening.seq).spec().group(),
          .cause = trigger.cause,
          .status = run.status,
          .attempt = run.attempt,
          .retries_left = std::max(definition.spec().retries() + 1 - run.attempt, 0),
          .shard = run.shard,
          .shards = definition.spec().route() == Route::broadcast ? run.shards : 0,
          .executor = run.dispatch != 0 ? catalog.names_at(run.dispatch).of(run.executor) : "",
          .handler = has_handler ? to_utf8(view(action->source())) : "",
          .param = param_of(trigger, run, catalog),
          .message = message_of(run),
          .reason = explain_reason(run.reason, run.blocker),
          .opened = run.opened != kNever ? run.opened : trigger.due,
          .ended = run.ended};
}

std::vector<ListedRun> listed_runs(const Reading& reading, std::span<const Opening> page) {
  Catalog catalog(reading);
  std::vector<JobId> jobs(page.size());
  std::ranges::transform(page, jobs.begin(), &Opening::job);
  catalog.load_jobs(std::move(jobs));
  const std::map<RunId, TriggerStory> stories = follow_triggers(reading, page, Detail::state);
  std::vector<ListedRun> items;
  items.reserve(page.size());
  std::size_t text = 0;
  for (const Opening& opening : page) {
    const ListedRun& item = items.emplace_back(listed_run(opening, stories.at(opening.trigger), catalog));
    text += item.param.size() + item.message.size();
    // A caller that pages by offset would not notice a short page.
    if (text > kPageTextMax) {
      throw QueryFailed{{.kind = QueryError::Kind::bad_field,
                         .message = fmt::format("the page would hold more than {} MiB of text; ask for a smaller one",
                                                kPageTextMax >> 20U)}};
    }
  }
  return items;
}

}  // namespace

RunPage answer_group_runs(const Reading& reading, const RunPageQuery& query) {
  const Members members(reading, query.runs);
  std::vector<Opening> page;
  std::uint64_t total = 0;
  const bool is_whole = members.scan(
      runs_query(query.runs, [&](RunPhase phase) { return phase == query.phase; }), query.runs.blocks_max,
      [&] { return total > query.offset + query.size; },
      [&](const Candidate& run) {
        if (total++ >= query.offset && page.size() < query.size) page.push_back(run);
      });
  if (!is_whole && members.ran_alone()) total = std::max(total, index_total(members, query.phase));
  return {listed_runs(reading, page), total};
}

std::vector<MinuteOfRuns> answer_group_activity(const Reading& reading, const GroupRuns& runs) {
  const Members members(reading, runs);
  std::map<std::int64_t, MinuteOfRuns> minutes;
  const auto count = [&](const Candidate& run) {
    MinuteOfRuns& sum = minutes[minute_of(run.opened)];
    const RunPhase phase = phase_of(run.status);
    ++(phase == RunPhase::open ? sum.open : phase == RunPhase::succeeded ? sum.succeeded : sum.unsuccessful);
  };
  const bool alone = members.ran_alone();
  const std::size_t blocks_max = alone ? std::min(runs.blocks_max, kPageCountBlocks) : runs.blocks_max;
  if (!members.scan(runs_query(runs, [](RunPhase) { return true; }), blocks_max, [] { return true; }, count)) {
    if (!alone) {
      throw QueryFailed{{.kind = QueryError::Kind::bad_field,
                         .message = "that time has too many runs to count them by group; ask for a shorter one"}};
    }
    minutes.clear();
    members.scan(
        runs_query(runs, [](RunPhase phase) { return phase == RunPhase::open; }), 0, [] { return false; }, count);
    for (const MinuteCounts& counts : members.index_counts()) {
      if (counts.succeeded + counts.unsuccessful == 0) continue;
      minutes[counts.minute].succeeded += counts.succeeded;
      minutes[counts.minute].unsuccessful += counts.unsuccessful;
    }
  }
  std::vector<MinuteOfRuns> sums;
  sums.reserve(minutes.size());
  for (const auto& [minute, sum] : minutes) sums.emplace_back(sum).minute = Instant{std::chrono::minutes{minute}};
  return sums;
}

GroupId answer_group_of(const Reading& reading, RunId id) {
  const TriggerStory trigger = follow_run(reading, id, Detail::state);
  Catalog catalog(reading);
  return definition_of(catalog, trigger.job, definition_seq(trigger.run(id))).spec().group();
}

std::vector<JobTimes> answer_job_times(const Reading& reading, const std::vector<JobId>& jobs) {
  Catalog catalog(reading);
  catalog.load_jobs(jobs);
  const auto time_of = [](const Definition& definition) { return definition.from_base ? kNever : definition.time; };
  std::vector<JobTimes> times;
  times.reserve(jobs.size());
  for (const JobId job : jobs) {
    const std::vector<Definition>& all = catalog.job(job).definitions;
    times.push_back(all.empty() ? JobTimes{} : JobTimes{time_of(all.front()), time_of(all.back())});
  }
  return times;
}

}  // namespace retick::history
