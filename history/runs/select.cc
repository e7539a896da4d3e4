#include "history/runs/select.h"

#include <set>

namespace retick::history {
namespace {

constexpr Traits kClosed = kTraits<event::Closed>;
constexpr Traits kOpenStatuses =
    trait(Status::queued) | trait(Status::dispatched) | trait(Status::running) | trait(Status::unknown);

// `candidates` are in order. Says whether the event closes one of them.
bool note_closing(std::vector<Candidate>& candidates, const event::Closed& closed) {
  const auto found = std::ranges::lower_bound(candidates, closed.run(), {}, &Candidate::run);
  if (found == candidates.end() || found->run != closed.run()) return false;
  found->status = closed.status();
  return true;
}

// Looks at one block at a time, since a block opens a range of runs.
class Selector {
 public:
  Selector(const Reading& reading, const RunsQuery& query, std::vector<JobId> jobs)
      : reading_(reading), index_(reading.index()), query_(query), jobs_(std::move(jobs)) {
    for (const JobId job : jobs_) job_subjects_.push_back(subject(job));
    for (const Status status : query.statuses) statuses_ |= trait(status);
  }

  bool scan(const std::function<bool(std::span<const Candidate>)>& each) {
    const std::size_t begin = index_.block_of(query_.trigger);
    std::size_t end = index_.size();
    if (query_.cursor != 0) end = std::min(end, index_.block_of(RunId{query_.cursor - 1}) + 1);
    for (; end > begin; --end) {
      if (!may_open_wanted(end - 1)) continue;
      std::vector<Candidate> found = candidates_in(end - 1);
      if (statuses_ != 0) keep_by_status(end - 1, found);
      if (!each(found)) return false;
    }
    each(open_at_base());
    return true;
  }

 private:
  bool may_open_wanted(std::size_t number) {
    const Block& block = index_[number];
    const Subject trigger = subject(query_.trigger);
    return block.last_run > block.run_before && block.time.overlaps(to_ms(query_.since), to_ms(query_.until)) &&
           (statuses_ == 0 || block.open_runs > 0 || (block.outcomes & statuses_) != 0) &&
           (query_.trigger == RunId::none || query_.trigger > block.run_before ||
            index_.may_hold(number, std::span(&trigger, 1), kTraits<event::Opened>)) &&
           (jobs_.empty() || (index_.may_hold(number, job_subjects_, kOpenings) && job_may_end_so(number)));
  }

  // Other jobs' failures must not make a search for this job's failures read every block.
  bool job_may_end_so(std::size_t number) {
    if (statuses_ == 0 || index_[number].open_runs > 0) return true;
    for (std::size_t closer = number; closer <= number + index_[number].closing_blocks; ++closer) {
      const auto [known, is_new] = job_ends_so_.try_emplace(closer);
      if (is_new) known->second = index_.may_hold(closer, job_subjects_, statuses_);
      if (known->second) return true;
    }
    return false;
  }

  bool is_wanted(const Opening& opening, Instant opened) const {
    return (jobs_.empty() || std::ranges::binary_search(jobs_, opening.job)) &&
           (query_.trigger == RunId::none || opening.trigger == query_.trigger) &&
           (query_.cursor == 0 || opening.run < RunId{query_.cursor}) && query_.since <= opened &&
           opened <= query_.until && reading_.sight().has(opening.job, opening.trigger);
  }

  // When they were opened is no longer known, so their due time stands in for it.
  std::vector<Candidate> open_at_base() const {
    const State& state = reading_.base().state;
    std::vector<Candidate> candidates;
    for (const RunId id : state.runs.ids([](const Run&) { return true; })) {
      const Run& run = state.runs[id];
      const Opening opening{id, run.trigger, run.job, reading_.base().seq()};
      if (const Instant due = state.triggers[run.trigger].due; is_wanted(opening, due))
        candidates.push_back({opening, due});
    }
    if (statuses_ == 0) return candidates;
    add_open_statuses(candidates);
    drop_by_status(candidates);
    return candidates;
  }

