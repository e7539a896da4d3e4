#include "history/replay/what_if/stand_ins.h"

#include <algorithm>

namespace retick::replaying {

StandIns::StandIns(const Fates& real, const Assumption& assumption) : real_(real), assumption_(assumption) {
  std::map<JobId, std::vector<Millis>> durations;
  for (const auto& [name, course] : real.courses()) {
    if (course.result != Status::none) durations[name.trigger.job].push_back(course.duration);
  }
  for (auto& [job, all] : durations) {
    const auto middle = all.begin() + std::ssize(all) / 2;
    std::ranges::nth_element(all, middle);
    medians_[job] = *middle;
  }
}

Millis StandIns::assumed_duration(JobId job) const {
  const auto median = medians_.find(job);
  return assumption_.duration.value_or(median != medians_.end() ? median->second : kUnknownDuration);
}

void StandIns::play(const Run& run, const RunName& name, Micros began) {
  const auto known = real_.courses().find(name);
  Course course = known != real_.courses().end() ? known->second : Course();
  const bool has_timeout = run.timeout > Millis{0};
  if (course.result == Status::none && !(has_timeout && course.duration >= run.timeout)) {
    // One that was cut short went on for at least a moment more.
    course = {std::max(course.duration + Millis{1}, assumed_duration(run.job)), assumption_.result};
    assumed_.insert(name);
  }
  if (has_timeout && (course.duration > run.timeout || course.result == Status::none)) {
    course = {run.timeout, Status::timed_out};
  }
  played_.insert(name);
  check_room(played_.size());
  schedule(run.id, {began + course.duration, course.result});
}

void StandIns::stop(RunId run, Micros now) {
  if (parts_.at(run).end > now) schedule(run, {now, Status::killed});
}

void StandIns::drop(RunId run) {
  if (const auto part = parts_.extract(run)) ends_.erase({part.mapped().end, run});
}

void StandIns::schedule(RunId run, const Part& part) {
  drop(run);
  parts_[run] = part;
  ends_.emplace(part.end, run);
}

std::optional<event::Reported> StandIns::take_result(const State& state, Micros now) {
  while (next_end() <= now) {
    const Run& run = state.runs[ends_.extract(ends_.begin()).value().second];
    if (state.executors[run.executor].presence == event::Presence::connected) {
      return event::Reported(run.id, 0, run.job, run.executor, 0, 0, parts_.at(run.id).result);
    }
    kept_[run.executor].push_back(run.id);
  }
  return std::nullopt;
}

void StandIns::reconnect(ExecutorId executor) {
  for (const RunId run : std::exchange(kept_[executor], {})) {
    if (plays(run)) ends_.emplace(parts_.at(run).end, run);
  }
}

}  // namespace retick::replaying
