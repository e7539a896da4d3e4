// The real `retick serve`, on a free loopback port and a temporary data folder, with its executors and commands.
#pragma once

#include <boost/json/array.hpp>

#include <filesystem>
#include <memory>
#include <string>

#include "tests/harness/api.h"
#include "tests/harness/process.h"
#include "tests/support/temp_folder.h"

namespace retick {

class ServerProcess {
 public:
  // Starts `retick serve FLAGS` and waits until it is ready.
  explicit ServerProcess(Words flags = {});

  // Starts it again, on the same folder and port, and waits until it is ready.
  void start();
  // The same without waiting.
  void launch();
  Finished kill();  // SIGKILL.
  Finished stop();  // SIGTERM.
  Process& process() { return *process_; }

  std::filesystem::path data() const { return folder_.path() / "data"; }
  // A path for the test's own files, deleted with the data folder.
  std::filesystem::path scratch(const std::string& name) const { return folder_.path() / name; }
  const std::string& url() const { return url_; }
  const std::string& admin_token() const { return admin_token_; }

  // `path` follows /api/v1/, as in "jobs/nightly". Made with the admin token.
  ApiReply call(const std::string& method, const std::string& path, const std::string& body = {}) const;
  // The same, but throws unless the status is 2xx. Null if the answer has no body.
  boost::json::value must(const std::string& method, const std::string& path, const std::string& body = {}) const;
  // Every item of a list, such as "runs?job=nightly", from all its pages.
  boost::json::array list(const std::string& path) const;

  // Runs `retick ARGUMENTS` on this data folder.
  Finished cli(const Words& arguments) const;
  // The same without waiting for its end.
  std::unique_ptr<Process> spawn(const Words& arguments) const;

  // Starts `retick executor --name NAME FLAGS` on this data folder, and waits until it is connected.
  // One name keeps one state folder, so a second call is a restart.
  std::unique_ptr<Process> start_executor(const std::string& name, const Words& flags = {}) const;
  bool executor_connected(const std::string& name) const;

 private:
  TempFolder folder_;
  Words flags_;
  std::string url_;
  std::string admin_token_;
  std::unique_ptr<Process> process_;
};

}  // namespace retick
