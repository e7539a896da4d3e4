#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <cstdlib>

#include "base/bytes.h"
#include "tests/support/identity.h"
#include "tests/support/temp_folder.h"
#include "tests/transport/client_fixture.h"

namespace retick::http {
namespace {

// The server's end, with OpenSSL working on the socket itself.
class TlsPeer {
 public:
  TlsPeer(Loop& loop, RawListener& listener, const Identity& identity, int version_max = 0)
      : socket(listener.accept(loop)), loop_(loop) {
    fcntl(socket.fd(), F_SETFL, O_NONBLOCK);
    SSL_set_security_level(ssl(), 0);
    SSL_set_min_proto_version(ssl(), 0);
    SSL_set_max_proto_version(ssl(), version_max);
    SSL_use_certificate(ssl(), identity.certificate.get());
    SSL_use_PrivateKey(ssl(), identity.key.get());
    SSL_set_fd(ssl(), socket.fd());
    SSL_set_accept_state(ssl());
  }

  SSL* ssl() { return ssl_.get(); }

  // Everything up to `ending`, or up to the end of the connection.
  std::string receive(std::string_view ending = "\r\n\r\n{}") {
    std::string text;
    EXPECT_TRUE(run_until(loop_, [&] {
      std::array<char, 16384> buffer{};
      std::size_t size = 0;
      while (SSL_read_ex(ssl(), buffer.data(), buffer.size(), &size) == 1) text.append(buffer.data(), size);
      return text.ends_with(ending) || !must_wait();
    }));
    return text;
  }

  void send(std::string_view text) {
    std::size_t size = 0;
    const auto sent = [&] { return SSL_write_ex(ssl(), text.data(), text.size(), &size) == 1 || !must_wait(); };
    EXPECT_TRUE(sent() || run_until(loop_, sent));
  }

  RawSocket socket;

 private:
  bool must_wait() {
    const int error = SSL_get_error(ssl(), 0);
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }

  Loop& loop_;
  std::shared_ptr<SSL_CTX> context_{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  std::shared_ptr<SSL> ssl_{SSL_new(context_.get()), SSL_free};
};

class TlsTest : public ClientTest {
 protected:
  TlsTest() {
    listener_.listen();
    limits_.connections_max = 1;
    const std::shared_ptr<BIO> file(BIO_new_file(trust_.ca_file.c_str(), "w"), BIO_free);
    EXPECT_EQ(PEM_write_bio_X509(file.get(), authority_.certificate.get()), 1);
  }

  std::uint64_t call(std::string_view host = "127.0.0.1") {
    open(fmt::format("https://{}:{}", host, listener_.address.port), trust_);
    return submit();
  }

  void expect_served(const Identity& identity) {
    const auto id = call();
    TlsPeer server(loop_, listener_, identity);
    EXPECT_TRUE(server.receive().starts_with("POST /run"));
    server.send(reply("ok"));
    EXPECT_EQ(outcome(id), "200 ok");
  }

  std::string refusal_of(const Identity& identity, std::string_view host = "127.0.0.1", int version_max = 0) {
    call(host);
    EXPECT_EQ(TlsPeer(loop_, listener_, identity, version_max).receive(), "");
    return await_unreachable();
  }

