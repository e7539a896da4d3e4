#include "server/commands/groups.h"

#include "server/accounts/tokens.h"
#include "server/commands/start_up.h"
#include "server/commands/values.h"

namespace retick {

Admitted<const Group*> add_group(Admission& admission, std::string_view name) {
  const State& state = admission.state();
  RETICK_TRY(check_name("name", name));
  if (state.find_group(name) != nullptr) return conflict("name", "a group named {} exists already", quote(name));
  const GroupId id = next_id(state.last_group);
  admission.submit([&](auto& builder) { return command::CreateAddGroup(builder, id, builder.CreateString(name)); });
  return &state.groups[id];
}

void pause_group(Admission& admission, const Group& group, bool paused) {
  if (group.paused == paused) return;
  admission.submit([&](auto& builder) { return command::CreatePauseGroup(builder, group.id, paused); });
}

Admitted<std::vector<std::string>> remove_group(Admission& admission, Tokens& tokens, const Group& group) {
  const std::string name = quote(group.name);
  if (group.name == kDefaultGroup) return conflict("", "the group {} cannot be removed", name);
  if (group.jobs > 0) return conflict("", "group {} has jobs ({}); remove or move them first", name, group.jobs);
  // XXL-JOB executors hold no connection, and typed ones cannot be stopped from here.
  if (const std::size_t connected = count_connected(admission.state(), group.id); connected > 0 && !group.xxl) {
    return conflict("", "group {} has connected executors ({}); stop them first", name, connected);
  }
  std::vector<std::string> revoked = tokens.revoke_all(admission, group.id);
  admission.submit([&](auto& builder) { return command::CreateRemoveGroup(builder, group.id); });
  return revoked;
}

void drain_executor(Admission& admission, const Executor& executor, bool drained) {
  if (executor.drained == drained) return;
  admission.submit([&](auto& builder) { return command::CreateDrainExecutor(builder, executor.id, drained); });
}

}  // namespace retick
