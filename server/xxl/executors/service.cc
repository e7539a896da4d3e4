#include "server/xxl/executors/service.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "history/history.h"
#include "server/accounts/secrets.h"
#include "server/accounts/tokens.h"
#include "transport/workers.h"

namespace retick::xxl {
namespace {

// Tells the next start whether the shared token is still the one that the executors registered with.
constexpr std::string_view kFingerprintKey = "xxl/shared-token";

}  // namespace

void warn_of(const Options& options) {
  if (options.no_token) {
    spdlog::warn(
        "--xxl-no-token: anyone who can reach this port can pose as an XXL-JOB executor, and so receive "
        "runs and report results");
  }
  if (options.token == "default_token") {
    spdlog::warn("the XXL-JOB token is the stock one, which everyone knows; give the fleet one of its own");
  }
  if (!options.trust.verify) {
    spdlog::warn("--xxl-insecure: anyone on the path to an https executor can read its token and alter its runs");
  }
}

Service::Service(Scheduler& scheduler, http::Client& client, const Tokens& tokens, const History& history,
                 Workers& workers, const Options& options)
    : scheduler_(scheduler),
      tokens_(tokens),
      history_(history),
      workers_(workers),
      options_(options),
      gateway_(scheduler, system_clock(), client, *this, *this, options) {}

void Service::start(std::span<const SideRecord> records) {
  std::optional<std::string> fingerprint;
  if (!options_.token.empty()) fingerprint = hash_of(fmt::format("{} {}", scheduler_.state().journal, options_.token));
  const auto stored = std::ranges::find(records, kFingerprintKey, &SideRecord::key);
  std::vector<std::string_view> former_accounts;
  if (fingerprint != (stored != records.end() ? stored->value : std::nullopt)) {
    scheduler_.store({std::string(kFingerprintKey), fingerprint});
    former_accounts.push_back(kSharedTokenAccount);
  }
  if (!options_.no_token) former_accounts.push_back(kNoTokenAccount);
  gateway_.start(former_accounts);
}

std::optional<std::string_view> Service::secret_of(std::string_view account, GroupId group) const {
  if (account == kNoTokenAccount) return "";
  if (account == kSharedTokenAccount && !options_.token.empty()) return options_.token;
  const Token* token = tokens_.named(account);
  if (token == nullptr || !token->is_xxl() || token->group != group) return std::nullopt;
  return token->secret;
}

std::string_view Service::account_for_typed(GroupId group) const {
  if (const auto own = tokens_.of_xxl_group(group); !own.empty()) return own.back()->name;
  return options_.token.empty() ? kNoTokenAccount : kSharedTokenAccount;
}

void Service::look_up(std::vector<RunId> runs, Archive::Done done) {
  const auto then = std::make_shared<Archive::Done>(std::move(done));
  const bool taken = workers_.submit(
      [this, runs = std::move(runs)]() -> Result<std::vector<SentRun>> {
        Answer<std::vector<SentRun>> found = history_.sent_runs(runs);
        if (!found) return fail("{}", found.error().message);
        return std::move(*found);
      },
      [then](Result<std::vector<SentRun>>&& found) { (*then)(std::move(found)); });
  if (!taken) (*then)(fail("the server has too many slow requests; try again"));
}

}  // namespace retick::xxl
