// One read-only snapshot of a MySQL or MariaDB database. Every wait has a time-out, and it never reconnects.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/cli/client/json.h"
#include "tools/cli/import/address.h"

struct st_mysql;

namespace retick::cli {

class Database {
 public:
  static Result<Database> open(const DatabaseAddress& address);

  // Each row by its columns' names, in lower case. A whole number is a number, a NULL is left out, and all else is
  // text.
  Result<std::vector<Object>> select(const std::string& query);
  bool encrypted() const;

 private:
  std::shared_ptr<st_mysql> connection_;
};

}  // namespace retick::cli
