// The people who log in. A user is a side record; events hold only names and roles.
// Call Users from the Scheduler's thread.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "journal/log.h"
#include "server/accounts/logins.h"
#include "server/accounts/passwords.h"
#include "server/accounts/roles.h"

namespace retick {

class Admission;

// How the audit trail names a user. No token has such a name.
inline constexpr std::string_view kUserAccountPrefix = "user:";

struct User {
  std::uint32_t id = 0;  // No other user has had it.
  std::string name;
  Roles roles;
  Password password;
  Instant created;
  bool roles_imported = false;  // Until they are set here, a later import may change them.
};

inline std::string account_of(const User& user) { return std::string(kUserAccountPrefix) + user.name; }

// A user of XXL-JOB.
struct ImportedUser {
  std::string name;
  Password password;  // From wrap_old_hash(), which is slow: call that on a worker.
  Roles roles;        // An administrator's are Roles::all(); anyone else is Role::operate in each permitted group.
};

enum class UserImport {
  added,
  updated,
  unchanged,
  kept,  // The user of that name was made here, or its roles were set here.
};

class Users {
 public:
  using ByName = std::map<std::string, User, std::less<>>;  // By fold_name().

  static constexpr std::size_t kUsersMax = 100'000;

  static Result<Users> open(std::span<const SideRecord> records);

  // Names compare without regard to ASCII case. Null if there is none.
  const User* named(std::string_view name) const;
  const User* numbered(std::uint32_t id) const;
  const ByName& all() const { return users_; }

  // Whether add() would take it.
  Admitted<> check_new_name(std::string_view name) const;
  Admitted<const User*> add(Admission& admission, std::string_view name, Password password, Roles roles);
  void set_roles(Admission& admission, const User& user, Roles roles);
  // These two end all the user's logins.
  void set_password(Admission& admission, const User& user, Password password);
  void remove(Admission& admission, const User& user);

  // What import() would do. A user whose password is Password::Kind::stock cannot log in until it is reset.
  Admitted<UserImport> plan_import(const ImportedUser& user) const;
  Admitted<UserImport> import(Admission& admission, const ImportedUser& user);

  // For a user whose password has been checked. `rehashed` replaces an imported one. Returns the cookie's value.
  std::string log_in(Admission& admission, const User& user, std::optional<Password> rehashed);
  void log_out(Admission& admission, std::string_view cookie);
  // Null unless `cookie` is that of a login.
  const User* authenticate(std::string_view cookie, Instant now) const;
  const Logins& logins() const { return logins_; }

 private:
  User& changing(const User& user);
  const User& keep(User user);
  Admitted<const User*> insert(Admission& admission, User user);

  ByName users_;
  std::map<std::uint32_t, std::string> names_by_id_;
  std::uint32_t last_id_ = 0;
  Logins logins_;
};

std::string fold_name(std::string_view name);

}  // namespace retick
