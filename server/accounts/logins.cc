#include "server/accounts/logins.h"

#include <algorithm>
#include <sstream>

#include "server/accounts/secrets.h"
#include "server/commands/admission.h"

namespace retick {
namespace {

// A record's key is this and the cookie's hash. Its value is "USER BEGAN_MS".
constexpr std::string_view kLoginPrefix = "login/";

std::string login_key(const std::string& hash) { return std::string(kLoginPrefix) + hash; }

}  // namespace

Result<Logins> Logins::open(std::span<const SideRecord> records) {
  Logins logins;
  for (const SideRecord& record : records) {
    if (!record.key.starts_with(kLoginPrefix) || !record.value) continue;
    std::istringstream fields(*record.value);
    Login login;
    std::int64_t began_ms = 0;
    if (!(fields >> login.user >> began_ms)) return fail("the journal's record of a login is damaged");
    login.used = login.began = instant(began_ms);
    logins.add(record.key.substr(kLoginPrefix.size()), login);
  }
  return logins;
}

std::string Logins::begin(Admission& admission, std::uint32_t user) {
  if (count(user) >= kPerUserMax) {
    const auto last_use = [&](const std::string& hash) { return by_hash_.at(hash).used; };
    erase(admission, std::string(*std::ranges::min_element(by_user_.at(user), {}, last_use)));
  }
  std::string cookie = new_secret("rtl_");
  const std::string hash = hash_of(cookie);
  admission.store({login_key(hash), fmt::format("{} {}", user, to_ms(admission.now()))});
  add(hash, {user, admission.now(), admission.now()});
  return cookie;
}

void Logins::end(Admission& admission, std::string_view cookie) { erase(admission, hash_of(cookie)); }

void Logins::end_all(Admission& admission, std::uint32_t user) {
  while (count(user) > 0) erase(admission, std::string(by_user_.at(user).front()));
}

std::optional<std::uint32_t> Logins::user_of(std::string_view cookie, Instant now) const {
  const auto found = by_hash_.find(hash_of(cookie));
  if (found == by_hash_.end() || now - found->second.began >= kLifetime) return std::nullopt;
  found->second.used = now;
  return found->second.user;
}

std::size_t Logins::count(std::uint32_t user) const {
  const auto found = by_user_.find(user);
  return found != by_user_.end() ? found->second.size() : 0;
}

void Logins::add(const std::string& hash, Login login) {
  by_user_[login.user].push_back(hash);
  by_hash_.emplace(hash, login);
}

void Logins::erase(Admission& admission, const std::string& hash) {
  const auto found = by_hash_.find(hash);
  RETICK_CHECK(found != by_hash_.end());
  admission.store({login_key(hash), std::nullopt});
  std::deque<std::string>& of_user = by_user_.at(found->second.user);
  of_user.erase(std::ranges::find(of_user, hash));
  if (of_user.empty()) by_user_.erase(found->second.user);
  by_hash_.erase(found);
}

}  // namespace retick
