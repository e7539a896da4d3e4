// A real server for each test, and short ways to ask it things.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/harness/server_process.h"
#include "tests/harness/wait.h"

namespace retick {

namespace json = boost::json;

inline std::string text_of(const json::value& value) { return std::string(value.as_string()); }

// A request that must be refused, and how.
struct Bad {
  std::string body;
  std::string field;
  std::string detail;  // A part of it.
  long status = 422;
};

inline void expect_problem(const ApiReply& reply, long status, const std::string& field, const std::string& detail) {
  ASSERT_EQ(reply.status, status) << reply.body.substr(0, 500);
  EXPECT_EQ(reply.headers.at("content-type"), "application/problem+json");
  json::object problem = reply.json().as_object();
  EXPECT_EQ(problem.contains("field") ? text_of(problem["field"]) : "", field) << reply.body;
  EXPECT_THAT(text_of(problem["detail"]), testing::HasSubstr(detail));
}

class ApiTest : public testing::Test {
 protected:
  explicit ApiTest(Words flags = {}) : server(std::move(flags)) {}

  // The sanitizers report at exit.
  void TearDown() override {
    const Finished finished = server.stop();
    EXPECT_EQ(finished.code, 0) << finished;
  }

  json::object get(const std::string& path) const { return server.must("GET", path).as_object(); }
  json::object post(const std::string& path, const std::string& body = {}) const {
    return server.must("POST", path, body).as_object();
  }
  json::object edit(const std::string& job, const std::string& body) const {
    return server.must("PATCH", "jobs/" + job, body).as_object();
  }
  // `keys` are further members, as JSON.
  json::object add_job(const std::string& name, const std::string& keys = {}) const {
    return post("jobs", fmt::format(R"({{"name":"{}","shell":"true"{}{}}})", name, keys.empty() ? "" : ",", keys));
  }

  std::vector<std::string> names(const std::string& list) const {
    std::vector<std::string> found;
    for (const json::value& item : server.list(list)) found.push_back(text_of(item.at("name")));
    return found;
  }

  // How many commands the admin token has journalled.
  std::size_t changes() const { return server.list("audit?account=admin").size(); }

  void expect_refused(const std::string& method, const std::string& path, const std::vector<Bad>& cases) const {
    const std::size_t before = changes();
    for (const Bad& bad : cases) {
      SCOPED_TRACE(fmt::format("{} {} {}", method, path, bad.body.substr(0, 200)));
      expect_problem(server.call(method, path, bad.body), bad.status, bad.field, bad.detail);
    }
    EXPECT_EQ(changes(), before);
  }
  void expect_refused(const std::string& method, const std::string& path, long status,
                      const std::string& detail) const {
    expect_refused(method, path, {{"", "", detail, status}});
  }

  ServerProcess server;
};

}  // namespace retick
