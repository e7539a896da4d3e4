// Reads one HTTP/1 message from bytes that may be split anywhere.
//
// It refuses whatever two parsers might frame differently: conflicting lengths, any transfer coding but a lone
// "chunked", bare CR or LF, and folded headers.
#pragma once

#include <cstddef>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "transport/http/message.h"

namespace retick::http {

struct Refusal {
  int status = 400;
  std::string detail;
};

class Parser {
 public:
  enum class Kind { kRequest, kResponse };
  enum class Stage { kHeader, kBody, kDone };

  static std::unique_ptr<Parser> make(Kind kind, std::size_t header_size_max, std::size_t body_size_max);
  virtual ~Parser() = default;

  // Returns how many bytes it consumed, never going past the end of a stage. The next call starts with the rest.
  // Do not call it after a refusal or once done.
  virtual std::expected<std::size_t, Refusal> put(std::string_view bytes) = 0;
  virtual Stage stage() const = 0;
  // Gets ready for another message, without allocating.
  virtual void restart(std::size_t body_size_max) = 0;

  Request message;     // Its method, headers and body. Trailers are dropped, and a response's headers but for 101.
  std::string target;  // Of a request.
  int status = 0;      // Of a response.
  bool http_1_1 = false;
  bool persistent = false;           // Whether the sender means to keep the connection.
  std::optional<Millis> idle_limit;  // For how long, if a response says so in Keep-Alive.
  bool ends_at_close = false;  // Whether the header is done, and the body is all that comes until the connection ends.
};

}  // namespace retick::http
