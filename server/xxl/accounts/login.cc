#include <array>

#include "server/api/password_desk.h"
#include "server/api/xxl_front.h"
#include "server/xxl/accounts/routes.h"
#include "transport/http/form.h"

namespace retick::api::xxl {
namespace {

// Without an age, it lasts until the browser closes.
http::Pairs::value_type set_cookie(std::string_view name, std::string_view value,
                                   std::optional<std::chrono::seconds> age) {
  return {"Set-Cookie", fmt::format("{}={}{}; Path=/; HttpOnly; SameSite=Strict", name, value,
                                    age ? fmt::format("; Max-Age={}", age->count()) : "")};
}

// Nobody was logged in when the call began, but the audit trail should say who this was.
Admission& act_as(Call& call, const User& user) {
  call.caller.account = account_of(user);
  return call.admission.emplace(call.services.scheduler, call.caller.account, call.caller.roles);
}

template <const std::string_view& kCookie>
Admitted<> log_in(Call& call) {
  const std::string name(field(call, "userName").value_or(""));
  const std::string password(field(call, "password").value_or(""));
  if (name.empty() || password.empty()) return invalid("", "userName and password are required");
  return call.services.passwords.verify(
      call, name, password, [](Call& same, const User& user, std::optional<Password> rehashed) {
        const std::string cookie = same.services.users.log_in(act_as(same, user), user, std::move(rehashed));
        std::optional<std::chrono::seconds> age;
        if (field(same, "ifRemember") == "on") age = Logins::kLifetime;
        return reply(same, nullptr, {set_cookie(kCookie, cookie, age)});
      });
}

Admitted<> log_out(Call& call) {
  http::Pairs headers;
  for (const std::string_view name : {kOldCookie, kNewCookie}) {
    const auto cookie = http::read_cookie(call.request, name);
    if (!cookie) continue;
    headers.push_back(set_cookie(name, "", std::chrono::seconds{0}));
    if (const User* user = call.services.users.authenticate(*cookie, call.state().now())) {
      call.services.users.log_out(act_as(call, *user), *cookie);
    }
  }
  return reply(call, nullptr, std::move(headers));
}

// For a client that follows the redirect.
Admitted<> to_login(Call& call) { return call.refuse(401, "not login; POST userName and password to /login"); }

// Versions before 2.4.2 send no old password. We require it, or a stolen cookie would be a stolen account.
Admitted<> change_own_password(Call& call) {
  const std::string old_password(field(call, "oldPassword").value_or(""));
  const std::string password(field(call, "password").value_or(""));
  if (old_password.empty()) return invalid("oldPassword", "is required");
  RETICK_TRY(check_password("password", password));
  // Each step begins by checking the login, so its user exists.
  const auto store = [](Call& same, Password hashed) {
    Users& users = same.services.users;
    users.set_password(*same.admission, *users.numbered(same.caller.user), std::move(hashed));
    return reply(same);
  };
  return call.services.passwords.verify(call, call.services.users.numbered(call.caller.user)->name, old_password,
                                        [password, store](Call& same, const User&, const std::optional<Password>&) {
                                          return same.services.passwords.hash(same, password, store);
                                        });
}

constexpr std::array kLoginRoutes{
    Route{Front::xxl_admin, "POST", "/login", log_in<kOldCookie>, Right::anyone()},
    Route{Front::xxl_admin, "POST", "/auth/doLogin", log_in<kNewCookie>, Right::anyone()},
    Route{Front::xxl_admin, "POST", "/logout", log_out, Right::anyone()},
    Route{Front::xxl_admin, "POST", "/auth/logout", log_out, Right::anyone()},
    Route{Front::xxl_admin, kAnyMethod, "/toLogin", to_login, Right::anyone()},
    Route{Front::xxl_admin, kAnyMethod, "/user/updatePwd", change_own_password, Right::any_credential()},
    Route{Front::xxl_admin, kAnyMethod, "/auth/updatePwd", change_own_password, Right::any_credential()},
};

}  // namespace

std::span<const Route> login_routes() { return kLoginRoutes; }

}  // namespace retick::api::xxl
