// The Gateway as the real server has it: with its tokens, and with History on the workers.
#pragma once

#include <span>

#include "server/xxl/executors/gateway.h"

namespace retick {
class History;
class Tokens;
class Workers;
}  // namespace retick

namespace retick::xxl {

// Warns of each option that weakens the server.
void warn_of(const Options& options);

class Service final : private Keyring, private Archive {
 public:
  // All must outlive it but the Workers, which must not.
  Service(Scheduler& scheduler, http::Client& client, const Tokens& tokens, const History& history, Workers& workers,
          const Options& options);

  // In the turn of Scheduler::start(), with the journal's side records.
  void start(std::span<const SideRecord> records);
  Gateway& gateway() { return gateway_; }

 private:
  std::optional<std::string_view> secret_of(std::string_view account, GroupId group) const override;
  std::string_view account_for_typed(GroupId group) const override;
  void look_up(std::vector<RunId> runs, Archive::Done done) override;

  Scheduler& scheduler_;
  const Tokens& tokens_;
  const History& history_;
  Workers& workers_;
  const Options& options_;
  Gateway gateway_;
};

}  // namespace retick::xxl
