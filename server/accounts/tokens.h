// Named bearer tokens. Only their hashes are stored, as side records; events hold only their names.
// Call it from the Scheduler's thread, and show a new secret only through Scheduler::when_durable().
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "journal/log.h"
#include "server/commands/refusal.h"

namespace retick {

class Scheduler;

struct Token {
  std::string name;
  GroupId group{};  // A token with a group can connect that group's executors and do nothing else.
  Instant created;
  std::string hash;

  bool is_admin() const { return group == GroupId::none; }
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

  // Returns the secret. `account` is who asked.
  Admitted<std::string> issue(std::string_view account, const std::string& name, GroupId group);
  // The caller hangs up on the executors that used it.
  Admitted<> revoke(std::string_view account, const std::string& name);

 private:
  explicit Tokens(Scheduler& scheduler) : scheduler_(&scheduler) {}

  Result<> ensure_file(const std::filesystem::path& file, const std::string& name, GroupId group);
  void add(Token token);
  void store(std::string_view account, const std::string& name, GroupId group, std::string_view secret);
  void erase(std::string_view account, const std::string& name);

  Scheduler* scheduler_;
  ByName tokens_;
  std::map<std::string, std::string, std::less<>> names_by_hash_;
};

}  // namespace retick
