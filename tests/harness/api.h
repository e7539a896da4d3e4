// Calls a server over HTTP, as an outside program would.
#pragma once

#include <boost/json/value.hpp>

#include <map>
#include <string>
#include <vector>

namespace retick {

struct ApiReply {
  long status = 0;                             // 0 if there was no answer; `body` then says why.
  std::map<std::string, std::string> headers;  // Names are in lower case.
  std::string body;

  boost::json::value json() const;  // Throws unless the body is JSON.
};

// An empty token sends no Authorization header; a body is sent as JSON.
ApiReply http_call(const std::string& method, const std::string& url, const std::string& token = {},
                   const std::string& body = {});

// Each header is a line, as in "Cookie: a=b". Unless one gives another type, a body is sent as a form.
ApiReply http_send(const std::string& method, const std::string& url, const std::vector<std::string>& headers,
                   const std::string& body = {});

// As application/x-www-form-urlencoded.
std::string form_body(const std::map<std::string, std::string>& fields);

}  // namespace retick
