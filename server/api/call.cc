#include "server/api/call.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/utf8.h"
#include "history/query.h"
#include "server/api/access.h"
#include "server/api/xxl_front.h"
#include "transport/workers.h"

namespace retick::api {
namespace {

constexpr std::size_t kItemBytes = 256;  // About what an item takes besides its users' text.

int status_of(Refusal::Kind kind, bool has_body) {
  if (kind == Refusal::Kind::invalid) return has_body ? 422 : 400;
  if (kind == Refusal::Kind::forbidden) return 403;
  return kind == Refusal::Kind::not_found ? 404 : 409;
}

// Some executors never repeat a result, and each has only so many requests under way, so a slow disk refuses none.
bool takes_changes(const Scheduler& scheduler, Front front) {
  return front == Front::xxl_executor ? !scheduler.ended() : scheduler.accepting();
}

}  // namespace

Shown shown(json::object object) {
  return {[object = std::move(object)] { return object; }};
}

http::Response refusal_in(Front front, int status, std::string_view detail, const http::Pairs& members) {
  if (front != Front::api) return xxl::envelope(500, json::string(to_utf8(detail)));
  http::Response response = http::problem_response(status, detail, members);
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

http::Response json_response(int status, std::string body) {
  return {.status = status, .content_type = "application/json", .body = std::move(body)};
}

void Call::run(Step step) {
  // The credential, its roles and the job's group may all have changed while a worker had the request.
  auto admitted = admit_caller(services, route, request);
  if (!admitted) return responder.respond(admitted.error());
  caller = std::move(*admitted);
  if (route.writes()) {
    if (!takes_changes(services.scheduler, route.front)) {
      return responder.respond(refusal_in(
          route.front, 503, "the server is stopping, or its journal is behind; nothing was changed, so try again"));
    }
    admission.emplace(services.scheduler, caller.account, caller.roles);
  }
  Admitted<> outcome = input_read ? check_right(*this) : Admitted<>();
  if (outcome) outcome = step(*this);
  admission.reset();
  if (!outcome) refuse(outcome.error());
}

Admitted<> Call::prepare(bool heavy, Work work) {
  return heavy ? prepare_on(services.chores, std::move(work)) : work(*this)(*this);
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
  if (bytes < kLightBytes || !services.chores.submit(write, then)) send(write());
  return {};
}

Admitted<> Call::refuse(int status, std::string_view detail) const {
  responder.respond(refusal_in(route.front, status, detail));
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
  http::Response response = refusal_in(route.front, status_of(refusal.kind, body.has_value()), refusal.text(), members);
  if (refusal.index && route.front == Front::api) {
    json::value problem = json::parse(response.body);
    problem.as_object()["index"] = *refusal.index;
    response.body = json::serialize(problem);
  }
  responder.respond(response);
}

}  // namespace retick::api
