#pragma once

#include <fmt/core.h>

#include <deque>
#include <functional>
#include <map>

#include "tests/support/must.h"
#include "tests/transport/raw_socket.h"
#include "transport/http/client.h"

namespace retick::http {

inline std::string reply(std::string_view body, std::string_view headers = "") {
  return fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n{}\r\n{}", body.size(), headers, body);
}

// Owns a Pool, and checks that each request that was taken ends once.
class ClientTest : public testing::Test, private Pool::Owner {
 protected:
  static constexpr Millis kLong{300'000};  // No test should depend on the machine being quick.

  void open(const std::string& url, const tls::Trust& trust = {}) {
    pool_.reset();
    queue_.clear();
    client_ = must(make_client(loop_, trust));
    pool_ = client_->open(must(parse_base_url(url)), *this, limits_);
  }

  void open() {
    listener_.listen();
    open("http://" + listener_.address.text());
  }

  // `body` must last until it is taken.
  std::uint64_t submit(std::string_view body = "{}", Millis timeout = kLong, std::size_t size_max = kMiB) {
    queue_.push_back({.id = ++last_id_, .path = "/run", .body = body, .timeout = timeout, .reply_size_max = size_max});
    pool_->wake();
    return last_id_;
  }

  // "STATUS BODY", or "KIND: CAUSE".
  std::string outcome(std::uint64_t id) {
    EXPECT_TRUE(run_until(loop_, [&] { return outcomes_.contains(id); }));
    return outcomes_[id];
  }

  std::string await_unreachable() {
    EXPECT_TRUE(run_until(loop_, [&] { return !unreachable_.empty(); }));
    EXPECT_FALSE(queue_.empty());
    return std::exchange(unreachable_, "");
  }

  // Returns the body.
  static std::string read_request(RawSocket& server) {
    const std::string head = server.receive_head();
    const std::size_t at = head.find("Content-Length: ");
    return at == std::string::npos ? "(no request)" : server.receive(std::stoul(head.substr(at + 16)));
  }

  RawSocket accept_request(std::string_view body = "{}") {
    RawSocket server = listener_.accept(loop_);
    EXPECT_EQ(read_request(server), body);
    return server;
  }

  Loop loop_;
  RawListener listener_;
  PoolLimits limits_{.connect_timeout = kLong, .idle_timeout = kLong};
  std::deque<Post> queue_;
  std::map<std::uint64_t, std::string> outcomes_;
  std::string unreachable_;
  std::function<void()> on_call_ = [] {};
  std::unique_ptr<Client> client_;
  std::unique_ptr<Pool> pool_;

 private:
  std::size_t waiting() const override { return queue_.size(); }

  std::optional<Post> take() override {
    if (queue_.empty()) return std::nullopt;
    const Post post = queue_.front();
    queue_.pop_front();
    return post;
  }

  void on_reply(std::uint64_t id, int status, std::string_view body) override {
    end(id, fmt::format("{} {}", status, body));
  }

  void on_no_answer(std::uint64_t id, const NoAnswer& failure) override {
    constexpr std::array kKinds{"timed out", "cut", "malformed", "too large"};
    end(id, fmt::format("{}: {}", kKinds.at(static_cast<std::size_t>(failure.kind)), failure.cause));
  }

  void on_unreachable(std::string_view cause) override {
    EXPECT_EQ(std::exchange(unreachable_, cause), "");
    on_call_();
  }

  void end(std::uint64_t id, std::string text) {
    EXPECT_TRUE(outcomes_.emplace(id, std::move(text)).second);
    on_call_();
  }

  std::uint64_t last_id_ = 0;
};

}  // namespace retick::http
