#include "history/sight.h"

#include <algorithm>
#include <limits>

#include "history/reading.h"
#include "schemas/job_generated.h"

namespace retick::history {

bool Sight::has(GroupId group) const { return is_whole() || std::ranges::binary_search(*groups_, group); }

bool Sight::has(JobId job, Seq seq) { return is_whole() || (!since(job).is_hidden && seq >= since(job).seq); }

bool Sight::has(JobId job, RunId trigger) { return is_whole() || (has(job) && trigger >= first_run(job)); }

bool Sight::has(const Record& record) {
  if (is_whole()) return true;
  const Ids ids = ids_of(record.event);
  if (ids.job == JobId::none) return has(ids.executor != ExecutorId::none ? group_of(ids.executor) : ids.group);
  // The move itself tells what the definition was before, and an earlier run may report after it.
  return has(ids.job, record.seq - 1) && (ids.run == RunId::none || has(ids.job, ids.run));
}

std::vector<JobId> Sight::all_jobs() {
  jobs_.clear();
  load(JobId::none);
  std::vector<JobId> seen;
  for (const auto& [job, from] : jobs_) {
    if (!from.is_hidden) seen.push_back(job);
  }
  std::ranges::sort(seen);
  return seen;
}

void Sight::load(JobId only) {
  reading_.find({.kinds = kTraits<command::SaveJob>, .job = only}, [&](const Record& record) {
    const auto& save = *record.event.as<command::SaveJob>();
    Since& from = jobs_[save.job()];
    if (from.is_hidden) from.seq = record.seq;
    from.is_hidden = !has(flatbuffers::GetRoot<JobSpec>(save.spec()->data())->group());
    return true;
  });
}

Sight::Since& Sight::since(JobId job) {
  if (!jobs_.contains(job)) load(job);
  return jobs_.try_emplace(job, Since{.is_hidden = true}).first->second;
}

RunId Sight::first_run(JobId job) {
  Since& from = since(job);
  if (from.seq == 0) return RunId::none;
  if (!from.first_run) {
    const std::optional<Kept> opening =
        reading_.find_first({.kinds = kTraits<event::Triggered>, .job = job, .first = from.seq});
    from.first_run = opening ? ids_of(opening->event).run : RunId{std::numeric_limits<std::uint64_t>::max()};
  }
  return *from.first_run;
}

GroupId Sight::group_of(ExecutorId executor) {
  if (const Executor* known = reading_.base().state.executors.find(executor)) return known->group;
  if (!executors_) {
    executors_.emplace();
    reading_.find({.kinds = kTraits<command::Register>}, [&](const Record& record) {
      const Ids ids = ids_of(record.event);
      executors_->emplace(ids.executor, ids.group);
      return true;
    });
  }
  return (*executors_)[executor];
}

}  // namespace retick::history
