#include "executor/actions/system_trust.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <mutex>

#include "base/clock.h"

namespace retick::executor {
namespace {

constexpr std::chrono::minutes kBundleAgeMax{5};

// Null if the file cannot be read.
X509_STORE* load_bundle(const char* path) {
  X509_STORE* store = X509_STORE_new();
  if (store != nullptr && X509_STORE_load_file(store, path) == 1) {
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // As libcurl does.
    return store;
  }
  X509_STORE_free(store);
  ERR_clear_error();
  return nullptr;
}

CURLcode share_bundle(CURL* /*easy*/, void* context, void* path) {
  static std::mutex mutex;
  static X509_STORE* store = nullptr;
  static Micros loaded_at;
  const std::scoped_lock lock(mutex);
  const Micros now = system_clock().steady();
  if (store == nullptr || now - loaded_at > kBundleAgeMax) {
    X509_STORE_free(store);  // Calls that are going hold references of their own.
    store = load_bundle(static_cast<const char*>(path));
    loaded_at = now;
  }
  const bool shared = store != nullptr && SSL_CTX_set1_verify_cert_store(static_cast<SSL_CTX*>(context), store) == 1;
  return shared ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

}  // namespace

void trust_system_bundle(CURL* easy) {
  char* path = nullptr;
  curl_easy_getinfo(easy, CURLINFO_CAINFO, &path);
  // A libcurl that is not built on OpenSSL refuses, and reads the bundle itself.
  if (path == nullptr || curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, &share_bundle) != CURLE_OK) return;
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, path);
  curl_easy_setopt(easy, CURLOPT_CAINFO, static_cast<const char*>(nullptr));
}

}  // namespace retick::executor
