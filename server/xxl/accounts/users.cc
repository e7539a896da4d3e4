#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <array>
#include <ranges>

#include "server/api/page.h"
#include "server/api/password_desk.h"
#include "server/api/xxl_front.h"
#include "server/commands/values.h"
#include "server/commands/xxl_groups.h"
#include "server/xxl/accounts/routes.h"

namespace retick::api::xxl {
namespace {

constexpr std::int64_t kIdMax = std::numeric_limits<std::uint32_t>::max();

// As much of them as XXL-JOB can say: an administrator, or an operator of some of its groups.
Roles as_xxl_job_sees(const State& state, const Roles& roles) {
  if (roles.is_admin()) return roles;
  Roles seen;
  for (const Group* group : xxl_groups(state)) {
    if (roles.in(group->id) >= Role::operate) seen.grant(Role::operate, group->id);
  }
  return seen;
}

Shown show_user(const State& state, const User& user) {
  std::vector<std::uint32_t> numbers;
  const Roles seen = as_xxl_job_sees(state, user.roles);
  numbers.reserve(seen.by_group().size());
  for (const auto& [group, role] : seen.by_group()) numbers.push_back(state.groups[group].xxl->number);
  return shown({{"id", user.id},
                {"username", user.name},
                {"password", nullptr},
                {"role", user.roles.is_admin() ? 1 : 0},
                {"permission", fmt::format("{}", fmt::join(numbers, ","))}});
}

Admitted<Roles> read_roles(const Call& call) {
  RETICK_LET(role, number(call, "role", 0));
  RETICK_TRY(check_range("role", role, 0, 1));
  if (role == 1) return Roles::all();
  Roles roles;
  for (const auto part : std::views::split(field(call, "permission").value_or(""), ',')) {
    const std::string text = boost::algorithm::trim_copy(std::string(part.begin(), part.end()));
    if (text.empty()) continue;
    RETICK_LET(wanted, read_whole_number("permission", text, 1, kIdMax));
    const Group* group = xxl_group_numbered(call.state(), static_cast<std::uint32_t>(wanted));
    if (group == nullptr) return invalid("permission", "there is no group with the id {}", wanted);
    roles.grant(Role::operate, group->id);
  }
  return roles;
}

// As in XXL-JOB, administrators cannot lock themselves out.
Admitted<const User*> other_user(const Call& call) {
  RETICK_LET(wanted, id(call));
  RETICK_TRY(check_range("id", wanted, 1, kIdMax));
  const User* user = call.services.users.numbered(static_cast<std::uint32_t>(wanted));
  if (user == nullptr) return not_found("there is no user with the id {}", wanted);
  if (user->id == call.caller.user) return conflict("id", "is your own; change your password with /user/updatePwd");
  return user;
}

Admitted<> list_users(Call& call) {
  RETICK_LET(page, paging(call));
  RETICK_LET(role, number(call, "role", -1));
  const std::string_view part = field(call, "username").value_or("");
  std::vector<Shown> items;
  std::size_t total = 0;
  for (const auto& [key, user] : call.services.users.all()) {
    if (!contains(user.name, part) || (role >= 0 && user.roles.is_admin() != (role == 1))) continue;
    if (page.has(total++)) items.push_back(show_user(call.state(), user));
  }
  return reply_page(call, std::move(items), total);
}

Admitted<> add_user(Call& call) {
  const std::string name = boost::algorithm::trim_copy(std::string(field(call, "username").value_or("")));
  RETICK_TRY(check_name("username", name));
  RETICK_TRY(call.services.users.check_new_name(name));
  RETICK_LET(roles, read_roles(call));
  return call.services.passwords.hash(
      call, std::string(field(call, "password").value_or("")),
      [name, roles](Call& same, Password hashed) -> Admitted<> {
        RETICK_TRY(same.services.users.add(*same.admission, name, std::move(hashed), roles));
        return reply(same);
      });
}

// Roles that come back as they were shown stay, with all that XXL-JOB has no words for.
Admitted<> save_user(Call& call, std::optional<Password> password) {
  RETICK_LET(user, other_user(call));
  RETICK_LET(roles, read_roles(call));
  Users& users = call.services.users;
  if (field(call, {"role", "permission"}) && roles != as_xxl_job_sees(call.state(), user->roles)) {
    users.set_roles(*call.admission, *user, std::move(roles));
  }
  if (password) users.set_password(*call.admission, *user, std::move(*password));
  return reply(call);
}

Admitted<> update_user(Call& call) {
  std::string password(field(call, "password").value_or(""));
  if (boost::algorithm::trim_copy(password).empty()) return save_user(call, std::nullopt);
  return call.services.passwords.hash(call, std::move(password), save_user);
}

Admitted<> remove_user(Call& call) {
  RETICK_LET(user, other_user(call));
  call.services.users.remove(*call.admission, *user);
  return reply(call);
}

constexpr std::array kUserRoutes{
    Route{Front::xxl_admin, kAnyMethod, "/user/pageList", list_users, {Role::admin, all_groups}},
    Route{Front::xxl_admin, kAnyMethod, "/user/add", add_user, {Role::admin, all_groups}},
    Route{Front::xxl_admin, kAnyMethod, "/user/insert", add_user, {Role::admin, all_groups}},
    Route{Front::xxl_admin, kAnyMethod, "/user/update", update_user, {Role::admin, all_groups}},
    Route{Front::xxl_admin, kAnyMethod, "/user/remove", remove_user, {Role::admin, all_groups}},
    Route{Front::xxl_admin, kAnyMethod, "/user/delete", remove_user, {Role::admin, all_groups}},
};

}  // namespace

std::span<const Route> user_routes() { return kUserRoutes; }

}  // namespace retick::api::xxl
