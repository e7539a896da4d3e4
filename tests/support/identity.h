#pragma once

#include <openssl/x509v3.h>

#include <memory>

#include "base/bytes.h"
#include "base/result.h"

namespace retick {

inline constexpr long kDay = 86'400;

// A key, and a certificate for it that is signed by `issuer` or else by itself.
struct Identity {
  explicit Identity(const char* names, const Identity* issuer = nullptr, long valid_for = kDay) {
    X509* made = certificate.get();
    X509_set_version(made, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(made), -2 * kDay);
    X509_gmtime_adj(X509_getm_notAfter(made), valid_for);
    X509_set_pubkey(made, key.get());
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "O", MBSTRING_ASC, as_bytes(names).data(), -1, -1, 0);
    extend(NID_subject_alt_name, names);
    if (issuer == nullptr) {
      extend(NID_basic_constraints, "CA:TRUE");
      issuer = this;
    }
    X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate.get()));
    RETICK_CHECK(X509_sign(made, issuer->key.get(), EVP_sha256()) > 0);
  }

  void extend(int kind, const char* value) const {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value);
    RETICK_CHECK(X509_add_ext(certificate.get(), extension, -1) == 1);
    X509_EXTENSION_free(extension);
  }

  std::shared_ptr<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  std::shared_ptr<X509> certificate{X509_new(), X509_free};
};

}  // namespace retick
