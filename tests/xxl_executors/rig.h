// The real engine, commit path and gateway on a manual clock, with executors that answer as a test tells them to.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/xxl/executors/gateway.h"
#include "tests/support/manual_clock.h"
#include "tests/world/memory_log.h"
#include "transport/http/client.h"

namespace retick::xxl {

struct Said {
  std::string body = R"({"code":200})";
  int status = 200;
  Millis delay{0};  // Past the request's time-out, it is never heard.
};

// What is at one address.
struct Peer {
  struct Heard {
    std::string path;
    std::string body;
    std::string token;
  };

  std::vector<std::string> bodies(std::string_view path) const;
  std::size_t count(std::string_view path) const { return bodies(path).size(); }

  bool listens = true;
  bool beats = true;  // It registers every 30 s.
  std::string account{kSharedTokenAccount};
  std::map<std::string, Said> says;  // By path. Any other is answered with success.
  std::vector<Heard> heard;
  std::size_t dials_refused = 0;
};

class Rig : public testing::Test, public http::Client, public Keyring, public Archive {
 protected:
  Rig();
  ~Rig() override;

  void start(std::span<const std::string_view> former_accounts = {});
  void stop();
  void crash();
  void pass(Micros time);

  // Registers it as http://NAME/ under the app `billing`.
  Peer& enrol(const std::string& name);
  void withdraw(const std::string& name);
  void type_addresses(const std::vector<std::string>& names);
  // A command of tests/world/commands.h.
  void order(const std::string& line);
  // Adds the job `job` if there is none, and runs it.
  RunId run(const std::string& keys = "");
  // Whether it was acknowledged by the time that nothing moves.
  bool report(std::vector<Callback> callbacks);
  bool report(RunId run, std::int64_t code, const std::string& message = "") { return report({{run, code, message}}); }

  const State& state() const { return scheduler_->state(); }
  const Executor& executor(const std::string& name) const;
  // "running", or "lost executor_forgot".
  std::string fate(RunId run) const;
  // Of the durable journal.
  std::vector<Event> events() const;
  template <typename Body>
  std::size_t count() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(events(), [](const Event& event) { return event.as<Body>() != nullptr; }));
  }

  std::map<std::string, Peer> peers;
  std::map<std::string, std::string, std::less<>> secrets{{std::string(kSharedTokenAccount), "shared"}};
  std::string typed_account{kSharedTokenAccount};
  std::vector<SentRun> past;  // What the archive knows.
  bool disk_stalled = false;
  ManualClock clock{instant(1'798'761'600'000)};
  MemoryLog log;
  std::unique_ptr<Gateway> gateway;

 private:
  class FakePool;

  std::unique_ptr<http::Pool> open(const ServerUrl& url, http::Pool::Owner& owner,
                                   const http::PoolLimits& limits) override;
  std::optional<std::string_view> secret_of(std::string_view account, GroupId group) const override;
  std::string_view account_for_typed(GroupId) const override { return typed_account; }
  void look_up(std::vector<RunId> runs, Archive::Done done) override;
  void settle();
  void beat(const std::string& name);

  std::unique_ptr<Scheduler> scheduler_;
  std::vector<FakePool*> pools_;
};

}  // namespace retick::xxl
