#include "server/accounts/tokens.h"

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <sodium.h>

#include <array>
#include <sstream>

#include "base/files.h"
#include "base/random.h"
#include "server/commands/admission.h"
#include "server/commands/start_up.h"
#include "server/commands/values.h"
#include "server/data_folder.h"

namespace retick {
namespace {

// A record's key is this and the token's name. Its value is "HASH GROUP CREATED_MS".
constexpr std::string_view kKeyPrefix = "token/";
// The names of the tokens in the data folder's files.
constexpr const char* kAdminName = "admin";
constexpr const char* kExecutorName = "executor";

using Block = std::array<std::uint8_t, 32>;

std::string hex(const Block& bytes) {
  std::array<char, 2 * sizeof(Block) + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), bytes.data(), bytes.size());
}

// The prefix lets scanners for leaked secrets know one.
std::string new_secret() {
  Block bytes;
  fill_random(bytes);
  return "rtk_" + hex(bytes);
}

// A secret has 256 random bits, so a fast hash is enough, and the time of a look-up by hash gives nothing away.
std::string hash_of(std::string_view secret) {
  Block hash;
  crypto_hash_sha256(hash.data(), as_bytes(secret).data(), secret.size());
  return hex(hash);
}

std::string key_of(std::string_view name) { return fmt::format("{}{}", kKeyPrefix, name); }

Result<Token> read_record(std::string name, const std::string& value) {
  std::istringstream fields(value);
  std::string hash;
  std::uint32_t group = 0;
  std::int64_t created_ms = 0;
  if (!(fields >> hash >> group >> created_ms)) return fail("the journal's record of token {} is damaged", quote(name));
  return Token{std::move(name), GroupId{group}, instant(created_ms), std::move(hash)};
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
    if (token != nullptr && token->group == group) {
      // A copied folder may have lost the mode. If the file is another user's, its mode is theirs to choose.
      std::error_code ignored;
      permissions(file, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, ignored);
      return {};
    }
  }
  const IssuedToken issued{name, new_secret()};
  RETICK_TRY(replace_file(file, issued.secret + '\n'));
  if (tokens_.contains(name)) erase(admission, name);
  store(admission, issued, group);
  return {};
}

const Token* Tokens::authenticate(std::string_view secret) const {
  const auto found = names_by_hash_.find(hash_of(secret));
  return found != names_by_hash_.end() ? &tokens_.at(found->second) : nullptr;
}

Admitted<IssuedToken> Tokens::issue_admin(Admission& admission, const std::string& name) {
  RETICK_TRY(check_name("name", name));
  if (tokens_.contains(name)) return conflict("name", "a token named {} exists already", quote(name));
  if (name == kAdminName || name == kExecutorName) {
    return conflict("name", "{} is kept for the token in the data folder, which the next start issues", quote(name));
  }
  IssuedToken issued{name, new_secret()};
  store(admission, issued, GroupId::none);
  return issued;
}

IssuedToken Tokens::issue_executor(Admission& admission, GroupId group) {
  const State& state = admission.state();
  IssuedToken issued{.secret = new_secret()};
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
  names_by_hash_.emplace(token.hash, token.name);
  std::string name = token.name;
  tokens_.emplace(std::move(name), std::move(token));
}

void Tokens::store(Admission& admission, const IssuedToken& issued, GroupId group) {
  Token token{issued.name, group, admission.now(), hash_of(issued.secret)};
  admission.submit([&](auto& builder) { return command::CreateIssueTokenDirect(builder, token.name.c_str(), group); });
  admission.store(
      {key_of(token.name), fmt::format("{} {} {}", token.hash, std::to_underlying(group), to_ms(token.created))});
  add(std::move(token));
}

void Tokens::erase(Admission& admission, const std::string& name) {
  admission.submit([&](auto& builder) { return command::CreateRevokeTokenDirect(builder, name.c_str()); });
  admission.store({key_of(name), std::nullopt});
  names_by_hash_.erase(tokens_.at(name).hash);
  tokens_.erase(name);
}

}  // namespace retick
