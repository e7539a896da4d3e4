#include "tools/cli/import/database.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <charconv>

namespace retick::cli {
namespace {

constexpr unsigned kDatabaseConnectSeconds = 10;
constexpr unsigned kDatabaseAnswerSeconds = 120;

bool set_options(MYSQL* mysql, const DatabaseAddress& address) {
  const auto set = [&](mysql_option option, auto value) { return mysql_options(mysql, option, &value) == 0; };
  const bool verifies = !address.ca_file.empty();
  // Otherwise "localhost" would mean a Unix socket, whatever the port.
  return set(MYSQL_OPT_PROTOCOL, unsigned{MYSQL_PROTOCOL_TCP}) &&
         set(MYSQL_OPT_CONNECT_TIMEOUT, kDatabaseConnectSeconds) &&
         set(MYSQL_OPT_READ_TIMEOUT, kDatabaseAnswerSeconds) && set(MYSQL_OPT_WRITE_TIMEOUT, kDatabaseAnswerSeconds) &&
         set(MYSQL_OPT_LOCAL_INFILE, 0U) &&
         // Despite its name, it insists on TLS only together with verification.
         set(MYSQL_OPT_SSL_ENFORCE, static_cast<my_bool>(address.tls)) &&
         set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(verifies)) &&
         (!verifies || mysql_options(mysql, MYSQL_OPT_SSL_CA, address.ca_file.c_str()) == 0) &&
         mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4") == 0;
}

std::string_view remedy_for(unsigned code) {
  if (code == ER_ACCESS_DENIED_ERROR) return "; give the password with --db-password-file or in RETICK_DB_PASSWORD";
  if (code == ER_NO_SUCH_TABLE) return "; is it the database of XXL-JOB 2.1 or later?";
  return "";
}

json::value value_of(const MYSQL_FIELD& field, std::string_view text) {
  std::int64_t number = 0;
  if (IS_NUM(field.type) && std::from_chars(text.begin(), text.end(), number).ptr == text.end()) return number;
  return json::string(text);
}

}  // namespace

Result<Database> Database::open(const DatabaseAddress& address) {
  Database database;
  MYSQL* mysql = mysql_init(nullptr);
  database.connection_.reset(mysql, mysql_close);
  if (mysql == nullptr || !set_options(mysql, address)) return fail("cannot set up the MariaDB client library");
  if (mysql_real_connect(mysql, address.server.host.c_str(), address.user.c_str(), address.password.c_str(),
                         address.database.c_str(), address.server.port, nullptr, 0) == nullptr) {
    const bool may_go_plain = mysql_errno(mysql) == CR_SSL_CONNECTION_ERROR && address.ca_file.empty();
    return fail("cannot connect to {}: {}{}", address.text(), mysql_error(mysql),
                may_go_plain ? "; if its TLS is too old, give --db-no-tls" : remedy_for(mysql_errno(mysql)));
  }
  RETICK_TRY(database.select("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
  RETICK_TRY(database.select("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"));
  return database;
}

bool Database::encrypted() const { return mysql_get_ssl_cipher(connection_.get()) != nullptr; }

Result<std::vector<Object>> Database::select(const std::string& query) {
  MYSQL* mysql = connection_.get();
  const bool sent = mysql_real_query(mysql, query.data(), query.size()) == 0;
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(sent ? mysql_use_result(mysql) : nullptr,
                                                                mysql_free_result);
  std::vector<Object> rows;
  if (result) {
    const std::span fields(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
    std::vector<std::string> names;
    names.reserve(fields.size());
    for (const MYSQL_FIELD& field : fields) names.push_back(boost::to_lower_copy(std::string(field.name)));
    while (MYSQL_ROW cells = mysql_fetch_row(result.get())) {
      const unsigned long* sizes = mysql_fetch_lengths(result.get());
      Object& row = rows.emplace_back();
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (cells[i] != nullptr) row[names[i]] = value_of(fields[i], {cells[i], sizes[i]});
      }
    }
  }
  if (const unsigned code = mysql_errno(mysql); code != 0) {
    return fail("cannot read the old centre's database: {}{}", mysql_error(mysql), remedy_for(code));
  }
  return rows;
}

}  // namespace retick::cli
