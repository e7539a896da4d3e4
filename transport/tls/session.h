// One end of a TLS connection as a translator of bytes. It does no I/O, and is the same for a client and a server.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

struct ssl_st;

namespace retick::tls {

class Session {
 public:
  enum class Stage { kHandshake, kOpen, kEnded };  // kEnded: the peer has said that it will send no more.

  // Takes over `ssl`, which has been told its side.
  explicit Session(ssl_st* ssl);

  // Takes bytes from the network, and appends what they carry to `plain`, even if it then fails. A client starts the
  // handshake by calling this with none. After a failure, only output() may be called.
  Result<> decrypt(std::string_view wire, std::string& plain);
  // Only after the handshake. Two small parts travel as one record.
  Result<> encrypt(std::string_view first, std::string_view second);
  // What the calls since the last one left for the network. Valid until the next call of any method.
  std::string_view output();

  Stage stage() const { return stage_; }

 private:
  struct Free {
    void operator()(ssl_st* ssl) const;
  };

  std::unexpected<Error> failure() const;

  std::unique_ptr<ssl_st, Free> ssl_;
  Stage stage_ = Stage::kHandshake;
  std::string scratch_;
};

// Why the last OpenSSL call on this thread failed.
std::string take_openssl_error();

}  // namespace retick::tls
