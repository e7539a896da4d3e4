#include "server/api/call.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "history/query.h"
#include "transport/workers.h"

namespace retick::api {
namespace {

constexpr std::size_t kItemBytes = 256;  // About what an item takes besides its users' text.

int status_of(Refusal::Kind kind, bool has_body) {
  if (kind == Refusal::Kind::invalid) return has_body ? 422 : 400;
  return kind == Refusal::Kind::not_found ? 404 : 409;
}

http::Response problem(int status, std::string_view detail) {
  http::Response response = http::problem_response(status, detail);
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace

Shown shown(json::object object) {
  return {[object = std::move(object)] { return object; }};
}

const Token* authenticate(const Tokens& tokens, const http::Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view header = request.header("Authorization").value_or("");
  if (!boost::algorithm::istarts_with(header, kScheme)) return nullptr;
  return tokens.authenticate(header.substr(std::min(header.size(), header.find_first_not_of(' ', kScheme.size()))));
}

http::Response unauthorised(const http::Request& request) {
  const bool offered = request.header("Authorization").has_value();
  http::Response response = http::problem_response(
      401, offered ? "the bearer token is not valid: it may be mistyped, revoked or another server's"
                   : "send a token as \"Authorization: Bearer TOKEN\"; the first is in admin.token in the data folder");
  response.headers.emplace_back(
      "WWW-Authenticate", offered ? R"(Bearer realm="retick", error="invalid_token")" : R"(Bearer realm="retick")");
  return response;
}

http::Response json_response(int status, std::string body) {
  return {.status = status, .content_type = "application/json", .body = std::move(body)};
}

void Call::run(Step step) {
  if (writes()) {
    // Either may have changed while a worker had the request.
    if (authenticate(services.tokens, request) == nullptr) return responder.respond(unauthorised(request));
    if (!services.scheduler.accepting()) {
      return responder.respond(
          problem(503, "the server is stopping, or its journal is behind; nothing was changed, so try again"));
    }
    admission.emplace(services.scheduler, token.name);
  }
  const Admitted<> outcome = step(*this);
  admission.reset();
  if (!outcome) refuse(outcome.error());
}

Admitted<> Call::prepare(bool heavy, Work work) {
  return heavy ? prepare_on(services.workers, std::move(work)) : work(*this)(*this);
}

Admitted<> Call::prepare_on(Workers& workers, Work work) {
  const auto self = shared_from_this();
  const bool taken = workers.submit([self, work = std::move(work)]() mutable { return work(*self); },
                                    [self](Step step) { self->run(std::move(step)); });
  return taken ? Admitted<>() : refuse(503, "the server has too many slow requests; nothing was changed, so try again");
}

void Call::send(http::Response response) const {
  response.headers.emplace_back("Cache-Control", "no-store");
  services.scheduler.when_durable([to = responder, response = std::move(response)] { to.respond(response); });
}

Admitted<> Call::reply(http::Response response) {
  send(std::move(response));
  return {};
}

Admitted<> Call::reply(int status, Shown item) {
  std::vector<Shown> items;
  items.push_back(std::move(item));
  return reply(status, "", std::move(items), "");
}

Admitted<> Call::reply(int status, std::string open, std::vector<Shown> items, std::string close) {
  std::size_t bytes = 0;
  for (const Shown& item : items) bytes += kItemBytes + item.weight;
  const auto write = [status, open = std::move(open), close = std::move(close),
                      pending = std::make_shared<std::vector<Shown>>(std::move(items))] {
    std::string text = open;
    std::string_view comma;
    for (const Shown& item : std::exchange(*pending, {})) {
      text.append(std::exchange(comma, ",")).append(json::serialize(item.write()));
    }
    return json_response(status, std::move(text.append(close).append("\n")));
  };
  const auto then = [self = shared_from_this()](http::Response response) { self->send(std::move(response)); };
  // The change has been made by now, so busy workers are no reason to refuse.
  if (bytes < kLightBytes || !services.workers.submit(write, then)) send(write());
  return {};
}

Admitted<> Call::refuse(int status, std::string_view detail) const {
  responder.respond(problem(status, detail));
  return {};
}

Admitted<> Call::refuse(const QueryError& error) const {
  if (error.kind == QueryError::Kind::bad_field) return invalid(error.field, "{}", error.message);
  if (error.kind == QueryError::Kind::not_found) return not_found("{}", error.message);
  if (error.kind == QueryError::Kind::not_kept) return refuse(410, error.message);
  return refuse(error.kind == QueryError::Kind::stopped ? 503 : 500, error.message);
}

void Call::refuse(const Refusal& refusal) const {
  http::Pairs members;
  if (!refusal.field.empty()) members.emplace_back("field", refusal.field);
  http::Response response = http::problem_response(status_of(refusal.kind, body.has_value()), refusal.text(), members);
  if (refusal.index) {
    json::value problem = json::parse(response.body);
    problem.as_object()["index"] = *refusal.index;
    response.body = json::serialize(problem);
  }
  responder.respond(response);
}

}  // namespace retick::api
