#include "transport/http/connection.h"

#include <utility>

#include "transport/http/wire.h"
#include "transport/tcp_link.h"

namespace retick::http {

Connection::Connection(Loop& loop, std::shared_ptr<Site> site, Stream stream)
    : site_(std::move(site)), stream_(std::move(stream)), timer_(loop, [this] { on_timeout(); }) {
  enter(Phase::kIdle, limits().header_timeout);
  stream_.attach(*this);
}

void Connection::enter(Phase phase, Millis timeout) {
  phase_ = phase;
  timer_.arm(timeout);
}

std::size_t Connection::on_bytes(ByteView bytes) {
  if (phase_ >= Phase::kHandling) {
    // Not done for every request: it costs two system calls, and hides a client's departure.
    stream_.pause_reading();
    return 0;
  }
  if (phase_ == Phase::kIdle) {
    if (bytes[0] == '\r' || bytes[0] == '\n') return 1;  // Some clients end a body with a line break.
    parser_ = Parser::make(Parser::Kind::kRequest, limits().header_size_max, limits().body_size_max);
  }
  const auto self = shared_from_this();  // The handler may destroy the Server.
  return parse(as_chars(bytes));
}

std::size_t Connection::parse(std::string_view bytes) {
  const auto consumed = parser_->put(bytes);
  head_only_ = parser_->message.method == "HEAD";
  if (!consumed) {
    refuse(problem_response(consumed.error().status, consumed.error().detail));
  } else if (parser_->stage() == Parser::Stage::kHeader) {
    if (phase_ == Phase::kIdle) enter(Phase::kHeader, limits().header_timeout);
  } else if ((phase_ == Phase::kBody || admit()) && parser_->stage() == Parser::Stage::kDone) {
    handle();
  }
  return consumed.value_or(0);
}

// Judges a request by its headers. False if that was the end of it.
bool Connection::admit() {
  Request& request = parser_->message;
  const bool body_follows = parser_->stage() == Parser::Stage::kBody;
  const auto expectation = parser_->http_1_1 ? request.header("Expect") : std::nullopt;
  request.peer = stream_.peer();
  last_request_ = !parser_->persistent;

  std::optional<Response> refusal;
  if (const Result<> decoded = decode_target(parser_->target, request); !decoded) {
    refusal = problem_response(400, decoded.error().message);
  } else if (expectation && !same_token(*expectation, "100-continue")) {
    refusal = problem_response(417, "the only Expect header accepted is 100-continue");
  } else if (site_->options.screen) {
    refusal = site_->options.screen(request);
  }
  if (!stream_) return false;
  if (refusal) {
    last_request_ |= body_follows;
    respond(*refusal);
    return false;
  }
  if (body_follows) {
    if (expectation) stream_.send(as_bytes("HTTP/1.1 100 Continue\r\n\r\n"));
    enter(Phase::kBody, limits().body_timeout);
  }
  return true;
}

void Connection::handle() {
  Request& request = parser_->message;
  const std::string_view protocol = request.header("Upgrade").value_or("");
  upgrade_asked_ = parser_->http_1_1 && !protocol.empty() && request.asks_upgrade(protocol) ? protocol : "";
  enter(Phase::kHandling, limits().answer_timeout);
  site_->options.handler(std::move(request), Responder(weak_from_this(), ++request_));
}

void Connection::refuse(const Response& response) {
  last_request_ = true;
  respond(response);
}

void Connection::respond(const Response& response) {
  std::string_view connection = "close";
  if (!last_request_) connection = parser_->http_1_1 ? "" : "keep-alive";
  const bool with_body = !std::exchange(head_only_, false) && has_body(response.status);
  stream_.send(as_bytes(format_head(response, connection)), with_body ? as_bytes(response.body) : ByteView());
  parser_.reset();
  // A client that does not read its answers gets no more of them.
  if (stream_.backlog() > 0) return enter(Phase::kSending, limits().body_timeout);
  finish_request();
}

void Connection::finish_request() {
  if (last_request_) {
    phase_ = Phase::kClosing;
    timer_.disarm();
    stream_.close(limits().linger_timeout);
  } else {
    enter(Phase::kIdle, limits().idle_timeout);
    stream_.resume_reading();
  }
}

std::unique_ptr<Link> Connection::upgrade(std::string_view protocol) {
  const Pairs offer{{"Upgrade", std::string(protocol)}};
  if (!same_token(upgrade_asked_, protocol)) {
    Response response =
        problem_response(426, fmt::format("send the headers \"Connection: Upgrade\" and \"Upgrade: {}\"", protocol));
    response.headers = offer;
    respond(response);
    return nullptr;
  }
  stream_.send(as_bytes(format_head({.status = 101, .headers = offer}, "Upgrade")));
  std::unique_ptr<Link> link = make_link(std::move(stream_));
  cut();
  return link;
}

void Connection::on_eof() {
  // A client may close its half and still wait for the answer.
  last_request_ = true;
  if (phase_ == Phase::kIdle) return finish_request();
  if (phase_ < Phase::kHandling) refuse(problem_response(400, "the connection ended in the middle of the request"));
}

void Connection::on_drained() {
  if (phase_ == Phase::kSending) finish_request();
}

void Connection::on_closed(std::string_view /*reason*/) { cut(); }

void Connection::on_timeout() {
  const auto late = [this](int status, std::string_view what, Millis timeout) {
    refuse(problem_response(status, fmt::format("{} took longer than the limit of {} ms", what, timeout.count())));
  };
  switch (phase_) {
    case Phase::kHeader:
      return late(408, "sending the headers", limits().header_timeout);
    case Phase::kBody:
      return late(408, "sending the body", limits().body_timeout);
    case Phase::kHandling:
      return late(503, "the request may yet take effect, but answering it", limits().answer_timeout);
    default:
      return cut();
  }
}

void Connection::cut() {
  const auto self = shared_from_this();
  phase_ = Phase::kClosing;
  timer_.disarm();
  stream_ = Stream();
  site_->connections.erase(self);
}

}  // namespace retick::http
