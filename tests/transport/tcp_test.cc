#include "transport/tcp.h"

#include <fcntl.h>

#include <optional>
#include <set>

#include "tests/transport/raw_socket.h"

namespace retick {
namespace {

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "accepted" : result.error().message;
}

TEST(Address, ParsesEachForm) {
  EXPECT_EQ(parse_address("example.test:80").value(), (Address{"example.test", 80}));
  EXPECT_EQ(parse_address("[::1]:8080").value(), (Address{"::1", 8080}));
  EXPECT_EQ(parse_address(":8080").value(), (Address{"127.0.0.1", 8080}));
  for (const char* text : {"0.0.0.0:0", "[::]:65535", "1st-host:9"}) {
    const auto address = parse_address(text);
    EXPECT_EQ(address ? address->text() : address.error().message, text);
  }
}

TEST(Address, NeverTakesANameForTheIpAddressThatItStartsWith) {
  for (const char* host : {"10.1.2.3.example.test", "10.1.2.3-a.pod", "10.1.2.3456", "10.1.2.3"}) {
    const Address whole{host, 81};
    EXPECT_EQ(parse_address(whole.text()).value(), whole);
    EXPECT_EQ(parse_server_url("http://" + whole.text()).value().address, whole);
  }
}

TEST(Address, SaysWhatIsWrong) {
  for (const char* text :
       {"", "8080", "host", "::1:80", "[::1]", "a b:1", "host:http", "http://host:1", "h:-1", "é:1"}) {
    EXPECT_TRUE(error_of(parse_address(text)).contains("write HOST:PORT")) << text;
  }
  for (const char* text : {"host:", "host:65536", "host:99999999999999999999"}) {
    EXPECT_TRUE(error_of(parse_address(text)).contains("from 0 to 65535")) << text;
  }
  EXPECT_TRUE(error_of(parse_address("a%0D%0Ab:1")).contains("not a name"));
}

TEST(ServerUrl, ParsesHostPortAndPrefix) {
  EXPECT_EQ(parse_server_url("http://example.test").value(), (ServerUrl{{"example.test", 80}, ""}));
  EXPECT_EQ(parse_server_url("HTTP://[::1]:81/").value(), (ServerUrl{{"::1", 81}, ""}));
  EXPECT_EQ(parse_server_url("http://127.0.0.1:81/a%20b/c/").value().text(), "http://127.0.0.1:81/a%20b/c");
}

TEST(ServerUrl, ABaseUrlMayBeHttps) {
  EXPECT_EQ(parse_base_url("https://app_web_1/php-job//").value(), (ServerUrl{{"app_web_1", 443}, "/php-job", true}));
  EXPECT_EQ(parse_base_url("https://[::1]:9999").value().text(), "https://[::1]:9999");
  for (const char* text : {"https://1:2@host", "https://host?a", "https://host/#a", "https://a%2Fb", "https://[v1.a]",
                           "https://host:81x", "https://host/a b", "https://host/\r\n"}) {
    EXPECT_FALSE(parse_base_url(text)) << text;
  }
}

TEST(ServerUrl, SaysWhatIsWrongWithoutRepeatingAPassword) {
  for (const char* text : {"", "host:8080", "127.0.0.1:8080", "ftp://host", "http://", "http:///a", "http:a"}) {
    EXPECT_TRUE(error_of(parse_server_url(text)).contains("write http://HOST:PORT")) << text;
  }
  EXPECT_TRUE(error_of(parse_server_url("https://host")).contains("https is not supported"));
  EXPECT_TRUE(error_of(parse_server_url("http://host:70000")).contains("from 0 to 65535"));
  for (const char* text : {"http://me:hunter2@host", "http://me:hunter2 @host", "http://host/?token=hunter2"}) {
    ASSERT_FALSE(parse_server_url(text));
    EXPECT_FALSE(error_of(parse_server_url(text)).contains("hunter2"));
  }
}

class TcpTest : public testing::Test {
 protected:
  Result<Listener> listen(const Address& address = kAnyPort) {
    return Listener::open(loop_, address, [this](Stream stream) { accepted_.push_back(std::move(stream)); });
  }

