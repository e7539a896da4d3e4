// All that the XXL-JOB gateway sees beside the scheduler: the network, one shared token, and the journal's past.
#pragma once

#include <deque>

#include "server/xxl/executors/gateway.h"
#include "tests/simulator/checks/checker.h"
#include "tests/simulator/nodes/process.h"
#include "transport/http/client.h"

namespace retick::sim {

class XxlNode;

// Its name, and that of its app.
inline constexpr const char* kXxlGroup = "xxl";

std::uint64_t number_in_json(std::string_view body, std::string_view key);

class XxlSurroundings final : public http::Client, public xxl::Keyring, public xxl::Archive {
 public:
  XxlSurroundings(Stage& stage, Checker& checker, Process& server)
      : stage_(stage), checker_(checker), server_(server) {}

  void add(XxlNode& node) { nodes_.push_back(&node); }

 private:
  class Connections;

  std::unique_ptr<http::Pool> open(const ServerUrl& url, http::Pool::Owner& owner,
                                   const http::PoolLimits& limits) override;
  std::optional<std::string_view> secret_of(std::string_view account, GroupId group) const override;
  std::string_view account_for_typed(GroupId /*group*/) const override { return xxl::kSharedTokenAccount; }
  void look_up(std::vector<RunId> runs, Done done) override;

  Stage& stage_;
  Checker& checker_;
  Process& server_;
  std::vector<XxlNode*> nodes_;
};

}  // namespace retick::sim
