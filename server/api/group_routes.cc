#include "base/time_text.h"
#include "base/utf8.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/commands/groups.h"
#include "server/sessions/executor_sessions.h"
#include "transport/executor_endpoint.h"

namespace retick::api {
namespace {

Shown show(const State& state, const Group& group) {
  return shown({{"name", group.name},
                {"paused", group.paused},
                {"jobs", group.jobs},
                {"executors", count_connected(state, group.id)}});
}

Shown show(const State& state, const Executor& row) {
  return {[executor = row, group = state.groups[row.group].name] {
    return json::object{{"name", to_utf8(executor.name)},
                        {"group", group},
                        {"presence", event::EnumNamePresence(executor.presence)},
                        {"drained", executor.drained},
                        {"leaving", executor.leaving},
                        {"active", executor.active},
                        {"capacity", executor.capacity},
                        {"last_seen", format_instant(executor.seen_wall)},
                        {"peer", to_utf8(executor.peer)},
                        {"version", to_utf8(executor.version)}};
  }};
}

Admitted<const Group*> group_of(const Call& call) { return group_named(call.state(), call.names[0]); }

Admitted<> set_group_paused(Call& call, bool paused) {
  RETICK_LET(group, group_of(call));
  pause_group(*call.admission, *group, paused);
  return call.reply(200, show(call.state(), *group));
}

Admitted<> set_drained(Call& call, bool drained) {
  RETICK_LET(group, group_of(call));
  RETICK_LET(executor, executor_named(call.state(), *group, call.names[1]));
  drain_executor(*call.admission, *executor, drained);
  return call.reply(200, show(call.state(), *executor));
}

}  // namespace

Admitted<> get_groups(Call& call) {
  RETICK_LET(page, Page::of(call));
  for (const auto& [name, id] : call.state().group_names) {
    if (page.wants(name)) page.add(show(call.state(), call.state().groups[id]));
  }
  return page.reply(call);
}

Admitted<> post_groups(Call& call) {
  RETICK_LET(fields, call.fields({"name"}));
  RETICK_LET(name, fields.required("name", read_text));
  RETICK_LET(group, add_group(*call.admission, name));
  return call.reply(201, show(call.state(), *group));
}

Admitted<> get_group(Call& call) {
  RETICK_LET(group, group_of(call));
  return call.reply(200, show(call.state(), *group));
}

Admitted<> delete_group(Call& call) {
  RETICK_LET(group, group_of(call));
  RETICK_LET(revoked, remove_group(*call.admission, call.services.tokens, *group));
  for (const std::string& account : revoked) call.services.sessions.drop_account(account);
  return call.reply({.status = 204});
}

Admitted<> post_group_pause(Call& call) { return set_group_paused(call, true); }
Admitted<> post_group_resume(Call& call) { return set_group_paused(call, false); }

Admitted<> get_executors(Call& call) {
  RETICK_LET(page, Page::of(call));
  RETICK_LET(only, group_parameter(call));
  const State& state = call.state();
  for (const auto& [name, group] : state.group_names) {
    if (only != GroupId::none && group != only) continue;
    for_each_executor(state, group, [&, prefix = name + '\0'](const Executor& executor) {
      if (page.wants(prefix + executor.name)) page.add(show(state, executor));
    });
  }
  return page.reply(call);
}

Admitted<> post_executor_drain(Call& call) { return set_drained(call, true); }
Admitted<> post_executor_undrain(Call& call) { return set_drained(call, false); }

Admitted<> get_connect(Call& call) {
  if (auto link = call.responder.upgrade(kExecutorProtocol)) {
    call.services.sessions.accept(std::move(link), call.token.name, call.token.group);
  }
  return {};
}

}  // namespace retick::api
