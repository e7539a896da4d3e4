#include "base/time_text.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/sessions/executor_sessions.h"

namespace retick::api {

json::array roles_json(const State& state, const Roles& roles) {
  const std::vector<std::string> texts = roles.texts(state);
  json::array out(texts.begin(), texts.end());
  return out;
}

Admitted<GroupId> token_in_path(const Call& call) {
  const Token* token = call.services.tokens.named(call.names[0]);
  return token != nullptr ? token->group : GroupId::none;
}

Admitted<> get_tokens(Call& call) {
  RETICK_LET(page, Page::of(call));
  for (const auto& [name, token] : call.services.tokens.all()) {
    if (call.caller.roles.in(token.group) < Role::admin || !page.wants(name)) continue;
    const Group* group = call.state().groups.find(token.group);
    page.add(shown({{"name", name},
                    {"group", group != nullptr ? json::value(group->name) : json::value()},
                    {"roles", roles_json(call.state(), token.roles)},
                    {"created", format_instant(token.created)}}));
  }
  return page.reply(call);
}

Admitted<> post_tokens(Call& call) {
  RETICK_LET(fields, call.fields({"name", "roles"}));
  RETICK_LET(name, fields.required("name", read_text));
  RETICK_LET(texts, fields.optional("roles", read_texts));
  RETICK_LET(roles, texts ? Roles::read(call.state(), *texts) : Roles::all());
  if (roles == Roles()) return invalid("roles", "must have at least one; without the key, the token is an admin");
  RETICK_LET(issued, call.services.tokens.issue(*call.admission, name, roles));
  return call.reply(
      201, shown({{"name", issued.name}, {"roles", roles_json(call.state(), roles)}, {"token", issued.secret}}));
}

Admitted<> delete_token(Call& call) {
  RETICK_TRY(call.services.tokens.revoke(*call.admission, call.names[0]));
  call.services.sessions.drop_account(call.names[0]);
  return call.reply({.status = 204});
}

Admitted<> post_group_token(Call& call) {
  RETICK_LET(group, group_named(call.state(), call.names[0]));
  const IssuedToken issued = call.services.tokens.issue_executor(*call.admission, group->id);
  return call.reply(201, shown({{"name", issued.name}, {"group", group->name}, {"token", issued.secret}}));
}

}  // namespace retick::api
