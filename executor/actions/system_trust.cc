#include "executor/actions/system_trust.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>
#include <mutex>

#include "base/clock.h"

namespace retick::executor {
namespace {

constexpr std::chrono::minutes kBundleAgeMax{5};

using Store = std::shared_ptr<X509_STORE>;

// Null if the file cannot be read.
Store load_bundle(const char* path) {
  Store store(X509_STORE_new(), X509_STORE_free);
  if (!store || X509_STORE_load_file(store.get(), path) != 1) {
    ERR_clear_error();
    return nullptr;
  }
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);  // As libcurl does.
  return store;
}

Store current_bundle(const char* path) {
  static std::mutex mutex;
  static Store& store = *new Store;  // Never destroyed: a call that would not stop may outlive main().
  static Micros loaded_at;
  const std::scoped_lock lock(mutex);
  if (const Micros now = system_clock().steady(); !store || now - loaded_at > kBundleAgeMax) {
    store = load_bundle(path);
    loaded_at = now;
  }
  return store;
}

CURLcode share_bundle(CURL* /*easy*/, void* context, void* path) {
  const Store store = current_bundle(static_cast<const char*>(path));
  const bool shared = store && SSL_CTX_set1_verify_cert_store(static_cast<SSL_CTX*>(context), store.get()) == 1;
  return shared ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

}  // namespace

void trust_system_bundle(CURL* easy) {
  char* path = nullptr;
  curl_easy_getinfo(easy, CURLINFO_CAINFO, &path);
  if (path == nullptr || !current_bundle(path)) return;  // libcurl will say what is wrong with the file.
  // A libcurl that is not built on OpenSSL refuses, and reads the bundle itself.
  if (curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, &share_bundle) != CURLE_OK) return;
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, path);
  curl_easy_setopt(easy, CURLOPT_CAINFO, static_cast<const char*>(nullptr));
}

}  // namespace retick::executor
