// A real executor, on a thread or in a process of its own, and a scripted server for it on loopback.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <future>

#include "tests/executor/peer.h"
#include "tests/support/run_until.h"
#include "tests/support/temp_folder.h"
#include "transport/http/server.h"

namespace retick {

class Rig : public testing::Test {
 protected:
  Rig();
  ~Rig() override;

  // Another port at which the executor is served.
  std::unique_ptr<http::Server> listen();
  // Starts it on a thread.
  void launch(const std::function<void(Executor&)>& add_handlers = {});
  // The same in a forked process, which gets signals.
  void launch_process();
  int signal_process(int signal, bool wait);  // The wait status.
  // Waits for its next Hello and welcomes it.
  void admit(std::uint64_t journal = Peer::kJournal);
  void start(const std::function<void(Executor&)>& add_handlers = {});
  Result<> wait_for_exit();

  // Throws if it never holds.
  void until(const std::function<bool()>& condition);
  std::uint64_t begin(Job job);
  HeardResult result_of(std::uint64_t run);
  HeardResult run(Job job) { return result_of(begin(std::move(job))); }
  HeardResult run(Bytes action, std::optional<std::string> param = {}) {
    return run({0, std::move(action), std::move(param)});
  }
  HeardOutput read(std::uint64_t run, std::uint64_t offset = 0);
  // Waits for a first whole line of output, and returns it.
  std::string first_line(std::uint64_t run);

  TempFolder folder;
  ExecutorOptions options;
  Loop loop;
  // Gets every request that is not an executor's.
  std::function<void(const http::Request&, const http::Responder&)> on_request;
  std::unique_ptr<http::Server> server;
  std::string dialed;  // The address that the executor last asked for.
  std::deque<std::unique_ptr<Peer>> arrivals;
  std::unique_ptr<Peer> peer;
  std::unique_ptr<Executor> executor;
  std::uint64_t last_run = 0;

 private:
  void on_any_request(const http::Request& request, const http::Responder& responder);

  std::future<Result<>> exit_;
  pid_t process_ = 0;
  std::uint64_t last_request_ = 0;
};

// One that only waits to be reaped is not.
bool is_running(const std::string& pid);

inline testing::AssertionResult has(const std::string& text, std::string_view part) {
  return testing::AssertionResult(text.contains(part)) << '"' << text << "\" and \"" << part << '"';
}

}  // namespace retick
