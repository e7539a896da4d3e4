#include "transport/tls/context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/quote.h"

namespace retick::tls {

Context::Context() : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  RETICK_CHECK(context_ != nullptr);
  // The system's configuration may ask for more.
  if (SSL_CTX_get_min_proto_version(context_.get()) < TLS1_2_VERSION) {
    RETICK_CHECK(SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION) == 1);
  }
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION);  // So that a write never has to wait for a read.
}

Result<Context> Context::for_client(const Trust& trust) {
  Context made;
  SSL_CTX* context = made.context_.get();
  if (!trust.verify) return made;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // A listed certificate is trusted even if it is not a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  ERR_clear_error();
  if (trust.ca_file.empty()) {
    RETICK_CHECK(SSL_CTX_set_default_verify_paths(context) == 1);
  } else if (SSL_CTX_load_verify_file(context, trust.ca_file.c_str()) != 1) {
    return fail("cannot use {} as a CA file: {}; it must hold certificates in PEM form", quote(trust.ca_file),
                take_openssl_error());
  }
  return made;
}

std::unique_ptr<Session> Context::connect(std::string host) const {
  SSL* ssl = SSL_new(context_.get());
  RETICK_CHECK(ssl != nullptr);
  auto session = std::make_unique<Session>(ssl);
  SSL_set_connect_state(ssl);
  X509_VERIFY_PARAM* expected = SSL_get0_param(ssl);
  if (X509_VERIFY_PARAM_set1_ip_asc(expected, host.c_str()) != 1) {
    if (host.size() > 1 && host.ends_with('.')) host.pop_back();  // Certificates and SNI leave out the root's dot.
    RETICK_CHECK(!host.empty() && X509_VERIFY_PARAM_set1_host(expected, host.data(), host.size()) == 1);
    RETICK_CHECK(SSL_set_tlsext_host_name(ssl, host.c_str()) == 1);
  }
  return session;
}

}  // namespace retick::tls
