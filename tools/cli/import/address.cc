#include "tools/cli/import/address.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/url/parse_query.hpp>
#include <curl/curl.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/files.h"

namespace retick::cli {
namespace {

constexpr std::uint16_t kMysqlPort = 3306;

std::string_view without_jdbc(std::string_view url) { return url.starts_with("jdbc:") ? url.substr(5) : url; }

bool is_database_url(std::string_view url) {
  return without_jdbc(url).starts_with("mysql://") || without_jdbc(url).starts_with("mariadb://");
}

std::unexpected<Failure> not_a_database_url() {
  return misuse("URL",
                "write it as mysql://USER@HOST:3306/xxl_job, with one host; in a password, write @ / ? # % and a blank "
                "as %40 %2F %3F %23 %25 and %20, or give it with --db-password-file");
}

// Empty if the URL has none.
Outcome<std::string> url_part(CURLU* url, CURLUPart part, CURLUcode absent, unsigned flags = CURLU_URLDECODE) {
  char* text = nullptr;
  const CURLUcode code = curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
  if (code != CURLUE_OK && code != absent) return not_a_database_url();
  return text != nullptr ? text : "";
}

// Of JDBC's settings, only these say anything about the login or the data.
Outcome<> read_jdbc_settings(std::string_view query, DatabaseAddress& address) {
  const auto settings = boost::urls::parse_query(query);
  if (!settings) return not_a_database_url();
  for (const auto setting : *settings) {
    const std::string key = setting.key.decode();
    const std::string value = setting.value.decode();
    if (key.contains('@')) return not_a_database_url();
    if (key == "user") address.user = value;
    if (key == "password") address.password = value;
    if (key == "serverTimezone" || key == "connectionTimeZone") address.zone = value;
    const bool demands_tls =
        key == "sslMode" ? boost::iequals(value, "required") || boost::istarts_with(value, "verify")
                         : (key == "requireSSL" || key == "verifyServerCertificate") && boost::iequals(value, "true");
    if (demands_tls && address.ca_file.empty()) {
      return misuse("db-ca", "is needed, since the URL's {} insists on TLS", key);
    }
  }
  return {};
}

Outcome<> read_url(std::string_view text, DatabaseAddress& address) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  if (!is_database_url(text) || text.contains('#') ||
      curl_url_set(url.get(), CURLUPART_URL, std::string(without_jdbc(text)).c_str(), CURLU_NON_SUPPORT_SCHEME) !=
          CURLUE_OK) {
    return not_a_database_url();
  }
  RETICK_LET(user, url_part(url.get(), CURLUPART_USER, CURLUE_NO_USER));
  RETICK_LET(password, url_part(url.get(), CURLUPART_PASSWORD, CURLUE_NO_PASSWORD));
  RETICK_LET(host, url_part(url.get(), CURLUPART_HOST, CURLUE_OK));
  RETICK_LET(port, url_part(url.get(), CURLUPART_PORT, CURLUE_NO_PORT));
  RETICK_LET(path, url_part(url.get(), CURLUPART_PATH, CURLUE_OK));
  RETICK_LET(query, url_part(url.get(), CURLUPART_QUERY, CURLUE_NO_QUERY, 0));
  const Result<Address> server = parse_address(host + ':' + (port.empty() ? std::to_string(kMysqlPort) : port));
  // After a password with a raw slash, its start would be taken for the port and the rest for the database.
  if (!server || path.size() < 2 || path.find_first_of("/@", 1) != std::string::npos) return not_a_database_url();
  address.server = *server;
  address.database = path.substr(1);
  address.user = std::move(user);
  address.password = std::move(password);
  return read_jdbc_settings(query, address);
}

Outcome<> read_password(const Arguments& arguments, DatabaseAddress& address) {
  if (arguments.has("db-password-file")) {
    RETICK_LET(text, as_option("db-password-file", read_file(arguments.text("db-password-file"))));
    address.password = text.substr(0, text.find_last_not_of("\r\n") + 1);
  } else if (const char* variable = std::getenv("RETICK_DB_PASSWORD");
             variable != nullptr && address.password.empty()) {
    address.password = variable;
  }
  return {};
}

}  // namespace

Outcome<DatabaseAddress> read_database_address(const Arguments& arguments) {
  DatabaseAddress address{.ca_file = arguments.text("db-ca"), .tls = !arguments.flag("db-no-tls")};
  if (arguments.has("db-ca")) {
    if (!address.tls) return misuse("db-no-tls", "cannot be given with --db-ca");
    RETICK_TRY(as_option("db-ca", read_file(address.ca_file)));
  }
  RETICK_TRY(read_url(arguments.text("URL"), address));
  RETICK_TRY(read_password(arguments, address));
  address.user = arguments.text("db-user", address.user);
  if (address.user.empty()) return misuse("URL", "it names no user; write mysql://USER@HOST/..., or give --db-user");
  return address;
}

void blank_database_urls(std::span<char* const> words) {
  for (char* word : words) {
    if (is_database_url(word)) std::fill(std::strstr(word, "//") + 2, word + std::strlen(word), 'x');
  }
}

}  // namespace retick::cli
