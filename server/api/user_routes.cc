#include "base/time_text.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/api/password_desk.h"

namespace retick::api {
namespace {

std::string_view password_state(const Password& password) {
  if (password.kind == Password::Kind::stock) return "needs_reset";
  return password.kind == Password::Kind::own ? "set" : "imported";
}

Shown show(const Call& call, const User& user) {
  return shown({{"id", user.id},
                {"name", user.name},
                {"roles", roles_json(call.state(), user.roles)},
                {"password", password_state(user.password)},
                {"logins", call.services.users.logins().count(user.id)},
                {"created", format_instant(user.created)}});
}

Admitted<const User*> user_in_path(const Call& call) {
  const User* user = call.services.users.named(call.names[0]);
  if (user == nullptr) return not_found("there is no user named {}", quote(call.names[0]));
  return user;
}

Admitted<> get_users(Call& call) {
  RETICK_LET(page, Page::of(call));
  for (const auto& [key, user] : call.services.users.all()) {
    if (page.wants(key)) page.add(show(call, user));
  }
  return page.reply(call);
}

Admitted<> post_users(Call& call) {
  RETICK_LET(fields, call.fields({"name", "password", "roles"}));
  RETICK_LET(name, fields.required("name", read_text));
  RETICK_LET(password, fields.required("password", read_text));
  RETICK_LET(texts, fields.required("roles", read_texts));
  RETICK_TRY(call.services.users.check_new_name(name));
  RETICK_LET(roles, Roles::read(call.state(), texts));
  return call.services.passwords.hash(call, password, [name, roles](Call& same, Password hashed) -> Admitted<> {
    RETICK_LET(user, same.services.users.add(*same.admission, name, std::move(hashed), roles));
    return same.reply(201, show(same, *user));
  });
}

Admitted<> get_user(Call& call) {
  RETICK_LET(user, user_in_path(call));
  return call.reply(200, show(call, *user));
}

Admitted<> patch_user(Call& call) {
  RETICK_LET(user, user_in_path(call));
  RETICK_LET(fields, call.fields({"roles"}));
  RETICK_LET(texts, fields.required("roles", read_texts));
  RETICK_LET(roles, Roles::read(call.state(), texts));
  call.services.users.set_roles(*call.admission, *user, std::move(roles));
  return call.reply(200, show(call, *user));
}

Admitted<> put_user_password(Call& call) {
  RETICK_TRY(user_in_path(call));
  RETICK_LET(fields, call.fields({"password"}));
  RETICK_LET(password, fields.required("password", read_text));
  return call.services.passwords.hash(call, password, [](Call& same, Password hashed) -> Admitted<> {
    RETICK_LET(user, user_in_path(same));
    same.services.users.set_password(*same.admission, *user, std::move(hashed));
    return same.reply(200, show(same, *user));
  });
}

Admitted<> delete_user(Call& call) {
  RETICK_LET(user, user_in_path(call));
  call.services.users.remove(*call.admission, *user);
  return call.reply({.status = 204});
}

constexpr std::array kUserRoutes{
    Route{Front::api, "GET", "/api/v1/users", get_users, {Role::admin, all_groups}, "limit cursor"},
    Route{Front::api, "POST", "/api/v1/users", post_users, {Role::admin, all_groups}, "", kBody},
    Route{Front::api, "GET", "/api/v1/users/*", get_user, {Role::admin, all_groups}},
    Route{Front::api, "PATCH", "/api/v1/users/*", patch_user, {Role::admin, all_groups}, "", kBody},
    Route{Front::api, "PUT", "/api/v1/users/*/password", put_user_password, {Role::admin, all_groups}, "", kBody},
    Route{Front::api, "DELETE", "/api/v1/users/*", delete_user, {Role::admin, all_groups}},
};

}  // namespace

std::span<const Route> user_routes() { return kUserRoutes; }

}  // namespace retick::api
