// One authorised request, from its route to its answer.
//
// A step is a function that either returns a refusal, which is sent at once, or sees to the answer: by replying, or
// by handing work to a worker with the step that follows it. Every reply waits until the state is durable.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/accounts/tokens.h"
#include "server/api/caller.h"
#include "server/api/json_input.h"
#include "server/commands/admission.h"
#include "server/commands/start_up.h"
#include "transport/http/server.h"

namespace retick {
class ExecutorSessions;
class History;
class ReplayDesk;
class Users;
class Workers;
struct QueryError;
namespace xxl_import {
class Desk;
}
namespace xxl {
class Gateway;
struct Options;
}  // namespace xxl
}  // namespace retick

namespace retick::api {

// A family of routes, with its own credential and its own way to read requests and to refuse them.
enum class Front : std::uint8_t {
  api,           // Ours. A bearer token; JSON in Call::body.
  xxl_admin,     // A login's cookie; the query and the form in Call::form.
  xxl_job_api,   // A group's own token, as its operator; the members of a JSON object, as text, in Call::form.
  xxl_executor,  // That token, the fleet's or none; the handler reads the request's body itself.
};

class PasswordDesk;
struct Route;

struct Services {
  Scheduler& scheduler;
  ExecutorSessions& sessions;
  retick::xxl::Gateway& gateway;
  Tokens& tokens;
  Users& users;
  PasswordDesk& passwords;
  History& history;  // Of all groups. ask_history() confines it to the caller's.
  Loop& loop;
  Workers& workers;  // For questions to the history, which may take long.
  Workers& chores;   // For large bodies and answers, which must not wait behind those.
  ReplayDesk& replay;
  xxl_import::Desk& imports;
  const retick::xxl::Options& xxl;
  ZoneNames missing_zones;
  Instant started;
};

// Part of an answer. It holds its own copy of what it shows, so that any thread can write it later.
struct Shown {
  std::move_only_function<json::object() const> write;
  std::size_t weight = 0;  // About how many bytes of users' text it has.
};

Shown shown(json::object object);

// Problem details, or XXL-JOB's envelope with HTTP 200 and code 500.
http::Response refusal_in(Front front, int status, std::string_view detail, const http::Pairs& members = {});
http::Response json_response(int status, std::string body);

class Call : public std::enable_shared_from_this<Call> {
 public:
  using Step = std::move_only_function<Admitted<>(Call&)>;
  using Work = std::move_only_function<Step(Call&)>;

  // Less input or output than this is handled on the loop.
  static constexpr std::size_t kLightBytes = 16 << 10;

  Services& services;
  const Route& route;
  http::Request request;
  http::Responder responder;
  Caller caller;
  std::vector<std::string> names;  // What the path has at the route's wildcards.
  std::optional<json::value> body;
  http::Pairs form;
  bool input_read = false;             // From then on, the route can tell which group the request is about.
  std::optional<Admission> admission;  // During each step of a request that changes state.

  Call(Services& all, const Route& row, http::Request asked, http::Responder answerer)
      : services(all), route(row), request(std::move(asked)), responder(std::move(answerer)) {}

  const State& state() const { return services.scheduler.state(); }
  bool has_heavy_body() const { return request.body.size() >= kLightBytes; }
  Admitted<Fields> fields(std::initializer_list<std::string_view> keys) const { return Fields::of(*body, keys); }

  // Refuses instead if the caller no longer has the right.
  void run(Step step);
  // Calls `work`, among the chores if it is `heavy`, and then runs the step that it returns. Of the Call, `work` may
  // use only the request, its names, body, form and caller, and the History.
  Admitted<> prepare(bool heavy, Work work);
  Admitted<> prepare_on(Workers& workers, Work work);

  Admitted<> reply(http::Response response);
  Admitted<> reply(int status, Shown item);
  // Writes `open`, the items with commas between them, and `close`.
  Admitted<> reply(int status, std::string open, std::vector<Shown> items, std::string close);
  // Answers at once, in the way of the route's front.
  Admitted<> refuse(int status, std::string_view detail) const;
  Admitted<> refuse(const QueryError& error) const;

 private:
  void send(http::Response response) const;
  void refuse(const Refusal& refusal) const;
};

}  // namespace retick::api
