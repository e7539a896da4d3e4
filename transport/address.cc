#include "transport/address.h"

#include <boost/url/authority_view.hpp>
#include <boost/url/grammar/alnum_chars.hpp>
#include <boost/url/parse.hpp>

#include <algorithm>
#include <charconv>

#include "base/utf8.h"

namespace retick {
namespace {

namespace urls = boost::urls;

// Text with an @ or a ? may hold a password, which no error repeats.
std::string quoted(std::string_view text) {
  return text.contains('@') || text.contains('?') ? "the text given"
                                                  : fmt::format("\"{}\"", printable(cut_utf8(text, 200)));
}

// Boost.URL 1.81 ends the host 10.1.2.3.example.test after the IP address, which is another machine. With its first
// digit escaped, a host that starts at `at` is read as a name, whole.
std::string escape_first_digit(std::string_view text, std::size_t at) {
  std::string escaped(text);
  if (at < text.size() && text[at] >= '0' && text[at] <= '9') escaped.insert(at, "%3");
  return escaped;
}

bool is_host(const urls::authority_view& authority, std::string_view host) {
  constexpr std::size_t kNameSizeMax = 254;
  const auto fits_name = [](char c) { return urls::grammar::alnum_chars(c) || c == '.' || c == '-' || c == '_'; };
  if (authority.encoded_host().starts_with('[')) return authority.host_type() == urls::host_type::ipv6;
  return host.size() <= kNameSizeMax && std::ranges::all_of(host, fits_name);
}

Result<Address> to_address(const urls::authority_view& authority, std::string_view text, bool tls = false) {
  if (authority.has_userinfo()) return fail("an address cannot hold a user name or password; remove them and the @");
  Address address{.host = authority.host_address(), .port = default_port(tls)};
  if (!is_host(authority, address.host)) return fail("the host in {} is not a name or IP address", quoted(text));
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

std::string ServerUrl::text() const {
  return fmt::format("{}://{}{}", tls ? "https" : "http", address.text(), path_prefix);
}

Result<Address> parse_address(std::string_view text) {
  const std::string escaped = escape_first_digit(text, 0);
  const auto authority = urls::parse_authority(escaped);
  if (!authority || !authority->has_port()) {
    return fail("{} is not an address; write HOST:PORT, as in 127.0.0.1:8080, [::1]:8080 or :8080", quoted(text));
  }
  Result<Address> address = to_address(*authority, text);
  if (address && address->host.empty()) address->host = "127.0.0.1";
  return address;
}

Result<ServerUrl> parse_base_url(std::string_view text) {
  const std::string escaped = escape_first_digit(text, std::min(text.find("//"), text.size()) + 2);
  const auto url = urls::parse_uri(escaped);
  const bool tls = url && url->scheme_id() == urls::scheme::https;
  if (!url || (!tls && url->scheme_id() != urls::scheme::http) || url->encoded_host().empty() ||
      (!url->encoded_path().empty() && !url->is_path_absolute())) {
    return fail("{} is not a server URL; write http://HOST:PORT, as in http://127.0.0.1:8080", quoted(text));
  }
  if (url->has_query() || url->has_fragment()) return fail("a server URL cannot have a ? or # part; remove it");
  const Result<Address> address = to_address(url->authority(), text, tls);
  RETICK_TRY(address);
  std::string prefix(url->encoded_path());
  while (prefix.ends_with('/')) prefix.pop_back();
  return ServerUrl{*address, std::move(prefix), tls};
}

Result<ServerUrl> parse_server_url(std::string_view text) {
  Result<ServerUrl> url = parse_base_url(text);
  if (url && url->tls) return fail("https is not supported; use an http:// URL");
  return url;
}

}  // namespace retick
