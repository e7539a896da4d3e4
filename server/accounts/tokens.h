// Named bearer tokens. Only their hashes are stored, as side records; events hold only their names.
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
#include "server/commands/refusal.h"

namespace retick {

class Admission;
class Scheduler;

struct Token {
  std::string name;
  GroupId group{};  // A token with a group can connect that group's executors and do nothing else.
  Instant created;
  std::string hash;

  bool is_admin() const { return group == GroupId::none; }
};

struct IssuedToken {
  std::string name;
  std::string secret;
};

class Tokens {
 public:
  using ByName = std::map<std::string, Token, std::less<>>;

  // Loads the tokens among the journal's side `records`, and makes sure that the two token files in `data` hold valid
  // ones. Call it after prepare_journal(). The files are good once what it submitted is durable.
  static Result<Tokens> open(Scheduler& scheduler, std::span<const SideRecord> records,
                             const std::filesystem::path& data);

  // Null unless `secret` is that of a token.
  const Token* authenticate(std::string_view secret) const;
  const ByName& all() const { return tokens_; }

  Admitted<IssuedToken> issue_admin(Admission& admission, const std::string& name);
  // Under a name that no token has had.
  IssuedToken issue_executor(Admission& admission, GroupId group);

  // The caller hangs up on the executors that used a revoked token.
  Admitted<> revoke(Admission& admission, const std::string& name);
  // Returns their names.
  std::vector<std::string> revoke_all(Admission& admission, GroupId group);

 private:
  Result<> ensure_file(Admission& admission, const std::filesystem::path& file, const std::string& name, GroupId group);
  void add(Token token);
  void store(Admission& admission, const IssuedToken& issued, GroupId group);
  void erase(Admission& admission, const std::string& name);

  ByName tokens_;
  std::map<std::string, std::string, std::less<>> names_by_hash_;
};

}  // namespace retick
