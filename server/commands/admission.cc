#include "server/commands/admission.h"

namespace retick {

Admitted<const Job*> job_named(const State& state, std::string_view name) {
  if (const Job* job = state.find_job(name)) return job;
  return not_found("there is no job named {}", quote(name));
}

Admitted<const Group*> group_named(const State& state, std::string_view name) {
  if (const Group* group = state.find_group(name)) return group;
  return not_found("there is no group named {}", quote(name));
}

Admitted<const Executor*> executor_named(const State& state, const Group& group, std::string_view name) {
  if (const Executor* executor = state.find_executor(group.id, name)) return executor;
  return not_found("group {} has no executor named {}", quote(group.name), quote(name));
}

Admitted<std::shared_ptr<const Calendar>> calendar_named(const State& state, std::string_view name) {
  if (const auto found = state.calendars.find(name); found != state.calendars.end()) return found->second;
  return not_found("there is no calendar named {}", quote(name));
}

void for_each_executor(const State& state, GroupId group, const std::function<void(const Executor&)>& each) {
  const auto& names = state.executor_names;
  for (auto next = names.lower_bound({group, {}}); next != names.end() && next->first.first == group; ++next) {
    each(state.executors[next->second]);
  }
}

std::size_t count_connected(const State& state, GroupId group) {
  std::size_t count = 0;
  for_each_executor(state, group, [&](const Executor& executor) {
    if (executor.presence == event::Presence::connected) ++count;
  });
  return count;
}

}  // namespace retick
