#include "server/commands/xxl_groups.h"

#include <algorithm>
#include <set>

#include "base/utf8.h"
#include "server/commands/groups.h"
#include "server/commands/limits.h"
#include "server/commands/start_up.h"
#include "server/commands/values.h"

namespace retick {
namespace {

Admitted<> check_addresses(std::span<const std::string> addresses) {
  if (addresses.size() > kAddressesMax) {
    return invalid("addresses", "has {} addresses, and the limit is {}", addresses.size(), kAddressesMax);
  }
  std::set<std::string_view> seen;
  for (const std::string& address : addresses) {
    RETICK_TRY(check_name("addresses", address));
    if (!seen.insert(address).second) return invalid("addresses", "has {} twice", quote(address));
  }
  return {};
}

// Checks it, and fills in its number and app.
Admitted<> complete(const State& state, std::string_view name, const XxlGroup* before, XxlGroup& xxl) {
  if (xxl.app.empty()) xxl.app = name;
  RETICK_TRY(check_name("app", xxl.app));
  RETICK_TRY(check_size("title", xxl.title, kNoteSizeMax));
  RETICK_TRY(check_addresses(xxl.addresses));
  if (before != nullptr && (xxl.number == 0 || xxl.number == before->number)) {
    xxl.number = before->number;
    return {};
  }
  if (xxl.number == 0) {
    xxl.number = 1;
    for (const Group* other : xxl_groups(state)) xxl.number = std::max(xxl.number, other->xxl->number + 1);
  }
  RETICK_TRY(check_range("number", xxl.number, 1, INT32_MAX));
  if (const Group* other = xxl_group_numbered(state, xxl.number)) {
    return conflict("number", "{} is that of group {}", xxl.number, quote(other->name));
  }
  return {};
}

Admitted<> check_can_turn_over(const State& state, const Group& group) {
  const std::string name = quote(group.name);
  if (group.name == kDefaultGroup) return conflict("xxl", "the group {} stays with retick's own executors", name);
  bool in_use = false;
  for_each_executor(state, group.id, [&](const Executor& executor) {
    in_use = in_use || executor.presence != event::Presence::expired;
  });
  if (in_use) return conflict("xxl", "group {} has executors of retick's own; stop them, and let them expire", name);
  const auto calls_http = [&](const Job& job) {
    return !job.removed && job.spec().group() == group.id && action_in(job.action).kind() == ActionKind::http;
  };
  if (const std::vector<JobId> unfit = state.jobs.ids(calls_http); !unfit.empty()) {
    return conflict("xxl", "XXL-JOB executors cannot run http jobs, such as {}; move them first",
                    quote(state.jobs[unfit.front()].name()));
  }
  return {};
}

std::string free_group_name(const State& state, const std::string& app) {
  std::string name = app;
  for (int copy = 2; state.find_group(name) != nullptr; ++copy) {
    name = fmt::format("{}-{}", cut_utf8(app, kNameSizeMax - 12), copy);
  }
  return name;
}

// Executors name their log files by run id, and may still report on runs of the centre that retick replaces.
RunId last_run_for_cut_over(const Admission& admission) {
  if (!xxl_groups(admission.state()).empty()) return RunId::none;
  return RunId{static_cast<std::uint64_t>(Micros{admission.now().time_since_epoch()}.count())};
}

void submit_xxl(Admission& admission, GroupId group, const XxlGroup& xxl) {
  const RunId last_run = last_run_for_cut_over(admission);
  admission.submit([&](auto& builder) {
    const auto app = builder.CreateString(xxl.app);
    const auto title = builder.CreateString(xxl.title);
    const auto addresses = builder.CreateVectorOfStrings(xxl.addresses);
    return command::CreateSetXxlGroup(builder, group, xxl.number, app, title, addresses, last_run);
  });
}

}  // namespace

std::vector<const Group*> xxl_groups(const State& state) {
  std::vector<const Group*> groups;
  for (const auto& [name, id] : state.group_names) {
    if (state.groups[id].xxl) groups.push_back(&state.groups[id]);
  }
  return groups;
}

std::vector<const Group*> xxl_groups_of_app(const State& state, std::string_view app) {
  std::vector<const Group*> groups = xxl_groups(state);
  std::erase_if(groups, [&](const Group* group) { return group->xxl->app != app; });
  return groups;
}

const Group* xxl_group_numbered(const State& state, std::uint32_t number) {
  const std::vector<const Group*> groups = xxl_groups(state);
  const auto found = std::ranges::find(groups, number, [](const Group* group) { return group->xxl->number; });
  return found != groups.end() ? *found : nullptr;
}

Admitted<const Group*> add_xxl_group(Admission& admission, std::string_view name, XxlGroup xxl) {
  if (!name.empty()) RETICK_TRY(check_name("name", name));
  RETICK_TRY(complete(admission.state(), name, nullptr, xxl));
  RETICK_LET(group,
             add_group(admission, name.empty() ? free_group_name(admission.state(), xxl.app) : std::string(name)));
  const GroupId id = group->id;
  submit_xxl(admission, id, xxl);
  return &admission.state().groups[id];
}

Admitted<> set_xxl_group(Admission& admission, const Group& group, XxlGroup xxl) {
  if (!group.xxl) RETICK_TRY(check_can_turn_over(admission.state(), group));
  RETICK_TRY(complete(admission.state(), group.name, group.xxl.get(), xxl));
  if (!group.xxl || *group.xxl != xxl) submit_xxl(admission, group.id, xxl);
  return {};
}

}  // namespace retick
