#include "tests/transport/http_fixture.h"

namespace retick::http {
namespace {

const std::string kChunkedHead = "POST / HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n\r\n";

// Reads a refusal, checks that it is a problem and the connection's last answer, and returns its status.
int read_refusal(RawSocket& client) {
  const Answer answer = read_answer(client);
  EXPECT_TRUE(answer.head.contains("\r\nContent-Type: application/problem+json\r\n")) << answer.head;
  EXPECT_TRUE(answer.head.contains("\r\nConnection: close\r\n")) << answer.head;
  EXPECT_TRUE(problem_detail(answer.body)) << answer.body;
  EXPECT_EQ(client.receive_to_end(), "");
  return answer.status;
}

TEST(Problem, IsValidJsonWhateverTheText) {
  const Response problem = problem_response(404, "no \"任务\"\n\xff", {{"field", "name"}});
  EXPECT_EQ(problem.body, R"({"title":"Not Found","status":404,"detail":"no \"任务\"\n�","field":"name"})"
                          "\n");
  EXPECT_EQ(problem_detail(problem.body), "no \"任务\"\n�");
  for (const char* body : {"", "[]", "<html>", R"({"detail":1})"}) EXPECT_FALSE(problem_detail(body));
}

TEST_F(HttpTest, DecodesTheRequest) {
  ask(get("/a%2Fb/%E4%BB%BB+%E5%8A%A1/?x=1+2%2B3&&flag&x=&%26=%3D", "X-Name:  two words \r\n"));
  const Request& request = requests_.at(0);
  EXPECT_EQ(request.method, "GET");
  EXPECT_EQ(request.path, (Texts{"a/b", "任+务", ""}));
  EXPECT_EQ(request.query, (Pairs{{"x", "1 2+3"}, {"flag", ""}, {"x", ""}, {"&", "="}}));
  EXPECT_EQ(request.parameter("x"), "1 2+3");
  EXPECT_EQ(request.parameter("X"), std::nullopt);
  EXPECT_EQ(request.header("x-nAME"), "two words");
  EXPECT_EQ(request.header("X-Other"), std::nullopt);
  EXPECT_TRUE(request.peer.starts_with("127.0.0.1:"));
}

TEST_F(HttpTest, AcceptsEachFormOfTarget) {
  for (const auto& [target, path] : std::vector<std::pair<std::string, Texts>>{{"/", {}},
                                                                               {"/?", {}},
                                                                               {"//a", {"", "a"}},
                                                                               {"//", {"", ""}},
                                                                               {"/a/", {"a", ""}},
                                                                               {"/é+[1]", {"é+[1]"}},
                                                                               {"http://test", {}},
                                                                               {"/a/../b", {"a", "..", "b"}},
                                                                               {"http://test/a?b", {"a"}}}) {
    ASSERT_EQ(ask(get(target)).status, 200) << target;
    EXPECT_EQ(requests_.back().path, path) << target;
  }
  ASSERT_EQ(ask(get("//api/callback?ids[]=3&名={值|?/}")).status, 200);
  EXPECT_EQ(requests_.back().query, (Pairs{{"ids[]", "3"}, {"名", "{值|?/}"}}));
  for (const char* target : {"/%zz", "/?a=%", "http://", "ftp://test/a", "*", "a:b", "/a#b"})
    EXPECT_EQ(ask(get(target)).status, 400) << target;
}

TEST_F(HttpTest, ReadsRequestsSplitAtEveryByte) {
  const std::string wire = post("one") + "\r\n" + kChunkedHead + "1;x=y\r\nt\r\n2\r\nwo\r\n0\r\nTrailer: 1\r\n\r\n" +
                           kChunkedHead + "0\r\n\r\n" + get("/");
  RawSocket client(loop_, address());
  const auto expect_answers = [&] {
    for (const char* body : {"one", "two", "", ""}) {
      const Answer answer = read_answer(client);
      ASSERT_EQ(answer.status, 200) << answer.body;
      ASSERT_EQ(answer.body, body);
    }
  };
  for (std::size_t split = 0; split <= wire.size(); ++split) {
    client.send(wire.substr(0, split));
    client.send(wire.substr(split));
    ASSERT_NO_FATAL_FAILURE(expect_answers()) << split;
  }
  for (const char byte : wire) client.send({&byte, 1});
  expect_answers();
  EXPECT_FALSE(requests_.at(1).header("Trailer"));
}

