// What the TLS connections of one client share: TLS 1.2 or later, and whom to trust.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "transport/tls/session.h"
#include "transport/tls/trust.h"

struct ssl_ctx_st;

namespace retick::tls {

// Copies are cheap, and share what was loaded.
class Context {
 public:
  // Blocks while it reads the CA file or the system's store. Only a CA file can make it fail.
  static Result<Context> for_client(const Trust& trust);

  // A Session that expects to reach `host`, which is a name or an IP address.
  std::unique_ptr<Session> connect(std::string host) const;

 private:
  Context();

  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace retick::tls