  Result<Stream> dial(const Address& address, Millis timeout = Millis{30'000}) {
    std::optional<Result<Stream>> outcome;
    std::optional<Dial> attempt;
    attempt.emplace(loop_, address, timeout, [&](Result<Stream> result) {
      attempt.reset();
      outcome = std::move(result);
    });
    EXPECT_FALSE(outcome);
    EXPECT_TRUE(run_until(loop_, [&] { return outcome.has_value(); }));
    return std::move(outcome.value());
  }

  Loop loop_;
  std::vector<Stream> accepted_;
};

TEST_F(TcpTest, DialsByNameAndReportsPeers) {
  const auto listener = listen();
  ASSERT_NE(listener.value().address().port, 0);
  const auto stream = dial({"localhost", listener->address().port});
  EXPECT_EQ(stream.value().peer(), listener->address().text());
  ASSERT_TRUE(run_until(loop_, [&] { return !accepted_.empty(); }));
  EXPECT_TRUE(accepted_[0].peer().starts_with("127.0.0.1:"));
}

TEST_F(TcpTest, APortInUseIsRefusedAndOneJustLeftIsFree) {
  std::optional<Listener> first = listen().value();
  const Address address = first->address();
  EXPECT_TRUE(error_of(listen(address)).contains(address.text() + ": address already in use"));

  // The side that closes first keeps the port in TIME_WAIT.
  RawSocket client(loop_, address);
  ASSERT_TRUE(run_until(loop_, [&] { return !accepted_.empty(); }));
  accepted_.clear();
  first.reset();
  client.close();
  EXPECT_EQ(error_of(listen(address)), "accepted");
}

TEST_F(TcpTest, AListenerMayBeDestroyedWhileItAccepts) {
  int calls = 0;
  std::optional<Listener> listener;
  listener = Listener::open(loop_, kAnyPort, [&](Stream /*stream*/) {
               listener.reset();
               ++calls;
             }).value();
  const RawSocket first(loop_, listener->address());
  const RawSocket second(loop_, listener->address());
  ASSERT_TRUE(run_until(loop_, [&] { return !listener; }));
  turn(loop_);
  EXPECT_EQ(calls, 1);
}

TEST_F(TcpTest, DialNamesTheAddressThatRefused) {
  const RawListener closed;
  EXPECT_EQ(error_of(dial(closed.address)), "cannot connect to " + closed.address.text() + ": connection refused");
}

TEST_F(TcpTest, DialTimesOut) {
  // The kernel ignores connections beyond a full backlog.
  RawListener full;
  full.listen(0);
  const RawSocket filler(loop_, full.address);
  EXPECT_TRUE(error_of(dial(full.address, Millis{50})).ends_with("timed out"));
}

TEST_F(TcpTest, ADialMayBeAbandonedAtEachStep) {
  const auto listener = listen();
  for (int turns = 0; turns < 8; ++turns) {
    bool abandoned = false;
    {
      const Dial attempt(loop_, listener->address(), Millis{30'000}, [&](Result<Stream>) { EXPECT_FALSE(abandoned); });
      if (turns > 0) turn(loop_, turns);
    }
    abandoned = true;
    run_for(loop_, Millis{3});
  }
  const Dial until_the_loop_ends(loop_, listener->address(), Millis{30'000}, [](Result<Stream>) { ADD_FAILURE(); });
}

TEST(Transport, NoDescriptorIsInheritedByChildren) {
  const auto inheritable = [] {
    std::set<int> found;
    for (int fd = 0; fd < 256; ++fd) {
      if (fcntl(fd, F_GETFD) == 0) found.insert(fd);
    }
    return found;
  };
  const std::set<int> before = inheritable();
  Loop loop;
  std::vector<Stream> streams;
  const DueTimer timer(loop, [] {});
  const auto listener = Listener::open(loop, kAnyPort, [&](Stream stream) { streams.push_back(std::move(stream)); });
  const Dial dial(loop, listener->address(), Millis{30'000},
                  [&](Result<Stream> stream) { streams.push_back(std::move(stream.value())); });
  ASSERT_TRUE(run_until(loop, [&] { return streams.size() == 2; }));
  EXPECT_EQ(inheritable(), before);
}

}  // namespace
}  // namespace retick
