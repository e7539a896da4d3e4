// Assertions on a command's result that show all of its output when they fail, and short ways into its JSON.
#pragma once

#include <boost/json/parse.hpp>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/server_process.h"
#include "tests/harness/wait.h"

namespace retick {

// It exited with 0, and its standard output has the text.
inline testing::AssertionResult prints(const Finished& finished, std::string_view text = {}) {
  if (finished.code == 0 && finished.out.contains(text)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected success and \"" << text << "\", but got " << finished;
}

// It exited with the code, and its standard error has the text.
inline testing::AssertionResult remarks(const Finished& finished, int code, std::string_view text) {
  if (finished.code == code && finished.err.contains(text)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected " << code << " and \"" << text << "\", but got " << finished;
}

// Waits until the run has that status.
inline testing::AssertionResult becomes(const ServerProcess& server, const std::string& run, std::string_view status) {
  if (wait_until([&] { return server.must("GET", "runs/" + run).at("status").as_string() == status; })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << server.cli({"audit", "--run", run});
}

// What a command printed under --json. Throws unless it succeeded and every line is an object.
inline std::vector<boost::json::object> objects(const Finished& finished) {
  if (finished.code != 0) throw std::runtime_error(testing::PrintToString(finished));
  std::vector<boost::json::object> result;
  for (const std::string& line : finished.lines()) result.push_back(boost::json::parse(line).as_object());
  return result;
}

inline std::string string_of(const boost::json::value& value) { return std::string(value.as_string()); }

}  // namespace retick