  // Those that meet all of the query but its statuses.
  std::vector<Candidate> candidates_in(std::size_t number) const {
    std::vector<Candidate> candidates;
    reading_.read_block(number, kOpenings | (statuses_ != 0 ? kClosed : 0), [&](const Record& record) {
      if (const auto* closed = record.event.as<event::Closed>()) {
        note_closing(candidates, *closed);
        return;
      }
      if (const Opening opening = Opening::of(record); is_wanted(opening, record.time)) {
        candidates.push_back({opening, record.time});
      }
    });
    return candidates;
  }

  void keep_by_status(std::size_t number, std::vector<Candidate>& candidates) const {
    add_later_closings(number, candidates);
    if ((statuses_ & kOpenStatuses) != 0) add_open_statuses(candidates);
    drop_by_status(candidates);
  }

  void drop_by_status(std::vector<Candidate>& candidates) const {
    std::erase_if(candidates, [&](const Candidate& candidate) { return (trait(candidate.status) & statuses_) == 0; });
  }

  // Reading only Closed is far cheaper than following each run.
  void add_later_closings(std::size_t opener, std::vector<Candidate>& candidates) const {
    std::set<RunId> open;
    for (const Candidate& candidate : candidates) {
      if (candidate.status == Status::none) open.insert(open.end(), candidate.run);
    }
    if (open.empty()) return;
    const auto may_close = [&](std::size_t number) { return index_.may_hold_earlier(number, open, kClosed); };
    reading_.find({.kinds = kClosed, .first = index_[opener].last + 1, .may_be_in = may_close},
                  [&](const Record& record) {
                    const auto& closed = *record.event.as<event::Closed>();
                    if (note_closing(candidates, closed)) open.erase(closed.run());
                    return !open.empty();
                  });
  }

  void add_open_statuses(std::vector<Candidate>& candidates) const {
    const auto is_open = [](const Candidate& candidate) { return candidate.status == Status::none; };
    std::vector<Opening> open;
    std::ranges::copy_if(candidates, std::back_inserter(open), is_open);
    const std::map<RunId, TriggerStory> stories = follow_triggers(reading_, open, Detail::state);
    for (Candidate& candidate : candidates) {
      if (is_open(candidate)) candidate.status = stories.at(candidate.trigger).run(candidate.run).status;
    }
  }

  const Reading& reading_;
  const Index& index_;
  const RunsQuery& query_;
  std::vector<JobId> jobs_;
  std::vector<Subject> job_subjects_;
  Traits statuses_ = 0;
  boost::unordered_flat_map<std::size_t, bool> job_ends_so_;  // By block.
};

}  // namespace

bool scan_runs(const Reading& reading, const RunsQuery& query, std::vector<JobId> jobs,
               const std::function<bool(std::span<const Candidate>)>& each) {
  if (jobs.size() != 1 && !reading.sight().is_whole()) {
    std::vector<JobId> seen = reading.sight().all_jobs();
    if (seen.empty()) return true;
    if (jobs.empty()) jobs = std::move(seen);
  }
  return Selector(reading, query, std::move(jobs)).scan(each);
}

std::vector<Opening> select_runs(const Reading& reading, const Catalog& catalog, const RunsQuery& query,
                                 std::size_t count) {
  std::vector<Opening> selected;
  const auto take = [&](std::span<const Candidate> found) {
    const auto taken = static_cast<std::ptrdiff_t>(std::min(found.size(), count - selected.size()));
    selected.insert(selected.end(), found.rbegin(), found.rbegin() + taken);
    return selected.size() < count;
  };
  scan_runs(reading, query, query.job.empty() ? std::vector<JobId>() : catalog.jobs_named(query.job), take);
  return selected;
}

}  // namespace retick::history
