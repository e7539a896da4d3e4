// HTTP requests and responses as plain values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace retick::http {

// Names and values in the order sent. A name may repeat.
using Pairs = std::vector<std::pair<std::string, std::string>>;

// Its text is whatever bytes the client sent, and need not be UTF-8.
struct Request {
  std::string method;             // "GET". A HEAD request arrives as "HEAD", and its answer's body is left out.
  std::vector<std::string> path;  // Decoded segments: "/jobs/a%2Fb" is {"jobs", "a/b"}, "/a/" is {"a", ""}, "/" is {}.
  Pairs query;                    // Decoded, with "+" as a space.
  Pairs headers;
  std::string body;
  std::string peer;  // "host:port".

  // The first header of this name, in any case.
  std::optional<std::string_view> header(std::string_view name) const;
  // The first query parameter of this name.
  std::optional<std::string_view> parameter(std::string_view name) const;
  // Whether the client asked to switch this connection to `protocol`.
  bool asks_upgrade(std::string_view protocol) const;
};

struct Response {
  int status = 200;
  // The server adds Date, Content-Type, Content-Length and Connection. Control characters are sent as spaces.
  Pairs headers;
  std::string content_type;
  std::string body;
};

// RFC 9457 problem details, with `title`, `status`, `detail` and any further text `members`. Always valid JSON.
Response problem_response(int status, std::string_view detail, const Pairs& members = {});

// The `detail` of a problem details body, if it is one.
std::optional<std::string> problem_detail(std::string_view body);

// Equal but for ASCII case, which is how HTTP compares names and keywords.
bool same_token(std::string_view left, std::string_view right);

// "Not Found" for 404.
std::string_view reason_phrase(int status);

}  // namespace retick::http
