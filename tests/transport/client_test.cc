#include <thread>

#include "tests/transport/client_fixture.h"
#include "transport/http/server.h"

namespace retick::http {
namespace {

void stall(Millis duration) { std::this_thread::sleep_for(duration); }

TEST_F(ClientTest, WritesTheRequestAndConnectsOnlyWhenAsked) {
  listener_.listen();
  open("http://" + listener_.address.text() + "/php%20job/");
  must(pool_->set_headers({{"Token", "old"}}));
  pool_->wake();
  EXPECT_TRUE(listener_.quiet(loop_));

  const auto id = submit("hello");
  must(pool_->set_headers({{"Token", "né w"}}));
  RawSocket server = listener_.accept(loop_);
  EXPECT_EQ(server.receive_head(), "POST /php%20job/run HTTP/1.1\r\nHost: " + listener_.address.text() +
                                       "\r\nToken: né w\r\nContent-Length: 5\r\n\r\n");
  EXPECT_EQ(server.receive(5), "hello");
  server.send("HTTP/1.1 404 \r\nContent-Length: 2\r\n\r\nno");
  EXPECT_EQ(outcome(id), "404 no");
}

TEST_F(ClientTest, RefusesHeadersAndPathsThatCouldInject) {
  open();
  for (const Pairs& headers : {Pairs{{"A", "s3cret\r\nB: 1"}}, Pairs{{"A", std::string("s3cret\0", 7)}},
                               Pairs{{"A: 1\r\nB", "s3cret"}}, Pairs{{"", "s3cret"}}, Pairs{{"content-length", "1"}}}) {
    const Result<> set = pool_->set_headers(headers);
    ASSERT_FALSE(set);
    EXPECT_FALSE(set.error().message.contains("s3cret"));
  }
  const auto id = submit();
  RawSocket server = accept_request();
  server.send(reply(""));
  outcome(id);
  const auto second = submit();  // After which the connection is free at once.
  read_request(server);
  server.send(reply(""));
  outcome(second);
  queue_.push_back({.path = "/a HTTP/1.1\r\n\r\nGET /b"});
  EXPECT_THROW(pool_->wake(), BrokenInvariant);
  EXPECT_TRUE(server.quiet());
}

TEST_F(ClientTest, ReadsEachFramingAtEverySplitOnOneConnection) {
  open();
  std::optional<RawSocket> server;
  for (const std::string& wire :
       {reply("body"), "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: a\r\n\r\n" + reply("body"),
        std::string("HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 4\r\n\r\nbody"),
        std::string("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nb\r\n3\r\nody\r\n0\r\nA: 1\r\n\r\n")}) {
    for (std::size_t split = 0; split < wire.size(); ++split) {
      const auto id = submit();
      if (!server) server.emplace(listener_.accept(loop_));
      ASSERT_EQ(read_request(*server), "{}");
      server->send(wire.substr(0, split));
      server->send(wire.substr(split));
      ASSERT_EQ(outcome(id), "200 body") << wire << split;
    }
  }
  EXPECT_TRUE(listener_.quiet(loop_));
}

TEST_F(ClientTest, ReadsAReplyThatEndsWithTheConnection) {
  open();
  for (const std::string body : {"", "all of it"}) {
    const auto id = submit();
    accept_request().send("HTTP/1.0 200 OK\r\n\r\n" + body);
    EXPECT_EQ(outcome(id), "200 " + body);
  }
}

TEST_F(ClientTest, NeverReusesAConnectionThatIsInDoubt) {
  limits_.connections_max = 1;
  open();
  submit();
  for (const std::string& wire :
       {reply("ok", "Connection: close\r\n"), reply("ok", "Keep-Alive: timeout=0\r\n"), reply("ok") + "\r\n",
        reply("ok") + reply("forged"), std::string("HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok")}) {
    RawSocket server = accept_request();
    const auto next = submit();
    server.send(wire);
    EXPECT_EQ(outcome(next - 1), "200 ok");
    EXPECT_EQ(server.receive_to_end(), "") << wire;
  }
}

TEST_F(ClientTest, SaysWhyThereWasNoAnswerAndSendsNothingAgain) {
  open();
  const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
  std::string endless_hints;
  for (int i = 0; i < 100; ++i) endless_hints += "HTTP/1.1 103 Hints\r\n\r\n";
  for (const auto& [wire, kind] : Pairs{{"", "cut"},
                                        {"HTTP/1.1 200 OK\r\n", "cut"},
                                        {"HTTP/1.1 100 Continue\r\n\r\n", "cut"},
                                        {"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhalf", "cut"},
                                        {chunked + "4\r\nhalf\r\n", "cut"},
                                        {"SSH-2.0-other\r\n", "malformed"},
                                        {chunked + "nonsense\r\n", "malformed"},
                                        {reply("a", "Content-Length: 2\r\n"), "malformed"},
                                        {"HTTP/1.1 101 Switching\r\n\r\n", "malformed"},
                                        {endless_hints, "malformed"},
                                        {"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n", "too large"},
                                        {chunked + "6\r\n123456\r\n6\r\n123456\r\n", "too large"},
                                        {"HTTP/1.0 200 OK\r\n\r\n12345678901", "too large"}}) {
    const auto id = submit("{}", kLong, 10);
    accept_request().send(wire);
    EXPECT_TRUE(outcome(id).starts_with(kind + ": no answer from " + listener_.address.text())) << outcome(id) << wire;
    EXPECT_TRUE(listener_.quiet(loop_));
  }
  const auto id = submit();
  RawSocket server = accept_request();
  server.send("HTTP/1.0 200 OK\r\n\r\nnot all of it");
  server.reset();
  EXPECT_TRUE(outcome(id).ends_with("connection reset by peer")) << outcome(id);
  EXPECT_TRUE(listener_.quiet(loop_));
  EXPECT_EQ(unreachable_, "");
}

TEST_F(ClientTest, ATimeOutClosesTheConnectionSoThatALateReplyReachesNobody) {
  limits_.connections_max = 1;
  open();
  const auto slow = submit("slow", Millis{30});
  const auto next = submit("next");
  RawSocket server = accept_request("slow");
  EXPECT_TRUE(outcome(slow).starts_with("timed out: ") && outcome(slow).ends_with("after 30 ms")) << outcome(slow);
  EXPECT_EQ(server.receive_to_end(), "");
  server.send_some(reply("late"));
  accept_request("next").send(reply("fresh"));
  EXPECT_EQ(outcome(next), "200 fresh");
}

// A server that has answered twice on one connection is trusted to keep them open.
class WarmClientTest : public ClientTest {
 protected:
  RawSocket warm_up() {
    limits_.connections_max = 1;
    open();
    submit();
    const auto second = submit();
    RawSocket server = accept_request();
    server.send(reply(""));
    read_request(server);
    server.send(reply(""));
    outcome(second);
    return server;
  }
};

TEST_F(WarmClientTest, AStalledLoopDoesNotTimeOutAReplyThatHasArrived) {
  RawSocket server = warm_up();
  const auto id = submit("{}", Millis{5});
  ASSERT_TRUE(queue_.empty());
  server.send_some(reply("in time"));
  stall(Millis{20});
  EXPECT_EQ(outcome(id), "200 in time");
}

TEST_F(WarmClientTest, WritesNothingToAConnectionWhoseEndTheLoopHasNotSeen) {
  const std::array<std::function<void(RawSocket&)>, 3> endings{
      &RawSocket::close, &RawSocket::reset, [](RawSocket& server) { server.send_some("HTTP/1.1 408 Idle\r\n\r\n"); }};
  for (const auto& end : endings) {
    RawSocket server = warm_up();
    turn(loop_);
    end(server);
    stall(Millis{5});
    const auto id = submit("once");
    EXPECT_EQ(queue_.size(), 1);
    accept_request("once").send(reply("ok"));
    EXPECT_EQ(outcome(id), "200 ok");
  }
  EXPECT_EQ(unreachable_, "");
}

TEST_F(WarmClientTest, SeesACloseBehindAReplyThatWasReadLate) {
  RawSocket server = warm_up();
  const auto first = submit();
  const auto second = submit("second");
  read_request(server);
  server.send_some(reply("ok"));
  server.close();
  stall(Millis{30});
  accept_request("second").send(reply("too"));
  EXPECT_EQ(outcome(first), "200 ok");
  EXPECT_EQ(outcome(second), "200 too");
}

TEST_F(WarmClientTest, AnEarlyReplyEndsALargeRequestAndItsConnection) {
  RawSocket server = warm_up();
  const std::string large = pattern(32 * kMiB);
  const auto id = submit(large);
  server.send("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n");
  EXPECT_EQ(outcome(id), "413 ");
  submit("next");
  accept_request("next");
}

TEST_F(ClientTest, LosesNothingToAServerThatClosesAfterEachReplyWithoutSaying) {
  limits_.connections_max = 1;
  open();
  submit();
  for (int i = 0; i < 5; ++i) {
    RawSocket server = accept_request();
    const auto next = submit();
    // The close comes only once the client has the reply.
    on_call_ = [&] { loop_.post([&] { server.close(); }); };
    server.send(reply("ok"));
    ASSERT_EQ(outcome(next - 1), "200 ok");
    turn(loop_);
    on_call_ = [] {};
  }
}

TEST_F(ClientTest, ClosesAnIdleConnectionByItsOwnLimitOrTheServers) {
  for (const auto& [limit, header] :
       {std::pair(Millis{40}, ""), std::pair(kLong, "Keep-Alive: max=9, timeout=1\r\n")}) {
    limits_.idle_timeout = limit;
    open();
    const auto id = submit();
    RawSocket server = accept_request();
    server.send(reply("ok", header));
    EXPECT_EQ(server.receive_to_end(), "");
    EXPECT_EQ(outcome(id), "200 ok");
  }
}

TEST_F(ClientTest, TakesNothingWhenNoConnectionCanBeMade) {
  const auto cause = [&](const std::string& address) {
    open("http://" + address);
    for (int i = 0; i < 3; ++i) submit();
    const std::string text = await_unreachable();
    run_for(loop_, Millis{20});
    EXPECT_EQ(queue_.size(), 3);
    EXPECT_EQ(unreachable_, "");
    return text;
  };
  const std::string address = listener_.address.text();
  EXPECT_EQ(cause(address), "cannot connect to " + address + ": connection refused");
  // A label this long cannot be put in a DNS query, so none is sent.
  EXPECT_TRUE(cause(std::string(70, 'a') + ".invalid").starts_with("cannot connect to aaa"));

  limits_.connect_timeout = Millis{30};
  listener_.listen(0);  // The kernel ignores connections beyond a full backlog.
  const RawSocket filler(loop_, listener_.address);
  EXPECT_TRUE(cause(address).ends_with("timed out"));
  EXPECT_TRUE(outcomes_.empty());
}

TEST_F(ClientTest, TriesAgainWhenWoken) {
  open("http://" + listener_.address.text());
  const auto id = submit();
  await_unreachable();
  listener_.listen();
  pool_->wake();
  accept_request().send(reply("ok"));
  EXPECT_EQ(outcome(id), "200 ok");
}

TEST_F(ClientTest, MakesDoWithTheConnectionsItHasWhenMoreAreRefused) {
  open();
  submit();
  RawSocket server = accept_request();
  listener_.close();
  const auto second = submit("second");
  run_for(loop_, Millis{20});
  server.send(reply(""));
  EXPECT_EQ(read_request(server), "second");
  server.send(reply("ok"));
  EXPECT_EQ(outcome(second), "200 ok");
  EXPECT_EQ(unreachable_, "");
}

TEST_F(ClientTest, ARequestMayBeWithdrawnUntilItIsWritten) {
  open();
  submit();
  queue_.clear();
  RawSocket server = listener_.accept(loop_);
  EXPECT_TRUE(server.quiet());
  submit("other");
  EXPECT_EQ(read_request(server), "other");
}

TEST_F(ClientTest, SendsEachOfManyRequestsOnceOverABoundedNumberOfConnections) {
  std::map<std::string, int> bodies;
  std::map<std::string, int> peers;
  const auto echo = [&](const Request& request, const Responder& responder) {
    ++bodies[request.body];
    ++peers[request.peer];
    responder.respond({.body = request.body});
  };
  const auto server = must(Server::listen(loop_, {.address = kAnyPort, .handler = echo}));
  limits_.connections_max = 3;
  open("http://" + server->address().text());
  on_call_ = [&] { pool_->wake(); };
  std::deque<std::string> sent;
  for (std::size_t i = 0; i < 500; ++i) submit(sent.emplace_back(i == 7 ? pattern(kMiB) : std::to_string(i)));
  for (std::size_t i = 0; i < sent.size(); ++i) {
    ASSERT_TRUE(outcome(i + 1) == "200 " + sent[i]) << i;
    EXPECT_EQ(bodies[sent[i]], 1);
  }
  EXPECT_EQ(peers.size(), 3);
}

TEST_F(ClientTest, APoolMayBeDestroyedAtEachStep) {
  const auto answer = [](const Request&, const Responder& responder) { responder.respond({.body = pattern(kMiB)}); };
  const auto server = must(Server::listen(loop_, {.address = kAnyPort, .handler = answer}));
  for (int turns = 0; turns < 16; ++turns) {
    open(fmt::format("http://localhost:{}", server->address().port));
    submit();
    submit();
    if (turns > 0) turn(loop_, turns);
    pool_.reset();
    on_call_ = [] { ADD_FAILURE(); };
    ASSERT_TRUE(run_until(loop_, [&] { return server->connections() == 0; }));
    on_call_ = [] {};
  }
}

TEST_F(ClientTest, APoolMayBeDestroyedInsideEachCall) {
  on_call_ = [&] { pool_.reset(); };
  open("http://" + listener_.address.text());
  submit();
  await_unreachable();
  limits_.connections_max = 1;
  for (const std::string& wire : {reply("ok"), reply("ok", "Connection: close\r\n"), std::string("nonsense\r\n"),
                                  std::string("HTTP/1.0 200 OK\r\n\r\n"), std::string()}) {
    open();
    const auto id = submit();
    submit();
    accept_request().send(wire);
    outcome(id);
    EXPECT_TRUE(listener_.quiet(loop_));
    EXPECT_EQ(queue_.size(), 1);
  }
}

}  // namespace
}  // namespace retick::http
