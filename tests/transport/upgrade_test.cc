#include "tests/transport/http_fixture.h"
#include "transport/executor_endpoint.h"
#include "transport/http/dialer.h"

namespace retick::http {
namespace {

const std::string kUpgradeHeaders = "Connection: keep-alive, Upgrade\r\nUpgrade: retick-executor/1\r\n";
const std::string kSwitch = "HTTP/1.1 101 Switching Protocols\r\n" + kUpgradeHeaders + "\r\n";

class UpgradeTest : public HttpTest {
 protected:
  void accept(const Responder& responder) {
    link_ = responder.upgrade(kExecutorProtocol);
    if (link_) link_->start(seen_);
  }

  void dial(const Address& server, Millis timeout = Millis{30'000}) {
    outcome_.reset();
    dialer_ = make_dialer(loop_, {server, "/proxy"}, "t0ken", timeout).value();
    dialer_->dial([this](Dialer::Outcome outcome) {
      dialer_.reset();
      outcome_ = std::move(outcome);
    });
  }

  Dialer::Outcome& await_outcome() {
    EXPECT_TRUE(run_until(loop_, [&] { return outcome_.has_value(); }));
    return outcome_.value();
  }

  bool await_frames(const Texts& frames) {
    return run_until(loop_, [&] { return seen_.frames == frames; });
  }

  Recorder seen_;
  std::unique_ptr<Link> link_;
  std::unique_ptr<Dialer> dialer_;
  std::optional<Dialer::Outcome> outcome_;
};

TEST_F(UpgradeTest, ServerKeepsFramesThatFollowTheRequestAtEverySplit) {
  const std::string wire = get("/later", kUpgradeHeaders) + framed("hello") + framed("again");
  for (const bool at_once : {false, true}) {
    if (at_once) handler_ = [&](const Request&, const Responder& responder) { accept(responder); };
    for (std::size_t split = 0; split <= wire.size(); ++split) {
      seen_ = {};
      RawSocket client = send(wire.substr(0, split));
      client.send(wire.substr(split));
      if (!at_once) accept(take_deferred());
      ASSERT_TRUE(await_frames({"hello", "again"})) << split;
      ASSERT_EQ(read_answer(client).status, 101);
      ASSERT_EQ(server_->connections(), 0);
      link_.reset();
    }
  }
}

TEST_F(UpgradeTest, ALinkLearnsThatItsClientLeftBeforeTheUpgrade) {
  send(get("/later", kUpgradeHeaders)).close();
  turn(loop_, 4);
  accept(take_deferred());
  EXPECT_TRUE(run_until(loop_, [&] { return seen_.closed.has_value(); }));
}

TEST_F(UpgradeTest, ServerTellsAClientThatDidNotAskHowTo) {
  for (const char* headers : {"", "Upgrade: retick-executor/1\r\n", "Connection: Upgrade\r\nUpgrade: websocket\r\n"}) {
    RawSocket client = send(get("/later", headers));
    accept(take_deferred());
    EXPECT_EQ(link_, nullptr);
    const Answer answer = read_answer(client);
    EXPECT_EQ(answer.status, 426);
    EXPECT_TRUE(answer.head.contains("\r\nUpgrade: retick-executor/1\r\n"));
  }
}

TEST_F(UpgradeTest, DialerAndServerMakeALinkThatOutlivesThemBoth) {
  handler_ = [&](const Request&, const Responder& responder) {
    accept(responder);
    link_->send(as_bytes("welcome"));
  };
  dial(address());
  Link& client = *await_outcome().value();
  EXPECT_EQ(requests_.at(0).path, (Texts{"proxy", "api", "v1", "connect"}));
  EXPECT_EQ(requests_.at(0).header("Authorization"), "Bearer t0ken");
  EXPECT_EQ(client.peer(), address().text());
  server_.reset();

  Recorder at_client;
  client.start(at_client);
  client.send(as_bytes("hello"));
  ASSERT_TRUE(run_until(loop_, [&] { return !at_client.frames.empty(); }));
  client.close();
  ASSERT_TRUE(run_until(loop_, [&] { return at_client.closed && seen_.closed; }));
  EXPECT_EQ(at_client.frames, Texts{"welcome"});
  EXPECT_EQ(seen_.frames, Texts{"hello"});
}

TEST_F(UpgradeTest, DialerKeepsFramesThatFollowTheAnswerAtEverySplit) {
  RawListener listener;
  listener.listen();
  const std::string wire = kSwitch + framed("hello");
  for (std::size_t split = 0; split <= wire.size(); ++split) {
    seen_ = {};
    dial(listener.address);
    RawSocket server = listener.accept(loop_);
    server.receive_head();
    server.send(wire.substr(0, split));
    server.send(wire.substr(split));
    await_outcome().value()->start(seen_);
    ASSERT_TRUE(await_frames({"hello"})) << split;
  }
}

TEST_F(UpgradeTest, DialerReportsARefusalsStatusAndDetail) {
  screen_ = [](const Request&) { return problem_response(401, "unknown\ntoken"); };
  dial(address());
  ASSERT_FALSE(await_outcome());
  EXPECT_EQ(outcome_->error().status, 401);
  EXPECT_EQ(outcome_->error().message, "unknown\\ntoken");
}

TEST_F(UpgradeTest, DialerExplainsEveryOtherAnswer) {
  RawListener listener;
  listener.listen();
  for (const auto& [answer, status, ending] : std::vector<std::tuple<std::string, int, std::string>>{
           {"HTTP/1.0 502 Oops\r\n\r\n<html>", 502, "answered 502 Bad Gateway"},
           {"HTTP/1.1 404 Oops\r\nContent-Length: 99999999\r\n\r\n", 404, "answered 404 Not Found"},
           {"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", 200, "not a switch to retick-executor/1"},
           {"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n", 101, "not a switch to retick-executor/1"},
           {"SSH-2.0-other\r\n", 0, "not valid HTTP/1.1: bad version"},
           {"HTTP/1.1", 0, "closed before a full answer"},
           {"", 0, "closed before a full answer"}}) {
    dial(listener.address);
    RawSocket server = listener.accept(loop_);
    server.receive_head();
    server.send(answer);
    server.close();
    ASSERT_FALSE(await_outcome());
    EXPECT_EQ(outcome_->error().status, status);
    EXPECT_TRUE(outcome_->error().message.ends_with(ending)) << outcome_->error().message;
  }
}

TEST_F(UpgradeTest, DialerGivesUpOnASilentServer) {
  RawListener silent;
  silent.listen();
  dial(silent.address, Millis{50});
  ASSERT_FALSE(await_outcome());
  EXPECT_EQ(outcome_->error().status, 0);
}

TEST_F(UpgradeTest, DiallingAgainAbandonsTheAttemptAndMayBeDoneFromTheCallback) {
  RawListener listener;
  listener.listen();
  dial(listener.address);
  RawSocket abandoned = listener.accept(loop_);
  abandoned.receive_head();

  bool linked = false;
  dialer_->dial([&](Dialer::Outcome first) {
    EXPECT_FALSE(first);
    dialer_->dial([&](Dialer::Outcome second) { linked = second.has_value(); });
  });
  EXPECT_EQ(abandoned.receive_to_end(), "");
  listener.accept(loop_).reset();
  RawSocket server = listener.accept(loop_);
  server.send(kSwitch);
  EXPECT_TRUE(run_until(loop_, [&] { return linked; }));
  EXPECT_FALSE(outcome_);
}

TEST_F(UpgradeTest, ATokenThatWouldBreakItsHeaderIsRefusedUnseen) {
  const auto dialer = make_dialer(loop_, {kAnyPort}, "s3cret\r\nX: y");
  ASSERT_FALSE(dialer);
  EXPECT_FALSE(dialer.error().message.contains("s3cret"));
}

}  // namespace
}  // namespace retick::http
