#include "history/runs/select.h"

#include <set>

#include "history/runs/story.h"

namespace retick::history {
namespace {

constexpr Traits kOpenStatuses =
    trait(Status::queued) | trait(Status::dispatched) | trait(Status::running) | trait(Status::unknown);

// Looks at one block at a time, since a block opens a range of runs.
class Selector {
 public:
  Selector(const Reading& reading, const Catalog& catalog, const RunsQuery& query)
      : reading_(reading), index_(reading.index()), query_(query) {
    if (!query.job.empty()) jobs_ = catalog.jobs_named(query.job);
    for (const JobId job : jobs_) job_subjects_.push_back(subject(job));
    for (const Status status : query.statuses) statuses_ |= trait(status);
  }

  std::vector<Opening> select(std::size_t count) {
    const std::size_t begin = index_.block_of(query_.trigger);
    std::size_t end = index_.size();
    if (query_.cursor != 0) end = std::min(end, index_.block_of(RunId{query_.cursor - 1}) + 1);
    std::vector<Opening> selected;
    for (; end > begin && selected.size() < count; --end) {
      if (!may_open_wanted(end - 1)) continue;
      std::vector<Opening> openings = openings_in(end - 1);
      if (statuses_ != 0 && !openings.empty()) keep_by_status(end - 1, openings);
      const auto taken = static_cast<std::ptrdiff_t>(std::min(openings.size(), count - selected.size()));
      selected.insert(selected.end(), openings.rbegin(), openings.rbegin() + taken);
    }
    return selected;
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

  std::vector<Opening> openings_in(std::size_t number) const {
    std::vector<Opening> openings;
    reading_.read_block(number, kOpenings, [&](const Record& record) {
      const Ids ids = ids_of(record.event);
      const bool wanted = (jobs_.empty() || std::ranges::binary_search(jobs_, ids.job)) &&
                          (query_.trigger == RunId::none || ids.trigger == query_.trigger) &&
                          (query_.cursor == 0 || ids.run < RunId{query_.cursor}) && query_.since <= record.time &&
                          record.time <= query_.until;
      if (wanted) openings.push_back({ids.run, ids.trigger, ids.job});
    });
    return openings;
  }

  void keep_by_status(std::size_t number, std::vector<Opening>& openings) const {
    std::vector<Status> statuses = closed_statuses(number, openings);
    if ((statuses_ & kOpenStatuses) != 0) add_open_statuses(openings, statuses);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < openings.size(); ++i) {
      if ((trait(statuses[i]) & statuses_) != 0) openings[kept++] = openings[i];
    }
    openings.resize(kept);
  }

  // None for those that are open. Reading only Closed is far cheaper than following each run.
  std::vector<Status> closed_statuses(std::size_t opener, const std::vector<Opening>& openings) const {
    std::vector<Status> statuses(openings.size(), Status::none);
    std::set<RunId> open;
    const auto take = [&](const Record& record) {
      const auto& closed = *record.event.as<event::Closed>();
      const auto found = std::ranges::lower_bound(openings, closed.run(), {}, &Opening::run);
      if (found == openings.end() || found->run != closed.run()) return;
      statuses[found - openings.begin()] = closed.status();
      open.erase(closed.run());
    };
    reading_.read_block(opener, kTraits<event::Closed>, take);
    for (std::size_t i = 0; i < openings.size(); ++i) {
      if (statuses[i] == Status::none) open.insert(open.end(), openings[i].run);
    }
    for (std::size_t number = opener + 1; number < index_.size() && !open.empty(); ++number) {
      if (index_.may_hold_earlier(number, open, kTraits<event::Closed>)) {
        reading_.read_block(number, kTraits<event::Closed>, take);
      }
    }
    return statuses;
  }

  void add_open_statuses(const std::vector<Opening>& openings, std::vector<Status>& statuses) const {
    std::vector<RunId> triggers;
    for (std::size_t i = 0; i < openings.size(); ++i) {
      if (statuses[i] == Status::none) triggers.push_back(openings[i].trigger);
    }
    const std::map<RunId, TriggerStory> stories = follow_triggers(reading_, std::move(triggers), Detail::state);
    for (std::size_t i = 0; i < openings.size(); ++i) {
      if (statuses[i] == Status::none) statuses[i] = stories.at(openings[i].trigger).run(openings[i].run).status;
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

std::vector<Opening> select_runs(const Reading& reading, const Catalog& catalog, const RunsQuery& query,
                                 std::size_t count) {
  return Selector(reading, catalog, query).select(count);
}

}  // namespace retick::history
