// Network addresses as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace retick {

struct Address {
  std::string host;  // A name, or an IP address without brackets.
  std::uint16_t port = 0;

  std::string text() const;  // "host:port" or "[::1]:port".
  bool operator==(const Address&) const = default;
};

// "host:port", "[::1]:8080" or ":8080". With no host it is 127.0.0.1: every interface must be asked for by name,
// as 0.0.0.0 or [::].
Result<Address> parse_address(std::string_view text);

constexpr std::uint16_t default_port(bool tls) { return tls ? 443 : 80; }

struct ServerUrl {
  Address address;
  std::string path_prefix;  // For a server behind a proxy. Still encoded; empty, or "/a/b" with no slash at the end.
  bool tls = false;

  std::string text() const;  // "http://host:port/prefix", or https.
  bool operator==(const ServerUrl&) const = default;
};

// "http://host[:port][/prefix]" or https, with or without a slash at the end. Refuses a user name, query or fragment.
Result<ServerUrl> parse_base_url(std::string_view text);

// The same for a retick server, which speaks no https.
Result<ServerUrl> parse_server_url(std::string_view text);

}  // namespace retick
