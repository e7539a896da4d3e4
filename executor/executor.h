// The executor: dials in to a server, runs what it is sent, and reports. This header is the whole C++ SDK.
//
// It starts each run once, and keeps each result until the server has stored it, across reconnects and its own
// restarts. docs/executors.md is the manual.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace retick {

// A text or path left empty comes from the variable named beside it, or else has the default named there.
struct ExecutorOptions {
  std::string server;                 // RETICK_SERVER, unless `server_file` is given; http://127.0.0.1:8080.
  std::filesystem::path server_file;  // Holds the URL. Read at each dial, so the server may move.
  std::string token;                  // RETICK_TOKEN, unless `token_file` is given.
  std::filesystem::path token_file;   // RETICK_TOKEN_FILE. Read at each dial, so it may appear later.
  std::string group;                  // RETICK_GROUP; "default".
  std::string name;                   // RETICK_NAME; the host's name.
  std::filesystem::path state;        // RETICK_STATE; $XDG_STATE_HOME/retick/executors/GROUP/NAME.

  std::uint32_t concurrency = 64;          // How many runs go at once.
  std::uint64_t output_limit = 10 << 20U;  // Bytes kept of one run's output.
  std::uint64_t output_total = 1 << 30U;   // Bytes of disk for the output of ended runs. The oldest gives way.
  std::uint32_t output_days = 7;           // How long output is kept.
  Millis drain_timeout{0};                 // How long runs may go on after a stop. 0 is until they end.

  bool builtin_actions = false;  // Also runs shell, script and http jobs, and not only its handlers.
  bool handle_signals = true;    // SIGTERM and SIGINT act as stop().
  bool logging = true;           // Connections and trouble, through spdlog's default logger. Never a line a run.
};

struct ParentResult {
  std::string job;
  std::uint64_t run = 0;
  std::uint16_t shard = 0;
  std::string message;
};

// What a handler knows of its run. It and the views it returns are valid until the handler returns.
// Any thread may call it, except that a quick handler must not share it.
class RunContext {
 public:
  virtual std::string_view param() const = 0;
  virtual std::string_view job() const = 0;
  virtual std::uint64_t id() const = 0;
  virtual unsigned attempt() const = 0;  // From 1.
  virtual unsigned shard() const = 0;    // From 0.
  virtual unsigned shards() const = 0;
  virtual Instant due() const = 0;                      // The planned time, which retries and catch-up keep.
  virtual std::chrono::seconds utc_offset() const = 0;  // Of the job's zone at that time.
  virtual std::span<const ParentResult> parents() const = 0;

  // Adds a line to the run's output.
  virtual void log(std::string_view line) = 0;
  virtual void progress(unsigned percent, std::string_view note) = 0;
  void progress(unsigned percent) { progress(percent, {}); }

  // Signalled by a kill, a time-out or the end of a drain. The run goes on until the handler returns.
  // A std::stop_callback on it is called on the event loop, so it must not block.
  virtual std::stop_token stop_token() const = 0;
  bool stop_requested() const { return stop_token().stop_requested(); }
  // False, at once, if the run is asked to stop.
  bool sleep(Millis duration) const;

 protected:
  ~RunContext() = default;
};

// Returns the run's message, or fail(...). An exception is a failure too.
using Handler = std::function<Result<std::string>(RunContext&)>;

// The engine has a retick::Executor too, and the `retick` program links both: this keeps their symbols apart.
inline namespace sdk {

class Executor {
 public:
  explicit Executor(ExecutorOptions options = {});
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // Before run(). Each run of the handler has a thread to itself, so several may go at once.
  void handle(std::string name, Handler handler);

  // Before run(). For a handler that never blocks and takes microseconds: it is called on the event loop,
  // at no cost in threads, and cannot be stopped. Nothing else happens until it returns.
  void handle_quick(std::string name, Handler handler);

  // Blocks until a stop has drained the executor. Fails on bad options, a state folder in use, a token refused at
  // first contact, or a final refusal by the server. A server that is away is waited for. Call it once.
  Result<> run();

  // The first call drains: no new runs, and run() returns when the present ones have ended. The second ends them.
  // Any thread or signal handler may call it, also before run().
  void stop();

 private:
  struct Setup;
  std::unique_ptr<Setup> setup_;
};

}  // namespace sdk
}  // namespace retick
