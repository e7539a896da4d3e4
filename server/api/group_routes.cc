#include "base/time_text.h"
#include "base/utf8.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/commands/groups.h"
#include "server/commands/values.h"
#include "server/commands/xxl_groups.h"
#include "server/sessions/executor_sessions.h"
#include "server/xxl/options.h"
#include "transport/address.h"
#include "transport/executor_endpoint.h"

namespace retick::api {
namespace {

Shown show(const State& state, const Group& group) {
  json::object out{{"name", group.name},
                   {"paused", group.paused},
                   {"jobs", group.jobs},
                   {"executors", count_connected(state, group.id)},
                   {"xxl", group.xxl != nullptr}};
  if (const auto& xxl = group.xxl) {
    out["number"] = xxl->number;
    out["app"] = xxl->app;
    out["title"] = to_utf8(xxl->title);
    out["addresses"] = json::array(xxl->addresses.begin(), xxl->addresses.end());
  }
  return shown(std::move(out));
}

std::string_view presence_of(const Executor& executor, bool is_xxl) {
  using event::Presence;
  const bool is_out = executor.presence == Presence::away || executor.presence == Presence::absent;
  if (is_xxl && is_out && !executor.trouble.empty()) return executor.unsupported ? "unsupported" : "unreachable";
  return EnumNamePresence(executor.presence);
}

Shown show(const State& state, const Executor& row) {
  return {[executor = row, group = state.groups[row.group].name, is_xxl = state.groups[row.group].xxl != nullptr] {
    return json::object{{"name", to_utf8(executor.name)},
                        {"group", group},
                        {"presence", presence_of(executor, is_xxl)},
                        {"trouble", executor.trouble.empty() ? json::value() : json::value(to_utf8(executor.trouble))},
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

// None for a group that is to be for our own executors.
Admitted<std::optional<XxlGroup>> read_xxl(const Fields& fields, const XxlGroup* before) {
  RETICK_LET(wanted, fields.optional("xxl", read_flag));
  if (!wanted.value_or(before != nullptr)) {
    if (before != nullptr) return invalid("xxl", "cannot be undone; move the group's jobs to another");
    for (const std::string_view key : {"app", "title", "addresses"}) {
      if (fields.find(key) != nullptr) return invalid(key, "can be set only together with xxl");
    }
    return std::nullopt;
  }
  const XxlGroup kept = before != nullptr ? *before : XxlGroup();
  RETICK_LET(app, fields.optional("app", read_text));
  RETICK_LET(title, fields.optional("title", read_text));
  RETICK_LET(addresses, fields.optional("addresses", read_texts));
  for (const std::string& address : addresses.value_or(std::vector<std::string>())) {
    RETICK_TRY(as_field("addresses", parse_base_url(address)));
  }
  return XxlGroup{kept.number, app.value_or(kept.app), title.value_or(kept.title), addresses.value_or(kept.addresses)};
}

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
    if (call.caller.roles.sees(id) && page.wants(name)) page.add(show(call.state(), call.state().groups[id]));
  }
  return page.reply(call);
}

Admitted<> post_groups(Call& call) {
  RETICK_LET(fields, call.fields({"name", "xxl", "app", "title", "addresses"}));
  RETICK_LET(name, fields.required("name", read_text));
  RETICK_TRY(check_name("name", name));
  RETICK_LET(xxl, read_xxl(fields, nullptr));
  RETICK_LET(group, xxl ? add_xxl_group(*call.admission, name, std::move(*xxl)) : add_group(*call.admission, name));
  return call.reply(201, show(call.state(), *group));
}

// Where a fleet shares a token or has none, a group's app and addresses can reach other groups' executors.
Admitted<GroupId> group_edit(const Call& call) {
  RETICK_LET(group, group_in_path(call));
  const json::object* keys = call.body->if_object();
  const bool aims = keys != nullptr && (keys->contains("xxl") || keys->contains("app") || keys->contains("addresses"));
  return aims && (call.services.xxl.no_token || !call.services.xxl.token.empty()) ? GroupId::none : group;
}

Admitted<> patch_group(Call& call) {
  RETICK_LET(group, group_of(call));
  RETICK_LET(fields, call.fields({"xxl", "app", "title", "addresses"}));
  RETICK_LET(xxl, read_xxl(fields, group->xxl.get()));
  const GroupId id = group->id;
  const bool turns_over = xxl && !group->xxl;
  if (xxl) RETICK_TRY(set_xxl_group(*call.admission, *group, std::move(*xxl)));
  if (turns_over) call.services.tokens.revoke_all(*call.admission, id);
  return call.reply(200, show(call.state(), call.state().groups[id]));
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
    if ((only != GroupId::none && group != only) || !call.caller.roles.sees(group)) continue;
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
    call.services.sessions.accept(std::move(link), call.caller.account, call.caller.executors_of);
  }
  return {};
}

}  // namespace retick::api
