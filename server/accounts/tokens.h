// Named tokens, as side records; events hold only their names. Only a hash of the secret is stored, but for a token of
// an XXL-JOB group, which the server must present to its executors.
// Call it from the Scheduler's thread, and show a new secret only through Scheduler::when_durable().
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "journal/log.h"
#include "server/accounts/roles.h"

namespace retick {

class Admission;
class Scheduler;

struct Token {
  std::string name;
  GroupId group{};  // A token with a group can connect that group's executors and do nothing else.
  Instant created;
  std::string hash;
  Roles roles;         // Of a token without a group.
  std::string secret;  // Of a token of an XXL-JOB group, which opens nothing in our own API.

  bool is_admin() const { return roles.is_admin(); }
  bool is_xxl() const { return !secret.empty(); }
};

struct IssuedToken {
  std::string name;
  std::string secret;
};

class Tokens {
 public:
  using ByName = std::map<std::string, Token, std::less<>>;

  Tokens() = default;
  Tokens(Tokens&&) = default;
  Tokens& operator=(Tokens&&) = default;

  // Loads the tokens among the journal's side `records`, and makes sure that the two token files in `data` hold valid
  // ones. Call it after prepare_journal(). The files are good once what it submitted is durable.
  static Result<Tokens> open(Scheduler& scheduler, std::span<const SideRecord> records,
                             const std::filesystem::path& data);

  // Null unless `secret` is that of a token of our own API.
  const Token* authenticate(std::string_view secret) const;
  // The tokens of XXL-JOB groups that have this secret. The time that it takes says nothing about a near miss.
  std::span<const Token* const> authenticate_xxl(std::string_view secret) const;
  // Those of one XXL-JOB group, the oldest first. Like each pointer here, good until the next change.
  std::span<const Token* const> of_xxl_group(GroupId group) const;
  const Token* named(std::string_view name) const;
  const ByName& all() const { return tokens_; }

  Admitted<IssuedToken> issue(Admission& admission, const std::string& name, Roles roles);
  // Under a name that no token has had. For a group of either kind.
  IssuedToken issue_executor(Admission& admission, GroupId group);
  // For an XXL-JOB group, with a secret that a person chose. If the group has such a token already, returns that one.
  Admitted<IssuedToken> issue_xxl(Admission& admission, GroupId group, const std::string& secret);

  // The caller hangs up on the executors that used a revoked token.
  Admitted<> revoke(Admission& admission, const std::string& name);
  // Returns their names.
  std::vector<std::string> revoke_all(Admission& admission, GroupId group);

 private:
  Result<> ensure_file(Admission& admission, const std::filesystem::path& file, const std::string& name, GroupId group);
  void add(Token token);
  IssuedToken issue_for_group(Admission& admission, GroupId group, std::string secret);
  void store(Admission& admission, const IssuedToken& issued, GroupId group, Roles roles = {});
  void erase(Admission& admission, const std::string& name);

  ByName tokens_;
  std::map<std::string, std::string, std::less<>> names_by_hash_;
  std::map<std::string, std::vector<const Token*>> xxl_by_blind_;
  std::map<GroupId, std::vector<const Token*>> xxl_by_group_;
};

}  // namespace retick
