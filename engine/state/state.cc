#include "engine/state/state.h"

namespace retick {
namespace {

template <typename T>
const T* named(const ByName<std::shared_ptr<const T>>& known, std::string_view name) {
  const auto found = known.find(name);
  return found == known.end() ? nullptr : found->second.get();
}

}  // namespace

Schedule Basics::schedule_of(const JobSpec& spec, const Cron* cron) const {
  Schedule schedule{.kind = spec.schedule(),
                    .cron = cron,
                    .period = Millis{spec.period_ms()},
                    .anchor = instant(spec.anchor_ms()),
                    .start = instant(spec.start_ms()),
                    .end = instant(spec.end_ms())};
  if (!view(spec.calendar()).empty()) schedule.calendar = named(calendars, view(spec.calendar()));
  if (cron != nullptr || schedule.calendar != nullptr) {
    schedule.zone = named(zones, view(spec.zone()));
    RETICK_CHECK(schedule.zone != nullptr);
  }
  return schedule;
}

StateCut State::cut() const {
  return {static_cast<const Basics&>(*this), groups.cut(), executors.cut(), jobs.cut(), triggers.cut(), runs.cut()};
}

const Job* State::find_job(std::string_view name) const {
  const auto found = job_names.find(name);
  return found == job_names.end() ? nullptr : &jobs[found->second];
}

const Group* State::find_group(std::string_view name) const {
  const auto found = group_names.find(name);
  return found == group_names.end() ? nullptr : &groups[found->second];
}

const Executor* State::find_executor(GroupId group, std::string_view name) const {
  const auto found = executor_names.find({group, std::string(name)});
  return found == executor_names.end() ? nullptr : &executors[found->second];
}

}  // namespace retick
