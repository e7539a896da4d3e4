// A real server for each test, called as a script would call an XXL-JOB centre.
#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "tests/harness/checks.h"

namespace retick {

namespace json = boost::json;
using testing::ElementsAre;
using testing::HasSubstr;

using Form = std::map<std::string, std::string>;

// The changes, and the fields of `form` that they lack.
inline Form with(const Form& form, Form changes) {
  changes.insert(form.begin(), form.end());
  return changes;
}

// A string as it is, and any other value as JSON.
inline std::string text(const json::value& value) {
  return value.is_string() ? string_of(value) : json::serialize(value);
}

// The values of these keys, with bars between them.
inline std::string pick(const json::value& object, std::initializer_list<std::string_view> keys) {
  std::string picked;
  for (const std::string_view key : keys) picked += "|" + text(object.at(key));
  return picked.substr(1);
}

inline std::vector<std::string> column(const json::value& items, std::initializer_list<std::string_view> keys) {
  std::vector<std::string> rows;
  for (const json::value& item : items.as_array()) rows.push_back(pick(item, keys));
  return rows;
}

// As a library posts back an object that it has read.
inline Form form_of(const json::value& object) {
  Form form;
  for (const auto& [key, value] : object.as_object()) {
    if (!value.is_null()) form[key] = text(value);
  }
  return form;
}

// One login.
struct Script {
  std::string centre;  // With its context path.
  std::vector<std::string> headers;

  void log_in(const std::string& user, const Form& more = {}, const std::string& path = "/login") {
    const ApiReply reply = send(path, with(more, {{"userName", user}, {"password", "a long password"}}));
    const std::string& cookie = reply.headers.at("set-cookie");
    headers.push_back("Cookie: " + cookie.substr(0, cookie.find(';')));
  }

  ApiReply send(const std::string& path, const Form& form = {}) const {
    return http_send("POST", centre + path, headers, form_body(form));
  }

  // The payload. Throws unless the code is 200.
  json::value must(const std::string& path, const Form& form = {}) const {
    const json::value reply = send(path, form).json();
    if (reply.at("code") != 200) throw std::runtime_error(path + ": " + text(reply));
    EXPECT_EQ(reply.at("content"), reply.at("data"));
    return reply.at("content");
  }

  // The message of a failure, or else all of the reply.
  std::string refusal(const std::string& path, const Form& form = {}) const {
    const ApiReply reply = send(path, form);
    const json::object body = reply.json().as_object();
    return reply.status == 200 && body.contains("code") && body.at("code") == 500 ? text(body.at("msg"))
                                                                                  : "not refused";
  }

  // The items of a flat page.
  json::array list(const std::string& path, const Form& form = {}) const {
    const json::value page = send(path, form).json();
    if (!page.at("data").is_array()) throw std::runtime_error(path + ": " + text(page));
    return page.at("data").as_array();
  }
};

class Centre : public testing::Test {
 protected:
  explicit Centre(Words flags = {}) : server(std::move(flags)), ops(script_of("ops", "admin")) {}

  // The sanitizers report at exit.
  void TearDown() override {
    const Finished finished = server.stop();
    EXPECT_EQ(finished.code, 0) << finished;
  }

  Script script_of(const std::string& user, const std::string& role) const {
    server.must("POST", "users",
                fmt::format(R"({{"name":"{}","password":"a long password","roles":["{}"]}})", user, role));
    Script script{server.url() + "/xxl-job-admin"};
    script.log_in(user);
    return script;
  }

  void add_group(const std::string& app) const {
    ops.must("/jobgroup/save", {{"appname", app}, {"title", app}, {"addressType", "0"}});
  }

  // A stopped BEAN job of group 1.
  static Form job_form(const Form& changes = {}) {
    return with({{"jobGroup", "1"},
                 {"jobDesc", "settle"},
                 {"author", "ops"},
                 {"scheduleType", "CRON"},
                 {"scheduleConf", "0 0 2 1 1 ? 2099"},
                 {"misfireStrategy", "DO_NOTHING"},
                 {"executorRouteStrategy", "FIRST"},
                 {"executorBlockStrategy", "SERIAL_EXECUTION"},
                 {"glueType", "BEAN"},
                 {"executorHandler", "settle"}},
                changes);
  }

  std::string add_job(const Form& changes = {}) const { return string_of(ops.must("/jobinfo/add", job_form(changes))); }

  json::value job(const std::string& id) const {
    for (const json::value& item : ops.list("/jobinfo/pageList", {{"length", "1000"}})) {
      if (text(item.at("id")) == id) return item;
    }
    throw std::runtime_error("no job " + id);
  }

  void update(const std::string& id, const Form& changes) const {
    ops.must("/jobinfo/update", with(form_of(job(id)), changes));
  }

  // As our own API shows it.
  json::value own(const std::string& name) const { return server.must("GET", "jobs/" + name); }

  // How many commands ops has journalled.
  std::size_t changes() const { return server.list("audit?account=user:ops").size(); }

  ServerProcess server;
  Script ops;
};

}  // namespace retick
