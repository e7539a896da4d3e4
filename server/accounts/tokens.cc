#include "server/accounts/tokens.h"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "base/utf8.h"
#include "server/accounts/secrets.h"
#include "server/accounts/users.h"
#include "server/commands/admission.h"
#include "server/commands/start_up.h"
#include "server/commands/values.h"
#include "server/data_folder.h"

namespace retick {
namespace {

// A record's key is this and the token's name. Its value is "HASH GROUP CREATED_MS ROLES SECRET", of which the first
// release wrote only three: a token without a group was then an admin.
constexpr std::string_view kKeyPrefix = "token/";
// The names of the tokens in the data folder's files.
constexpr const char* kAdminName = "admin";
constexpr const char* kExecutorName = "executor";

constexpr std::string_view kSecretPrefix = "rtk_";
constexpr std::string_view kFleetPrefix = "xxl:";
constexpr std::size_t kChosenSecretSizeMax = 1'024;

std::string key_of(std::string_view name) { return fmt::format("{}{}", kKeyPrefix, name); }

Result<Token> read_record(std::string name, const std::string& value) {
  std::istringstream fields(value);
  std::string hash;
  std::uint32_t group = 0;
  std::int64_t created_ms = 0;
  const bool whole = static_cast<bool>(fields >> hash >> group >> created_ms);
  std::optional<Roles> roles = group == 0 ? Roles::all() : Roles();
  if (std::string word; fields >> word) roles = Roles::unpack(word);
  if (!whole || !roles) return fail("the journal's record of token {} is damaged", quote(name));
  std::string secret;
  std::getline(fields >> std::ws, secret);
  return Token{std::move(name), GroupId{group}, instant(created_ms), std::move(hash), *roles, std::move(secret)};
}

template <typename Key>
std::span<const Token* const> listed(const std::map<Key, std::vector<const Token*>>& index, const Key& key) {
  const auto found = index.find(key);
  return found != index.end() ? std::span(found->second) : std::span<const Token* const>();
}

template <typename Key>
void unlist(std::map<Key, std::vector<const Token*>>& index, const Key& key, const Token* token) {
  std::erase(index.at(key), token);
  if (index.at(key).empty()) index.erase(key);
}

}  // namespace

Result<Tokens> Tokens::open(Scheduler& scheduler, std::span<const SideRecord> records,
                            const std::filesystem::path& data) {
  Tokens tokens;
  for (const SideRecord& record : records) {
    if (!record.key.starts_with(kKeyPrefix) || !record.value) continue;
    RETICK_LET(token, read_record(record.key.substr(kKeyPrefix.size()), *record.value));
    tokens.add(std::move(token));
  }
  Admission admission(scheduler, {});
  const Group* group = admission.state().find_group(kDefaultGroup);
  RETICK_CHECK(group != nullptr);
  RETICK_TRY(tokens.ensure_file(admission, admin_token_file(data), kAdminName, GroupId::none));
  RETICK_TRY(tokens.ensure_file(admission, executor_token_file(data), kExecutorName, group->id));
  return tokens;
}

// The file is written before its token is committed. A kill between the two leaves a file that is stale, which the
// next start replaces.
Result<> Tokens::ensure_file(Admission& admission, const std::filesystem::path& file, const std::string& name,
                             GroupId group) {
  if (const auto text = read_file(file)) {
    const Token* token = authenticate(boost::algorithm::trim_copy(*text));
    if (token != nullptr && token->group == group && token->is_admin() == (group == GroupId::none)) {
      // A copied folder may have lost the mode. If the file is another user's, its mode is theirs to choose.
      std::error_code ignored;
      permissions(file, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, ignored);
      return {};
    }
  }
  const IssuedToken issued{name, new_secret(kSecretPrefix)};
  RETICK_TRY(replace_file(file, issued.secret + '\n'));
  if (tokens_.contains(name)) erase(admission, name);
  store(admission, issued, group, group == GroupId::none ? Roles::all() : Roles());
  return {};
}

const Token* Tokens::authenticate(std::string_view secret) const {
  const auto found = names_by_hash_.find(hash_of(secret));
  return found != names_by_hash_.end() ? &tokens_.at(found->second) : nullptr;
}

std::span<const Token* const> Tokens::authenticate_xxl(std::string_view secret) const {
  return listed(xxl_by_blind_, blind(secret));
}

std::span<const Token* const> Tokens::of_xxl_group(GroupId group) const { return listed(xxl_by_group_, group); }

const Token* Tokens::named(std::string_view name) const {
  const auto found = tokens_.find(name);
  return found != tokens_.end() ? &found->second : nullptr;
}

Admitted<IssuedToken> Tokens::issue(Admission& admission, const std::string& name, Roles roles) {
  RETICK_TRY(check_name("name", name));
  if (name.starts_with(kUserAccountPrefix) || name.starts_with(kFleetPrefix)) {
    return invalid("name", "must not begin with {} or {}, which the audit trail keeps for users and XXL-JOB executors",
                   quote(kUserAccountPrefix), quote(kFleetPrefix));
  }
  if (tokens_.contains(name)) return conflict("name", "a token named {} exists already", quote(name));
  if (name == kAdminName || name == kExecutorName) {
    return conflict("name", "{} is kept for the token in the data folder, which the next start issues", quote(name));
  }
  IssuedToken issued{name, new_secret(kSecretPrefix)};
  store(admission, issued, GroupId::none, std::move(roles));
  return issued;
}

IssuedToken Tokens::issue_executor(Admission& admission, GroupId group) {
  return issue_for_group(admission, group, new_secret(kSecretPrefix));
}

Admitted<IssuedToken> Tokens::issue_xxl(Admission& admission, GroupId group, const std::string& secret) {
  RETICK_CHECK(admission.state().groups[group].xxl != nullptr);
  RETICK_TRY(check_size("token", secret, kChosenSecretSizeMax));
  if (secret.empty() || printable(secret) != secret || boost::algorithm::trim_copy(secret) != secret) {
    return invalid("token", "must be text that fits an HTTP header, with no blank at either end");
  }
  for (const Token* token : authenticate_xxl(secret)) {
    if (token->group == group) return IssuedToken{token->name, secret};
  }
  return issue_for_group(admission, group, secret);
}

IssuedToken Tokens::issue_for_group(Admission& admission, GroupId group, std::string secret) {
  const State& state = admission.state();
  IssuedToken issued{.secret = std::move(secret)};
  for (Seq number = state.seq + 1; issued.name.empty() || tokens_.contains(issued.name); ++number) {
    issued.name = fmt::format("{}-{}-{}", kExecutorName, state.groups[group].name, number);
  }
  store(admission, issued, group);
  return issued;
}

Admitted<> Tokens::revoke(Admission& admission, const std::string& name) {
  const auto found = tokens_.find(name);
  if (found == tokens_.end()) return not_found("there is no token named {}", quote(name));
  const auto is_admin = [](const auto& entry) { return entry.second.is_admin(); };
  if (is_admin(*found) && std::ranges::count_if(tokens_, is_admin) == 1) {
    return conflict("", "{} is the last admin token; add another before revoking it", quote(name));
  }
  erase(admission, name);
  return {};
}

std::vector<std::string> Tokens::revoke_all(Admission& admission, GroupId group) {
  std::vector<std::string> names;
  for (const auto& [name, token] : tokens_) {
    if (token.group == group) names.push_back(name);
  }
  for (const std::string& name : names) erase(admission, name);
  return names;
}

void Tokens::add(Token token) {
  std::string name = token.name;
  const Token& kept = tokens_.emplace(std::move(name), std::move(token)).first->second;
  if (!kept.is_xxl()) {
    names_by_hash_.emplace(kept.hash, kept.name);
    return;
  }
  xxl_by_blind_[blind(kept.secret)].push_back(&kept);
  auto& of_group = xxl_by_group_[kept.group];
  of_group.insert(std::ranges::upper_bound(of_group, kept.created, {}, &Token::created), &kept);
}

void Tokens::store(Admission& admission, const IssuedToken& issued, GroupId group, Roles roles) {
  const bool is_xxl = group != GroupId::none && admission.state().groups[group].xxl;
  Token token{
      issued.name, group, admission.now(), hash_of(issued.secret), std::move(roles), is_xxl ? issued.secret : ""};
  const std::string granted = token.roles.text(admission.state());
  admission.submit([&](auto& builder) {
    return command::CreateIssueTokenDirect(builder, token.name.c_str(), group,
                                           granted.empty() ? nullptr : granted.c_str());
  });
  admission.store({key_of(token.name), fmt::format("{} {} {} {} {}", token.hash, std::to_underlying(group),
                                                   to_ms(token.created), token.roles.pack(), token.secret)});
  add(std::move(token));
}

void Tokens::erase(Admission& admission, const std::string& name) {
  admission.submit([&](auto& builder) { return command::CreateRevokeTokenDirect(builder, name.c_str()); });
  admission.store({key_of(name), std::nullopt});
  const auto found = tokens_.find(name);
  const Token& token = found->second;
  if (token.is_xxl()) {
    unlist(xxl_by_blind_, blind(token.secret), &token);
    unlist(xxl_by_group_, token.group, &token);
  } else {
    names_by_hash_.erase(token.hash);
  }
  tokens_.erase(found);
}

}  // namespace retick
