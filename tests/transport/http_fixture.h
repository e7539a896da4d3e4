#pragma once

#include <fmt/core.h>

#include <deque>
#include <functional>

#include "tests/transport/raw_socket.h"
#include "tests/transport/recorder.h"
#include "transport/http/server.h"

namespace retick::http {

struct Answer {
  int status = 0;
  std::string head;
  std::string body;
};

inline Answer read_answer(RawSocket& client) {
  Answer answer{.head = client.receive_head()};
  if (answer.head.starts_with("HTTP/1.1 ")) answer.status = std::stoi(answer.head.substr(9));
  if (const std::size_t at = answer.head.find("\r\nContent-Length: "); at != std::string::npos) {
    answer.body = client.receive(std::stoul(answer.head.substr(at + 18)));
  }
  return answer;
}

inline std::string get(std::string_view target, std::string_view headers = "") {
  return fmt::format("GET {} HTTP/1.1\r\nHost: test\r\n{}\r\n", target, headers);
}

inline std::string post(std::string_view body, std::string_view headers = "") {
  return fmt::format("POST /echo HTTP/1.1\r\nHost: test\r\nContent-Length: {}\r\n{}\r\n{}", body.size(), headers, body);
}

// A server that echoes the body, except that it keeps requests for /later in `deferred_`.
class HttpTest : public testing::Test {
 protected:
  HttpTest() {
    // No test should depend on the machine being quick.
    limits_.header_timeout = limits_.linger_timeout = Millis{300'000};
  }

  const Address& address() {
    if (!server_) {
      server_ = Server::listen(loop_, {.address = kAnyPort,
                                       .handler =
                                           [this](Request request, const Responder& responder) {
                                             requests_.push_back(std::move(request));
                                             handler_(requests_.back(), responder);
                                           },
                                       .screen = [this](const Request& request) { return screen_(request); },
                                       .limits = limits_})
                    .value();
    }
    return server_->address();
  }

  RawSocket send(std::string_view bytes) {
    RawSocket client(loop_, address());
    client.send(bytes);
    return client;
  }

  Answer ask(std::string_view bytes) {
    RawSocket client = send(bytes);
    return read_answer(client);
  }

  Responder take_deferred() {
    if (!run_until(loop_, [&] { return !deferred_.empty(); })) return {};
    const Responder first = deferred_.front();
    deferred_.pop_front();
    return first;
  }

  bool await_connections(std::size_t count) {
    return run_until(loop_, [&] { return server_->connections() == count; });
  }

  Loop loop_;
  Limits limits_;
  std::vector<Request> requests_;
  std::deque<Responder> deferred_;
  std::function<std::optional<Response>(const Request&)> screen_ = [](const Request&) { return std::nullopt; };
  std::function<void(const Request&, const Responder&)> handler_ = [this](const Request& request,
                                                                          const Responder& responder) {
    if (request.path == Texts{"later"}) return deferred_.push_back(responder);
    responder.respond({.body = request.body});
  };
  std::unique_ptr<Server> server_;
};

}  // namespace retick::http
