#include "server/accounts/users.h"

#include <algorithm>
#include <sstream>

#include "server/commands/admission.h"
#include "server/commands/values.h"

namespace retick {
namespace {

using command::UserChange;

// A record's key is this and the user's id. Its value is "CREATED_MS ROLES ROLES_IMPORTED KIND :HASH NAME".
constexpr std::string_view kUserPrefix = "user/";
constexpr const char* kLastUserKey = "last-user";

std::string user_key(const User& user) { return fmt::format("{}{}", kUserPrefix, user.id); }

Result<User> read_user(const std::string& id, const std::string& value) {
  std::istringstream fields(id + ' ' + value);
  User user;
  std::int64_t created_ms = 0;
  std::string packed;
  unsigned kind = 0;
  fields >> user.id >> created_ms >> packed >> user.roles_imported >> kind >> user.password.hash >> std::ws;
  std::optional<Roles> roles = Roles::unpack(packed);
  if (!std::getline(fields, user.name) || !roles || kind > std::to_underlying(Password::Kind::stock)) {
    return fail("the journal's record of user {} is damaged", quote(id));
  }
  user.created = instant(created_ms);
  user.roles = std::move(*roles);
  user.password = {static_cast<Password::Kind>(kind), user.password.hash.substr(1)};
  return user;
}

void store_user(Admission& admission, const User& user) {
  admission.store(
      {user_key(user), fmt::format("{} {} {:d} {} :{} {}", to_ms(user.created), user.roles.pack(), user.roles_imported,
                                   std::to_underlying(user.password.kind), user.password.hash, user.name)});
}

void journal_change(Admission& admission, const User& user, UserChange change) {
  const bool tells_roles = change == UserChange::added || change == UserChange::roles_set;
  const std::string roles = user.roles.text(admission.state());
  admission.submit([&](auto& builder) {
    return command::CreateChangeUserDirect(builder, user.name.c_str(), change, tells_roles ? roles.c_str() : nullptr);
  });
}

void save_user(Admission& admission, const User& user, UserChange change) {
  journal_change(admission, user, change);
  store_user(admission, user);
}

// What an import may replace: only what an import brought.
bool takes_roles(const User& user, const ImportedUser& from) { return user.roles_imported && user.roles != from.roles; }
bool takes_password(const User& user, const ImportedUser& from) {
  return user.password.kind != Password::Kind::own && user.password != from.password;
}

}  // namespace

std::string fold_name(std::string_view name) {
  std::string folded(name);
  for (char& letter : folded) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return folded;
}

Result<Users> Users::open(std::span<const SideRecord> records) {
  Users users;
  for (const SideRecord& record : records) {
    if (!record.value) continue;
    if (record.key == kLastUserKey && !(std::istringstream(*record.value) >> users.last_id_)) {
      return fail("the journal's record of the last user is damaged");
    }
    if (!record.key.starts_with(kUserPrefix)) continue;
    RETICK_LET(user, read_user(record.key.substr(kUserPrefix.size()), *record.value));
    users.keep(std::move(user));
  }
  // A salvage may have lost the record of the last.
  if (!users.users_.empty()) users.last_id_ = std::max(users.last_id_, users.names_by_id_.rbegin()->first);
  RETICK_LET(logins, Logins::open(records));
  users.logins_ = std::move(logins);
  return users;
}

const User* Users::named(std::string_view name) const {
  const auto found = users_.find(fold_name(name));
  return found != users_.end() ? &found->second : nullptr;
}

const User* Users::numbered(std::uint32_t id) const {
  const auto found = names_by_id_.find(id);
  return found != names_by_id_.end() ? &users_.at(found->second) : nullptr;
}

Admitted<> Users::check_new_name(std::string_view name) const {
  RETICK_TRY(check_name("name", name));
  if (const User* other = named(name)) return conflict("name", "a user named {} exists already", quote(other->name));
  if (users_.size() >= kUsersMax) return conflict("", "there are {} users, which is the limit", kUsersMax);
  return {};
}

Admitted<const User*> Users::add(Admission& admission, std::string_view name, Password password, Roles roles) {
  return insert(admission, {.name = std::string(name), .roles = std::move(roles), .password = std::move(password)});
}

void Users::set_roles(Admission& admission, const User& user, Roles roles) {
  if (user.roles == roles) return;
  changing(user).roles = std::move(roles);
  changing(user).roles_imported = false;
  save_user(admission, user, UserChange::roles_set);
}

void Users::set_password(Admission& admission, const User& user, Password password) {
  changing(user).password = std::move(password);
  save_user(admission, user, UserChange::password_set);
  logins_.end_all(admission, user.id);
}

void Users::remove(Admission& admission, const User& user) {
  journal_change(admission, user, UserChange::removed);
  admission.store({user_key(user), std::nullopt});
  logins_.end_all(admission, user.id);
  names_by_id_.erase(user.id);
  users_.erase(fold_name(user.name));
}

Admitted<UserImport> Users::plan_import(const ImportedUser& user) const {
  const User* known = named(user.name);
  if (known == nullptr) {
    RETICK_TRY(check_new_name(user.name));
    return UserImport::added;
  }
  if (takes_roles(*known, user) || takes_password(*known, user)) return UserImport::updated;
  return known->roles_imported ? UserImport::unchanged : UserImport::kept;
}

Admitted<UserImport> Users::import(Admission& admission, const ImportedUser& user) {
  RETICK_LET(plan, plan_import(user));
  if (plan == UserImport::added) {
    RETICK_TRY(
        insert(admission, {.name = user.name, .roles = user.roles, .password = user.password, .roles_imported = true}));
    return plan;
  }
  User& known = changing(*named(user.name));
  if (takes_roles(known, user)) {
    known.roles = user.roles;
    save_user(admission, known, UserChange::roles_set);
  }
  if (takes_password(known, user)) set_password(admission, known, user.password);
  return plan;
}

std::string Users::log_in(Admission& admission, const User& user, std::optional<Password> rehashed) {
  journal_change(admission, user, UserChange::logged_in);
  if (rehashed) {
    changing(user).password = std::move(*rehashed);
    store_user(admission, user);
  }
  return logins_.begin(admission, user.id);
}

void Users::log_out(Admission& admission, std::string_view cookie) {
  const User* user = authenticate(cookie, admission.now());
  if (user == nullptr) return;
  journal_change(admission, *user, UserChange::logged_out);
  logins_.end(admission, cookie);
}

const User* Users::authenticate(std::string_view cookie, Instant now) const {
  const std::optional<std::uint32_t> id = logins_.user_of(cookie, now);
  return id ? numbered(*id) : nullptr;
}

User& Users::changing(const User& user) { return users_.at(names_by_id_.at(user.id)); }

const User& Users::keep(User user) {
  std::string key = fold_name(user.name);
  names_by_id_.emplace(user.id, key);
  return users_.emplace(std::move(key), std::move(user)).first->second;
}

Admitted<const User*> Users::insert(Admission& admission, User user) {
  RETICK_TRY(check_new_name(user.name));
  user.id = ++last_id_;
  user.created = admission.now();
  save_user(admission, user, UserChange::added);
  admission.store({kLastUserKey, std::to_string(last_id_)});
  return &keep(std::move(user));
}

}  // namespace retick