TEST_F(HttpTest, AClientThatLeavesAtAnyByteReachesNoHandlerAndHoldsNothing) {
  const std::string wire = kChunkedHead + "3\r\nabc\r\n0\r\n\r\n";
  for (std::size_t end = 1; end < wire.size(); ++end) {
    send(wire.substr(0, end)).reset();
    RawSocket client = send(wire.substr(0, end));
    client.close_half();
    ASSERT_EQ(read_refusal(client), 400) << end;
    ASSERT_TRUE(await_connections(0));
  }
  EXPECT_TRUE(requests_.empty());
}

TEST_F(HttpTest, RefusesWhatCouldBeFramedInTwoWays) {
  for (const std::string& wire : {
           get("/", "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n"),
           get("/", "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n"),
           get("/", "Content-Length: 1\r\nContent-Length: 2\r\n"),
           get("/", "Content-Length: -1\r\n"),
           get("/", "Content-Length: 99999999999999999999999\r\n"),
           get("/", "Transfer-Encoding: gzip\r\n"),
           get("/", "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n"),
           get("/", "Transfer-Encoding: gzip, chunked\r\n"),
           get("/", "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n"),
           get("/", "A: 1\nB: 2\r\n"),
           get("/", "A: 1\rB: 2\r\n"),
           get("/", "A : 1\r\n"),
           get("/", "A: 1\r\n folded\r\n"),
           get("/", "A:\r\n\tfolded\r\n"),
           std::string("GET / HTTP/1.1\nHost: test\n\n"),
           std::string("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"),
           std::string("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
           std::string("\x16\x03\x01 a TLS greeting"),
           kChunkedHead + "zz\r\nab\r\n",
           kChunkedHead + "1\r\nabc\r\n0\r\n\r\n",
           kChunkedHead + "10000000000000001\r\na\r\n0\r\n\r\n",
       }) {
    SCOPED_TRACE(wire);
    RawSocket whole = send(wire + get("/smuggled"));
    EXPECT_EQ(read_refusal(whole), 400);
    RawSocket trickled(loop_, address());
    for (const char byte : wire) trickled.send({&byte, 1});
    trickled.send(get("/smuggled"));
    EXPECT_EQ(read_refusal(trickled), 400);
  }
  EXPECT_TRUE(requests_.empty());
}

TEST_F(HttpTest, LimitsHeadersHoweverTheyArrive) {
  const auto padded = [](std::size_t size) {
    return get("/", "A: " + std::string(size - get("/", "A: \r\n").size(), 'a') + "\r\n");
  };
  EXPECT_EQ(ask(padded(limits_.header_size_max)).status, 200);
  for (const std::string& wire :
       {padded(limits_.header_size_max + 1), padded(kMiB), get("/" + std::string(kMiB, 'a')),
        kChunkedHead + "1;" + std::string(kMiB, 'a'), kChunkedHead + "0\r\nA: " + std::string(kMiB, 'a')}) {
    RawSocket client = send(wire);
    EXPECT_EQ(read_refusal(client), 431);
  }
  RawSocket client = send("GET / HTTP/1.1\r\n");
  for (int i = 0; i < 40; ++i) client.send("A: " + std::string(1000, 'a') + "\r\nB: b\r\n");
  EXPECT_EQ(read_refusal(client), 431);
}

TEST_F(HttpTest, AcceptsTheLargestBodyAndRefusesMoreToAClientThatSendsItAll) {
  const std::string largest = pattern(16 * kMiB);
  EXPECT_TRUE(ask(post(largest)).body == largest);
  const std::string chunked = kChunkedHead + "1\r\nx\r\n1000000\r\n" + largest;
  for (const std::string& wire : {post(largest + "x"), chunked}) {
    RawSocket client = send(wire);
    EXPECT_EQ(read_refusal(client), 413);
  }
}

TEST_F(HttpTest, PipelinedRequestsWaitForALateAnswer) {
  RawSocket client = send(get("/later") + post("second") + get("/later"));
  client.close_half();
  const Responder first = take_deferred();
  EXPECT_TRUE(client.quiet());
  first.respond({.body = "first"});
  EXPECT_EQ(requests_.size(), 1);

  const Responder third = take_deferred();
  first.respond({.body = "stale"});
  third.respond({.body = "third"});
  third.respond({.body = "twice"});
  for (const char* body : {"first", "second", "third"}) EXPECT_EQ(read_answer(client).body, body);
  EXPECT_EQ(client.receive_to_end(), "");
}

TEST_F(HttpTest, AClientCannotPileUpRequestsOrAnswers) {
  RawSocket waiting = send(get("/later"));
  EXPECT_LT(waiting.flood(post(pattern(kMiB)), 64 * kMiB), 64 * kMiB);

  const std::string large = pattern(8 * kMiB);
  handler_ = [&](const Request&, const Responder& responder) { responder.respond({.body = large}); };
  requests_.clear();
  RawSocket deaf = send(get("/") + get("/") + get("/") + get("/", "Connection: close\r\n"));
  run_for(loop_, Millis{30});
  EXPECT_LT(requests_.size(), 4);
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(read_answer(deaf).body == large);
  EXPECT_EQ(deaf.receive_to_end(), "");
}

TEST_F(HttpTest, KeepsTheConnectionAsTheClientAsks) {
  RawSocket old = send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET / HTTP/1.0\r\n\r\n" + get("/ignored"));
  EXPECT_TRUE(read_answer(old).head.contains("\r\nConnection: keep-alive\r\n"));
  EXPECT_TRUE(read_answer(old).head.contains("\r\nConnection: close\r\n"));
  EXPECT_EQ(old.receive_to_end(), "");
  EXPECT_EQ(requests_.size(), 2);
}

TEST_F(HttpTest, LeavesOutTheBodyForHeadAndNoContent) {
  handler_ = [](const Request& request, const Responder& responder) {
    responder.respond({.status = std::stoi(request.path.at(0)), .body = "hello"});
  };
  RawSocket client = send("HEAD /200 HTTP/1.1\r\n\r\n" + get("/204") + get("/200"));
  EXPECT_TRUE(client.receive_head().contains("\r\nContent-Length: 5\r\n"));
  const Answer empty = read_answer(client);
  EXPECT_EQ(empty.status, 204);
  EXPECT_FALSE(empty.head.contains("Content-Length"));
  const Answer full = read_answer(client);
  EXPECT_EQ(full.status, 200);
  EXPECT_EQ(full.body, "hello");
}

TEST_F(HttpTest, HeaderTextCannotStartALine) {
  handler_ = [](const Request&, const Responder& responder) {
    responder.respond({.headers = {{"Location", "/é\r\nSet-Cookie: a\n\nb"}}, .content_type = "a\r\nB: c"});
  };
  const std::string head = ask(get("/")).head;
  EXPECT_EQ(head.substr(head.find(" GMT")),
            " GMT\r\nContent-Type: a  B: c\r\nContent-Length: 0\r\nLocation: /é  Set-Cookie: a  b\r\n\r\n");
}

TEST_F(HttpTest, InvitesTheBodyOnlyOfARequestThatPassesTheScreen) {
  screen_ = [](const Request& request) -> std::optional<Response> {
    EXPECT_EQ(request.body, "");
    if (request.header("Authorization")) return std::nullopt;
    return problem_response(401, "who are you?");
  };
  const std::string head = "POST / HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-Continue\r\n";
  RawSocket known = send(get("/") + head + "Authorization: me\r\n\r\n");
  EXPECT_EQ(read_answer(known).status, 401);  // With no body to skip, the connection is kept.
  EXPECT_EQ(read_answer(known).status, 100);
  known.send("hi");
  EXPECT_EQ(read_answer(known).body, "hi");

  for (const std::string& wire :
       {head + "\r\n", post(get("/", "Authorization: smuggled\r\n")), post(pattern(16 * kMiB))}) {
    RawSocket stranger = send(wire);
    EXPECT_EQ(read_refusal(stranger), 401);
  }
  EXPECT_EQ(requests_.size(), 1);
  EXPECT_EQ(ask(post("x", "Expect: miracles\r\n")).status, 417);
}

TEST_F(HttpTest, RefusesConnectionsOverTheLimitUntilOneLeaves) {
  limits_.connections_max = 1;
  RawSocket first = send(get("/"));
  RawSocket second = send(post(pattern(8 * kMiB)));
  EXPECT_EQ(read_refusal(second), 503);
  EXPECT_EQ(read_answer(first).status, 200);

  std::vector<RawSocket> crowd;
  while (crowd.size() < 100) crowd.emplace_back(loop_, address());
  EXPECT_EQ(crowd.back().receive_to_end(), "");
  EXPECT_LT(server_->connections(), crowd.size());

  crowd.clear();
  first.close();
  second.close();
  ASSERT_TRUE(await_connections(0));
  EXPECT_EQ(ask(get("/")).status, 200);
}

TEST_F(HttpTest, TimesOutHeadersThatNeverStartOrNeverEnd) {
  limits_.header_timeout = Millis{50};
  EXPECT_EQ(RawSocket(loop_, address()).receive_to_end(), "");

  RawSocket client(loop_, address());
  client.send_some("GET / HTTP/1.1\r\nA: ");
  for (int i = 0; i < 10'000 && client.quiet(); ++i) {
    client.send_some("a");
    run_for(loop_, Millis{5});
  }
  EXPECT_FALSE(client.quiet()) << "progress must not extend the time-out";
}

TEST_F(HttpTest, TimesOutEveryLaterWait) {
  limits_.body_timeout = limits_.answer_timeout = limits_.idle_timeout = Millis{30};
  RawSocket slow_body = send(kChunkedHead + "1\r\n");
  EXPECT_EQ(read_refusal(slow_body), 408);
  RawSocket unanswered = send(get("/later"));
  EXPECT_EQ(read_refusal(unanswered), 503);
  EXPECT_FALSE(take_deferred().waiting());
  RawSocket idle = send(get("/"));
  EXPECT_EQ(read_answer(idle).status, 200);
  EXPECT_EQ(idle.receive_to_end(), "");
}

TEST_F(HttpTest, DropsClientsThatDoNotReadOrDoNotLeave) {
  limits_.body_timeout = limits_.linger_timeout = Millis{30};
  const RawSocket deaf = send(get("/later"));
  take_deferred().respond({.body = pattern(32 * kMiB)});
  const RawSocket lingering = send(get("/later", "Connection: close\r\n"));
  take_deferred().respond({});
  EXPECT_TRUE(await_connections(0));
}

TEST_F(HttpTest, AnsweringAConnectionThatHasGoneIsHarmless) {
  RawSocket client = send(get("/later"));
  const Responder reset = take_deferred();
  EXPECT_TRUE(reset.waiting());
  client.reset();
  ASSERT_TRUE(await_connections(0));
  const RawSocket other = send(get("/later"));
  const Responder orphan = take_deferred();
  server_.reset();
  for (const Responder& responder : {reset, orphan, Responder()}) {
    EXPECT_FALSE(responder.waiting());
    responder.respond({});
    EXPECT_EQ(responder.upgrade("any"), nullptr);
  }
}

TEST_F(HttpTest, TheHandlerOrTheScreenMayDestroyTheServer) {
  handler_ = [&](const Request&, const Responder& responder) {
    responder.respond({.body = "bye"});
    server_.reset();
  };
  RawSocket client = send(get("/") + get("/"));
  EXPECT_EQ(read_answer(client).body, "bye");
  EXPECT_EQ(client.receive_to_end(), "");

  screen_ = [&](const Request&) {
    server_.reset();
    return std::nullopt;
  };
  EXPECT_EQ(send(get("/")).receive_to_end(), "");
  EXPECT_EQ(requests_.size(), 1);
}

}  // namespace
}  // namespace retick::http
