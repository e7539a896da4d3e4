#include "transport/address.h"

#include <boost/url/authority_view.hpp>
#include <boost/url/parse.hpp>

#include <charconv>

#include "base/utf8.h"

namespace retick {
namespace {

namespace urls = boost::urls;

// Text with an @ may hold a password, which no error repeats.
std::string quoted(std::string_view text) {
  return text.contains('@') ? "the text given" : fmt::format("\"{}\"", printable(cut_utf8(text, 200)));
}

Result<Address> to_address(const urls::authority_view& authority, std::string_view text) {
  if (authority.has_userinfo()) return fail("an address cannot hold a user name or password; remove them and the @");
  Address address{.host = authority.host_address(), .port = 80};
  if (address.host != printable(address.host)) return fail("the host in {} is not a name or IP address", quoted(text));
  if (!authority.has_port()) return address;
  const std::string_view digits = authority.port();
  if (std::from_chars(digits.begin(), digits.end(), address.port).ec != std::errc{}) {
    return fail("the port in {} must be a number from 0 to 65535", quoted(text));
  }
  return address;
}

}  // namespace

std::string Address::text() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string ServerUrl::text() const { return fmt::format("http://{}{}", address.text(), path_prefix); }

Result<Address> parse_address(std::string_view text) {
  const auto authority = urls::parse_authority(text);
  if (!authority || !authority->has_port()) {
    return fail("{} is not an address; write HOST:PORT, as in 127.0.0.1:8080, [::1]:8080 or :8080", quoted(text));
  }
  Result<Address> address = to_address(*authority, text);
  if (address && address->host.empty()) address->host = "127.0.0.1";
  return address;
}

Result<ServerUrl> parse_server_url(std::string_view text) {
  const auto url = urls::parse_uri(text);
  if (url && url->scheme_id() == urls::scheme::https) return fail("https is not supported; use an http:// URL");
  if (!url || url->scheme_id() != urls::scheme::http || url->encoded_host().empty()) {
    return fail("{} is not a server URL; write http://HOST:PORT, as in http://127.0.0.1:8080", quoted(text));
  }
  // Boost.URL 1.81 ends the host there and calls the rest a path, which would send the token to another machine.
  if (!url->encoded_path().empty() && !url->is_path_absolute()) {
    return fail("the host in {} starts with an IP address but is not one; use the address or another name",
                quoted(text));
  }
  if (url->has_query() || url->has_fragment()) return fail("a server URL cannot have a ? or # part; remove it");
  const Result<Address> address = to_address(url->authority(), text);
  RETICK_TRY(address);
  std::string prefix(url->encoded_path());
  while (prefix.ends_with('/')) prefix.pop_back();
  return ServerUrl{*address, std::move(prefix)};
}

}  // namespace retick
