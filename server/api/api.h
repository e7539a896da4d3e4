// The HTTP API, as docs/api.md describes it, and XXL-JOB's endpoints beside it.
//
// Every answer that shows or changes state leaves only once that state is durable. Slow work runs on the Workers.
// Call it on the loop thread. Destroy the Workers before it, and it before all else that it was given.
#pragma once

#include <memory>
#include <optional>

#include "server/commands/start_up.h"
#include "transport/http/server.h"

namespace retick {

class ExecutorSessions;
class History;
class Journal;
class ReplayDesk;
class Tokens;
class Users;
class Workers;

namespace api {
class PasswordDesk;
struct Services;
}  // namespace api
namespace xxl {
class Gateway;
struct Options;
}  // namespace xxl
namespace xxl_import {
class Desk;
}

class Api {
 public:
  // `missing_zones` is what prepare_journal() returned.
  Api(Scheduler& scheduler, ExecutorSessions& sessions, xxl::Gateway& gateway, Tokens& tokens, Users& users,
      History& history, Loop& loop, Workers& workers, ZoneNames missing_zones, const Journal& journal,
      const xxl::Options& xxl_options);
  ~Api();

  // For http::ServerOptions::screen: refuses a request that has no route or no right to it, before its body is read.
  std::optional<http::Response> screen(const http::Request& request) const;
  // For http::ServerOptions::handler.
  void handle(http::Request request, http::Responder responder);

 private:
  std::unique_ptr<ReplayDesk> replay_;
  std::unique_ptr<xxl_import::Desk> imports_;
  std::unique_ptr<Workers> chores_;
  std::unique_ptr<api::PasswordDesk> passwords_;
  std::unique_ptr<api::Services> services_;
};

}  // namespace retick
