// Where the old centre's database is, and how to log in. No error repeats the URL, which may hold a password.
#pragma once

#include <span>
#include <string>

#include "tools/cli/framework/arguments.h"
#include "transport/address.h"

namespace retick::cli {

struct DatabaseAddress {
  Address server;
  std::string database;
  std::string user;
  std::string password;
  std::string ca_file;  // If there is one, TLS is required and verified.
  bool tls = true;      // Where the server has it.
  std::string zone;     // Of the old centre's connection, as a JDBC URL gives it; perhaps no IANA name.

  std::string text() const { return server.text() + '/' + database; }
};

// From URL and the --db-... options.
Outcome<DatabaseAddress> read_database_address(const Arguments& arguments);

// Overwrites each database URL among a command line's words, which is what the process list shows.
void blank_database_urls(std::span<char* const> words);

}  // namespace retick::cli