  const TempFolder folder_;
  const Identity authority_{"DNS:authority.test"};
  const Identity good_{"DNS:localhost,IP:127.0.0.1", &authority_};
  tls::Trust trust_{.ca_file = folder_.path() / "ca.pem"};
};

TEST_F(TlsTest, KeepsAConnectionInEachVersionAndNamesOnlyAHostName) {
  const std::string large = pattern(8 * kMiB) + "the end";
  for (const auto& [version, host, name] :
       {std::tuple(TLS1_2_VERSION, "localhost", "localhost"), std::tuple(TLS1_3_VERSION, "127.0.0.1", "(none)")}) {
    const auto first = call(host);
    TlsPeer server(loop_, listener_, good_, version);
    EXPECT_TRUE(server.receive().starts_with("POST /run HTTP/1.1\r\n"));
    const char* named = SSL_get_servername(server.ssl(), TLSEXT_NAMETYPE_host_name);
    EXPECT_STREQ(named == nullptr ? "(none)" : named, name);
    server.send(reply("ok"));
    EXPECT_EQ(outcome(first), "200 ok");

    const auto second = submit(large, kLong, large.size());
    EXPECT_TRUE(server.receive("the end").ends_with("\r\n\r\n" + large));
    server.send(reply(large));
    EXPECT_TRUE(outcome(second) == "200 " + large);
  }
}

TEST_F(TlsTest, SaysWhatIsWrongWithTheServerAndSendsItNothing) {
  const Identity other("DNS:other.test,IP:127.0.0.2", &authority_);
  for (const auto& [cause, words] :
       Pairs{{refusal_of(Identity("IP:127.0.0.1")), "not trusted"},
             {refusal_of(Identity("IP:127.0.0.1", &authority_, -kDay)), "has expired"},
             {refusal_of(other), "for another name"},
             {refusal_of(other, "localhost"), "for another name"},
             {refusal_of(good_, "127.0.0.1", TLS1_1_VERSION), "handshake failed: tlsv1 alert protocol version"}}) {
    EXPECT_TRUE(cause.starts_with("cannot connect to ") && cause.contains(words)) << cause;
  }
}

TEST_F(TlsTest, TrustsTheSystemsStoreByDefault) {
  const std::string file = std::exchange(trust_.ca_file, "");
  EXPECT_TRUE(refusal_of(good_).contains("not trusted"));
  setenv("SSL_CERT_FILE", file.c_str(), 1);
  expect_served(good_);
  unsetenv("SSL_CERT_FILE");
}

TEST_F(TlsTest, TakesAnyCertificateIfToldTo) {
  trust_ = {.verify = false};
  expect_served(Identity("DNS:other.test", nullptr, -kDay));
}

TEST_F(TlsTest, RefusesABadCaFileAtOnce) {
  const auto path = folder_.path() / "bad.pem";
  EXPECT_TRUE(error_message(make_client(loop_, {path})).contains("No such file"));
  must(replace_file(path, "not a certificate"));
  EXPECT_TRUE(error_message(make_client(loop_, {path})).contains("no certificate"));
}

TEST_F(TlsTest, RecognisesAServerThatDoesNotSpeakIt) {
  for (const auto& [answer, words] : Pairs{{reply("?"), "does not speak TLS"}, {"", "does it speak TLS?"}}) {
    call();
    RawSocket server = listener_.accept(loop_);
    server.receive(1);
    server.send(answer);
    server.close_half();
    const std::string cause = await_unreachable();
    EXPECT_TRUE(cause.contains(words)) << cause;
  }
  limits_.connect_timeout = Millis{100};
  call();
  EXPECT_TRUE(await_unreachable().contains("timed out"));
}

TEST_F(TlsTest, HeedsTheServersGoodbye) {
  for (const std::string& wire : {reply("ok"), std::string("HTTP/1.0 200 OK\r\n\r\nok")}) {
    const auto first = call();
    const auto second = submit();
    TlsPeer server(loop_, listener_, good_);
    server.receive();
    server.send(wire);
    SSL_shutdown(server.ssl());
    EXPECT_EQ(outcome(first), "200 ok");
    TlsPeer next(loop_, listener_, good_);
    next.receive();
    next.send(reply("too"));
    EXPECT_EQ(outcome(second), "200 too");
  }
}

TEST_F(TlsTest, AMessageOfTlsItselfDoesNotCostAnIdleConnection) {
  const auto first = call();
  TlsPeer server(loop_, listener_, good_);
  server.receive();
  server.send(reply("ok"));
  outcome(first);
  run_for(loop_, Millis{50});
  ASSERT_EQ(SSL_new_session_ticket(server.ssl()), 1);
  ASSERT_EQ(SSL_do_handshake(server.ssl()), 1);
  submit();
  EXPECT_TRUE(server.receive().starts_with("POST /run"));
}

TEST_F(TlsTest, ADamagedRecordLeavesTheRequestWithNoAnswer) {
  const auto id = call();
  TlsPeer server(loop_, listener_, good_);
  server.receive();
  server.socket.send(reply("in the clear"));
  EXPECT_TRUE(outcome(id).starts_with("cut: ") && outcome(id).contains("TLS failed")) << outcome(id);
}

TEST_F(TlsTest, APoolMayBeDestroyedAtEachStepOfTheHandshake) {
  for (int steps = 0; steps < 4; ++steps) {
    call();
    TlsPeer server(loop_, listener_, good_);
    for (int step = 0; step < steps; ++step) {
      turn(loop_);
      SSL_do_handshake(server.ssl());
    }
    pool_.reset();
    server.socket.receive_to_end();
  }
  EXPECT_TRUE(outcomes_.empty() && unreachable_.empty());
}

}  // namespace
}  // namespace retick::http
