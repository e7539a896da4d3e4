// Calls the HTTP API over one kept-alive connection. A refusal becomes a Failure that blames the field.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "history/query.h"
#include "tools/cli/client/json.h"
#include "tools/cli/client/target.h"

namespace retick::cli {

// A path below /api/v1. Each part is escaped, and a field with an empty value is left out.
std::string api_path(std::initializer_list<std::string_view> parts, const QueryFields& query = {});

class Client {
 public:
  // Sends nothing yet.
  static Outcome<Client> open(const Arguments& arguments);
  static Outcome<Client> open(const Target& target);

  const std::string& url() const { return target_.url; }

  // An answer with no body is an empty object.
  Outcome<Object> call(const char* method, const std::string& path, const Object& body = {});
  Outcome<Object> get(const std::string& path) { return call("GET", path); }
  Outcome<std::string> get_bytes(const std::string& path) { return exchange("GET", path, {}); }

  // Of the last answer; empty if it had none of that name.
  std::string header(const char* name) const;

 private:
  struct Connection;

  Outcome<std::string> exchange(const char* method, const std::string& path, const std::string& body);

  Target target_;
  std::string start_hint_;
  std::shared_ptr<Connection> connection_;
};

// For a command that makes one call.
Outcome<Object> call_once(const Arguments& arguments, const char* method, const std::string& path,
                          const Object& body = {});

}  // namespace retick::cli
