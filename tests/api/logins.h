// Logging in as XXL-JOB's clients do.
#pragma once

#include "tests/api/fixture.h"

namespace retick {

inline constexpr const char* kPassword = "correct horse 马";

inline ApiReply log_in(const std::string& url, const std::string& user, const std::string& password = kPassword) {
  return http_send("POST", url, {}, form_body({{"userName", user}, {"password", password}}));
}

// As a header line. Empty if the login was refused.
inline std::string cookie_of(const ApiReply& reply) {
  const auto found = reply.headers.find("set-cookie");
  return found != reply.headers.end() ? "Cookie: " + found->second.substr(0, found->second.find(';')) : "";
}

inline std::string new_user(const std::string& name, const json::array& roles) {
  return json::serialize(json::object{{"name", name}, {"password", kPassword}, {"roles", roles}});
}

inline void expect_done(const ApiReply& reply) {
  ASSERT_EQ(reply.status, 200) << reply.body;
  EXPECT_EQ(reply.json().at("code"), 200) << reply.body;
}

inline void expect_failure(const ApiReply& reply, const std::string& message, long status = 200) {
  ASSERT_EQ(reply.status, status) << reply.body;
  EXPECT_EQ(reply.json().at("code"), 500) << reply.body;
  EXPECT_THAT(reply.body, testing::HasSubstr(message));
}

}  // namespace retick
