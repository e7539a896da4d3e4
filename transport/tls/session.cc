#include "transport/tls/session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <system_error>

namespace retick::tls {
namespace {

std::string explain_verdict(long verdict) {
  const char* detail = X509_verify_cert_error_string(verdict);
  switch (verdict) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "its certificate has expired; renew it, or check this machine's clock";
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "its certificate is not valid yet; check this machine's clock";
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format("its certificate is for another name ({}); use a name that the certificate lists", detail);
    default:
      return fmt::format("its certificate is not trusted ({}); give the CA file of its issuer", detail);
  }
}

}  // namespace

std::string take_openssl_error() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason == nullptr ? "unknown error" : reason;
}

void Session::Free::operator()(ssl_st* ssl) const { SSL_free(ssl); }

Session::Session(ssl_st* ssl) : ssl_(ssl) {
  BIO* in = BIO_new(BIO_s_mem());
  BIO* out = BIO_new(BIO_s_mem());
  RETICK_CHECK(in != nullptr && out != nullptr);
  SSL_set_bio(ssl, in, out);
}

Result<> Session::decrypt(std::string_view wire, std::string& plain) {
  ERR_clear_error();
  std::size_t size = 0;
  RETICK_CHECK(wire.empty() || BIO_write_ex(SSL_get_rbio(ssl_.get()), wire.data(), wire.size(), &size) == 1);
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (SSL_read_ex(ssl_.get(), record.data(), record.size(), &size) == 1) plain.append(record.data(), size);

  const int outcome = SSL_get_error(ssl_.get(), 0);
  if (outcome == SSL_ERROR_ZERO_RETURN) {
    stage_ = Stage::kEnded;
  } else if (outcome != SSL_ERROR_WANT_READ) {
    return failure();
  } else if (SSL_is_init_finished(ssl_.get()) == 1) {
    stage_ = Stage::kOpen;
  }
  return {};
}

Result<> Session::encrypt(std::string_view first, std::string_view second) {
  RETICK_CHECK(stage_ != Stage::kHandshake);
  ERR_clear_error();
  scratch_.assign(first).append(second);
  std::size_t size = 0;
  if (!scratch_.empty() && SSL_write_ex(ssl_.get(), scratch_.data(), scratch_.size(), &size) != 1) return failure();
  return {};
}

std::string_view Session::output() {
  BIO* out = SSL_get_wbio(ssl_.get());
  scratch_.resize(BIO_ctrl_pending(out));
  std::size_t size = 0;
  RETICK_CHECK(scratch_.empty() || BIO_read_ex(out, scratch_.data(), scratch_.size(), &size) == 1);
  return scratch_;
}

std::unexpected<Error> Session::failure() const {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string text = take_openssl_error();
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) return fail("{}", explain_verdict(SSL_get_verify_result(ssl_.get())));
  if (stage_ != Stage::kHandshake) return fail("TLS failed: {}", text);
  if (reason == SSL_R_WRONG_VERSION_NUMBER) return fail("it does not speak TLS; if it speaks plain HTTP, use http://");
  return fail("the TLS handshake failed: {}", text);
}

}  // namespace retick::tls
