#include "base/time_text.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/sessions/executor_sessions.h"

namespace retick::api {

Admitted<> get_tokens(Call& call) {
  RETICK_LET(page, Page::of(call));
  for (const auto& [name, token] : call.services.tokens.all()) {
    if (!page.wants(name)) continue;
    const json::value group = token.is_admin() ? json::value() : json::value(call.state().groups[token.group].name);
    page.add(shown({{"name", name}, {"group", group}, {"created", format_instant(token.created)}}));
  }
  return page.reply(call);
}

Admitted<> post_tokens(Call& call) {
  RETICK_LET(fields, call.fields({"name"}));
  RETICK_LET(name, fields.required("name", read_text));
  RETICK_LET(issued, call.services.tokens.issue(*call.admission, name, Roles::all()));
  return call.reply(201, shown({{"name", issued.name}, {"token", issued.secret}}));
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
